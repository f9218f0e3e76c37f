/* A task's contract: goal, models, budgets, checks, and what needs approval. */
#pragma once
#include "core/base/json.h"

typedef enum {
    CHECK_RUN,      /* A command that must exit 0. */
    CHECK_PATHS,    /* A limit on the paths that may change. */
    CHECK_SENTENCE, /* A person signs it off. */
    CHECK_HIDDEN,   /* A command with files of its own. The model sees neither, nor its output. */
} CheckKind;

typedef struct {
    CheckKind kind;
    /* The command, the sentence, the patterns as one line, or a name such as "hidden check 2". The
     * model may be shown it. */
    char *text;
    char **paths;           /* CHECK_PATHS */
    char *command, *folder; /* CHECK_HIDDEN; the folder is absolute, and has no links. */
} Check;

const char *check_kind_name(CheckKind kind);
const char *check_command_line(const Check *check); /* NULL for a kind that runs none. */

/* A budget of 0 is unset; so is a cost below 0. */
typedef struct {
    cJSON *json; /* The valid fields, which the strings below point into. */
    const char *id, *type, *goal, *candidate_model, *escalation_model;
    char **candidate_models; /* All of a list, whose first is `candidate_model`. Never NULL. */
    gint64 window, max_rounds, max_attempts;
    gint64 tries; /* Where it gives no number, one for each of several candidates; else 0. */
    double max_cost, max_minutes;
    gboolean needs_tools, needs_vision;
    guint gate_kinds;  /* 1 << GateKind, for those that no rule may waive. */
    GPtrArray *checks; /* Check */
} Card;

/* Errors are BELAY_ERROR_USAGE, and name the field and the line. */
Card *card_load(const char *path, GPtrArray *warnings, GError **error);
/* From the `json` of a card that loaded; NULL gives an empty card. */
Card *card_new(const cJSON *json);
void card_free(Card *card);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Card, card_free)

/* Whether it is a number of tries that belay runs, from 1 to MAX_TRIES_AT_ONCE. */
#define MAX_TRIES_AT_ONCE 16
gboolean card_check_tries(double count, GError **error);
gboolean card_read_tries(const char *text, int *count, GError **error);

gboolean card_has_check(const Card *card, CheckKind kind, const char *text);
/* The commands that belay runs again for a baseline or a proof, in order. g_strfreev() them. */
char **card_open_commands(const Card *card);
/* Adds the folders of the hidden checks to an array of strings that it owns. */
void card_list_hidden(const Card *card, GPtrArray *folders);
/* Adds a command, unless the card has it. It is no part of `json`. */
void card_add_command(Card *card, const char *command);
