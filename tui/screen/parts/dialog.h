/* What a slash command remembers between its questions, or while it waits for the agent. */
#pragma once
#include "core/base/json.h"

typedef struct {
    cJSON *choices;       /* What the rows of the open list stand for. */
    cJSON *chosen;        /* The one of those that a later question is about. */
    cJSON *export;        /* While its parts are being asked for. */
    char *plan_draft;     /* An edit of the plan that the agent has not taken. */
    char *commit_message; /* That of a commit that has not been made. */
    char *commit_failure; /* What git said to it, until that is sent or tried again. */
    cJSON *commit_accept; /* The accept onto a branch whose message is being typed. */
    cJSON *installs;      /* Those that the last accept named, until they are run. */
} Dialog;

void dialog_clear(Dialog *dialog);
void dialog_offer_take(Dialog *dialog, cJSON *choices);
const cJSON *dialog_choose(Dialog *dialog, guint index); /* Sets `chosen`. */
