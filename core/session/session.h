/* An open session: it opens the journal and the view, puts the agent together from its parts, and
 * owns them. All but the first three need the session's lock, which is the agent's. */
#pragma once
#include "core/session/commit-draft.h"
#include "core/session/rounds.h"
#include "core/session/shown.h"
#include "core/session/turn.h"

typedef struct Session Session;

/* Finds or makes the session, and takes its lock on disk: BELAY_ERROR_BUSY if another belay has it.
 * That is quick, and journals nothing. */
Session *session_claim(const SessionOptions *options, const Audience *audience, GError **error);
/* Opens the rest, mends what a kill left, and sends "ready". */
gboolean session_open(Session *session, GError **error);
/* No other thread may use it any more. A new session in which nothing happened is removed. */
void session_free(Session *session);

const SessionOptions *session_options(const Session *session);
/* Sets `converses` for the turns to come. Does nothing during a turn, or to a child that its parent
 * runs. Needs the session's lock. */
void session_become_conversation(Session *session);
Agent *session_agent(Session *session);
Place *session_place(Session *session); /* Changing it needs the view too. */
Ready *session_ready(Session *session);
Rounds *session_rounds(Session *session);
CommitDraft *session_commit_draft(Session *session);
Shown *session_shown(Session *session);
Turn *session_turn(Session *session);
