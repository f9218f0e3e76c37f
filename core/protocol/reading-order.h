/* Which files of a change a person reads, and in which order. */
#pragma once
#include "core/protocol/change.h"

typedef enum {
    FILE_KIND_SOURCE,
    FILE_KIND_TEST,
    /* A program writes these, so they are shown folded. */
    FILE_KIND_SNAPSHOT,
    FILE_KIND_GENERATED,
    FILE_KIND_LOCK,
} FileKind;

/* The end of a ChangeFile.id, which changes only when the new side does. */
const char *file_id_new_side(const char *id);

/* By its name, or by a mark such as "@generated" in its first lines. A mark that the change itself
 * puts into an existing file does not count. */
FileKind change_file_kind(const ChangeFile *file);

/* The change's files, borrowed: each source and then its own tests, then the other tests, and then
 * what a program wrote. */
GPtrArray *change_reading_order(const Change *change);
