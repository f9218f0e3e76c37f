/* A shell command to run, and what came of it. */
#pragma once
#include "core/base/cancel.h"

typedef enum {
    ACCESS_VIEW,    /* The view, and of the network only the allowed hosts. */
    ACCESS_NETWORK, /* The view, and the host's network. */
    ACCESS_HOST,    /* The real tree, with the user's own environment. */
} Access;

typedef struct {
    const char *text; /* For bash -c; for sh -c in an image without bash. */
    Access access;
    gint64 timeout_ms;
    const char *folder;       /* In the real tree; NULL is where belay was started. */
    GBytes *input;            /* Its stdin, for a hook; NULL is /dev/null. */
    char *const *environment; /* More NAME=VALUE pairs; or NULL. */
    const GArray *hosts;      /* Of NetHost: more that this command alone may reach; or NULL. */
    /* It runs a program that belay itself needs, such as ripgrep, which an image may lack. */
    gboolean uses_own_programs;
    /* Raw bytes as they come, on the caller's thread; may be NULL. */
    void (*on_output)(gpointer data, const char *bytes, gsize length, gboolean is_stderr);
    gpointer data;
} Command;

/* NAME=VALUE pairs. A command has no terminal, so nothing may wait for a pager, an editor or a
 * password. */
extern const char *const command_unattended_environment[];

typedef enum {
    COMMAND_EXITED,
    COMMAND_TIMED_OUT,
    COMMAND_CANCELLED,
    COMMAND_OVER_LIMIT,
} CommandEnd;

#define SHELL_EXIT_NOT_FOUND 127 /* How a shell exits when it finds no such program. */

typedef struct {
    CommandEnd end;
    int exit_code; /* 128 + N after signal N. */
    /* Valid UTF-8 without NULs. Of more than a few megabytes, the start and the end are kept,
     * around a line that says how much was dropped. */
    char *out, *err;
    char *limit; /* COMMAND_OVER_LIMIT: a sentence that names the limit. */
    gint64 elapsed_ms;
    GArray *refused; /* The hosts that the proxy refused it; or NULL. */
    char *refusals;  /* A line on each of those, and on all else that it did not get; or NULL. */
} CommandResult;

CommandResult *command_result_cancelled(void); /* For one that never began. */
void command_result_free(CommandResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommandResult, command_result_free)

/* stdout, stderr and how it ended, as a model or a person reads them. */
char *command_result_text(const CommandResult *result);
gboolean command_result_passed(const CommandResult *result);
