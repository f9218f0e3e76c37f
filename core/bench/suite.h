/* A suite says what its tasks are, what an agent starts from, and whether the work is right.
 * prepare() and grade() run on several threads at once, each with its own Trial. */
#pragma once
#include "core/bench/options.h"
#include "core/sandbox/image/store.h"

typedef struct {
    char *id;
    guint index;    /* Its place in the suite. */
    cJSON *card;    /* All that the agent is told. */
    cJSON *record;  /* The suite's own, with what the agent must never see. */
    char *folder;   /* Of a card's files; or NULL. */
    char *warnings; /* On its card; or NULL. */
} Task;

typedef enum {
    GRADE_PASSED,
    GRADE_FAILED,
    GRADE_MISSING_LIBRARY, /* This machine cannot run the task's tests. */
    GRADE_UNSCORED,        /* It is for another harness, or a person, to judge. */
    GRADE_ERROR,           /* The model had no fair try; the next run takes the task again. */
} Grade;

typedef struct Suite Suite;

typedef struct {
    const Suite *suite;
    const BenchOptions *options;
    const Task *task;
    Cancel *cancel;
    const GPtrArray *secrets; /* Real paths of all that holds answers. */
    const char *folder;       /* The scratch project. For grade(), the agent's change is applied. */
    /* A sentence on something slow in prepare(), such as a pull; may be NULL. */
    void (*on_progress)(gpointer data, const char *text);
    gpointer data;

    /* prepare() may set these, which the trial then owns. */
    Settings *settings; /* In place of the options'. */
    StoredImage *image; /* If it is new to the cache, it leaves that with the trial. */

    /* For grade() */
    Project *project;
    GString *log; /* It may set this: what the hidden tests printed, to be kept with the result. */
    Place *place; /* These three are those of trial_check(). */
    Sandbox *sandbox;
    Workspace *workspace;
    cJSON *trace;  /* The journalled events. */
    char *status;  /* Of the card's checks on the final revision, as in an "end" event. */
    GBytes *patch; /* The agent's change. */
    cJSON *result;
} Trial;

struct Suite {
    const char *name;
    const char *source;      /* Where users get the --data file; NULL when it takes none. */
    const char *subsets;     /* "full|hard"; or NULL. */
    const char *submissions; /* The file that collects each result's "submission"; or NULL. */
    const char *program;     /* What grade() needs in the sandbox; or NULL. */
    int timeout_s;
    gboolean browses; /* Visits to the web are approved. Every other gate is refused. */
    /* Adds each Task, and the paths besides --data and --mirror that hold answers. */
    gboolean (*load)(const BenchOptions *options, GPtrArray *tasks, GPtrArray *secrets,
                     GError **error);
    gboolean (*prepare)(Trial *trial, GError **error); /* Fills the folder; NULL leaves it empty. */
    gboolean (*grade)(Trial *trial, GError **error);   /* Calls trial_decide(). */
};

extern const Suite suite_humaneval, suite_bigcodebench, suite_swebench, suite_gaia, suite_agentic,
    suite_cards, suite_swebench_images;

/* The suite that the options name, if they are what it takes. */
const Suite *suite_find(const BenchOptions *options, GError **error);
char *suite_names(void); /* "humaneval, bigcodebench, ..." */

/* Both add a task with a copy of `record`; the second makes a card that has only a goal. */
Task *task_add_card(GPtrArray *tasks, const char *id, const cJSON *record, const cJSON *card);
void task_add(GPtrArray *tasks, const char *id, const cJSON *record, const char *goal_format, ...)
    G_GNUC_PRINTF(4, 5);
void task_free(Task *task);

/* The objects of a JSON Lines file, or of a JSON array. Each must have text under all `fields`. */
cJSON *records_load(const char *path, const char *const *fields, GError **error);

const char *grade_name(Grade verdict);
/* Returns TRUE, for grade() to return. */
gboolean trial_decide(Trial *trial, Grade verdict, const char *detail_format, ...)
    G_GNUC_PRINTF(3, 4);
/* Runs a command on the scratch project, in a sandbox that the agent has never touched. */
CommandResult *trial_check(Trial *trial, const char *command, const char *input, GError **error);
/* The same for any command. Its time limit is the options'. */
CommandResult *trial_command(Trial *trial, Command command, GError **error);
/* The object that goes into the suite's `submissions` for this task. */
cJSON *trial_submission(Trial *trial);
