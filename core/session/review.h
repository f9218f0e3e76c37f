/* The person's answers to the change: each is carried out, journalled, and told to the model where
 * it matters to it. `said` gets sentences for the person. All need the view. */
#pragma once
#include "core/agent/actor.h"

/* FALSE with BELAY_ERROR_CONFLICT when files stay pending for one; the rest is applied then too.
 * `done`, unless NULL, gets the "installs" that the real tree now needs. */
gboolean review_accept(Agent *agent, const Selection *selection, GString *said, cJSON *done,
                       GError **error);
/* The same for a caller that holds ACCEPT_WRITING. */
gboolean review_apply(Agent *agent, const Selection *selection, GString *said, cJSON *done,
                      GError **error);
gboolean review_reject(Agent *agent, const Selection *selection, const char *comment, GString *said,
                       GError **error);
/* Adds what an accept would say of the real files, now that commits have been taken. `before` is
 * what was pending until then, or NULL. */
void review_follow_take(Agent *agent, const Change *before, GString *said, cJSON *done);
gboolean review_take_back(Agent *agent, GString *said, GError **error);
/* Journals an action that needs no more than its name. `paths` may be NULL. */
void review_log(Agent *agent, const char *action, const GPtrArray *paths);
void review_log_commit_on(Agent *agent, const char *branch);
/* Names the files that an answer left out because they had not been shown, if there are any. */
void review_say_unseen(GString *said, const Outcome *outcome);
