/* Has the model draft a commit message for what was accepted, in the style of the repository's log.
 * It asks on a thread of its own, so that a person who would rather type one is not kept waiting.
 */
#pragma once
#include "core/agent/actor.h"

typedef struct CommitDraft CommitDraft;

CommitDraft *commit_draft_new(Agent *agent);
void commit_draft_free(CommitDraft *draft); /* Cancels it. Call it without the session's lock. */

/* With `of_pending` it is for the pending change instead. A "commit_draft" event follows, unless
 * this fails. Needs the view. */
gboolean commit_draft_start(CommitDraft *draft, gboolean of_pending, GError **error);
