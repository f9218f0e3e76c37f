/* What the name of a task or of an unknown program suggests. The words are in reach.rules. */
#pragma once
#include <glib.h>

typedef struct {
    /* Choices of lower-case words. */
    char *deleting, *changing, *deploying;
    char *reading;  /* Ends a name that only looks: migrate:status. */
    char *testing;  /* Starts a command whose other words only choose tests. */
    char *ordinary; /* Starts a name of everyday work: build, lint. */
    char *plain;    /* Is everyday work only among its like: run_tests, but not run_backfill. */
} NameWords;

typedef enum {
    NAME_SAYS_NOTHING,
    NAME_READS,
    NAME_CHANGES_DATA,
    NAME_DELETES,
    NAME_DEPLOYS,
} NameMeaning;

/* `text` is a name and its arguments, with spaces between: "manage.py reset_db --noinput". */
NameMeaning name_meaning(const NameWords *words, const char *text);
/* Whether all that `text` names is everyday work, such as building or starting the application.
 * `is_task` is for a name that the project gave to a task, where the first word is enough. */
gboolean name_is_everyday(const NameWords *words, const char *text, gboolean is_task);
