/* A subcommand, and what it is given once options and settings are read. Main thread. */
#pragma once
#include "core/base/exit-codes.h"
#include "core/session/options.h"

/* How the model that a session has kept stands to the options. */
typedef enum {
    KEPT_MODEL_UNDER_OPTIONS, /* The options were typed for this session. */
    KEPT_MODEL_OVER_OPTIONS,  /* They were typed for the one that the workstation first opened. */
    KEPT_MODEL_UNUSED,        /* The person has just saved another model in the settings. */
} KeptModelUse;

typedef struct {
    Project *project;
    Settings *settings;
    GPtrArray *warnings;  /* On settings and trust; printed already, unless it is a screen. */
    SessionOptions agent; /* Filled in from the options. */
    char **args;          /* What is left after the options; never NULL. */
    gboolean json;
    gboolean names_session; /* `agent.session` was typed, and is not the latest by default. */
    GPtrArray *overrides;   /* What options set, for cli_enter(). */
    Settings *kept_model;   /* What options set for the session that is taken up; or NULL. */
    KeptModelUse kept_model_use;
    const char *model_lender; /* The session whose kept model a new one gets; or NULL. */
    gboolean is_visiting;     /* The options are for new sessions, and this is not one of them. */
} Cli;

typedef struct {
    const char *name;
    const char *usage; /* "[PATH...]" */
    const char *summary;
    const GOptionEntry *options; /* Its own; or NULL. */
    gboolean runs_agent;         /* Takes --model, --check, --card and the like. */
    gboolean takes_tries;
    gboolean takes_model;   /* Takes only --model and the like. */
    gboolean takes_place;   /* Takes --image and --remote. */
    gboolean takes_session; /* Takes --session, and acts on the latest without it. */
    gboolean is_screen;
    /* For a name that could also begin a task, as in `belay stop the leak`: it is this command only
     * when its options are known and these, the other arguments, fit. NULL: it always is. */
    gboolean (*fits)(char *const *args);
    int (*run)(Cli *cli);
} Subcommand;

/* Prints "belay: MESSAGE" on stderr, and returns the exit code for the error. */
int cli_fail(const GError *error);
/* Prints a line on stderr with escape sequences made harmless. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cli_print_json(const cJSON *value);
