/* The content from before a change, as files to lay over what an accept would give. */
#pragma once
#include "core/workspace/side-run.h"

typedef enum {
    ROLE_OF_SOURCE,
    ROLE_OF_TEST,     /* With its helpers and data. */
    ROLE_OF_BUILD,    /* It may say which tests there are: a Makefile, say. */
    ROLE_OF_MANIFEST, /* It also says which packages there are. */
} FileRole;

FileRole file_role(const Workspace *ws, const char *path);

/* Every file as it was. */
LaidFiles *old_content_whole(const Change *change);

typedef struct {
    LaidFiles *files; /* NULL if the change brings no tests. */
    /* Sentences, if it is not quite that content: on why a pass, or any result, tells nothing. */
    char *pass_doubt, *doubt;
} OldSource;

/* The old source with the new tests. */
OldSource old_content_with_new_tests(const Workspace *ws, const Change *change);
void old_source_clear(OldSource *old);
