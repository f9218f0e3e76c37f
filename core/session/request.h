/* A request while it is served. A handler runs with the session's lock, and with the view if its
 * row in core/protocol/requests.c asks for that. Without the view it runs on the thread that
 * listens, and so must not wait. */
#pragma once
#include "core/plan/evidence.h"
#include "core/session/session.h"

typedef struct Request Request;

/* An error's message is for the person. */
typedef gboolean Handler(Request *request, GError **error);

struct Request {
    Session *session;
    Agent *agent;
    const cJSON *args; /* They are valid by the request's row. */
    gboolean has_view;
    gboolean view_is_far; /* Work that needs the view would now wait for a command or a model. */
    int terminal;         /* A descriptor that came with it; or -1. */
    Cancel *cancel; /* With `terminal`: raised by an interrupt, and when its client has gone. */

    gboolean client_has_left;
    /* Set by a handler whose work can be done later. The scheduler clears it, and interrupts, when
     * another request or a turn wants the view. */
    gboolean gives_way;

    cJSON *done;    /* Out: the fields of its "done" event. */
    Change *change; /* Out: goes with that event. */
    /* Out, for a request that was served at once: the rest of its work, which needs the view. The
     * "done" then follows that. */
    Handler *then;
    gboolean makes_way; /* Out, with the view: `then` comes after the requests that wait. */
    gboolean
        moved_view;  /* Out: what is pending, or proven of it, is sent again before the "done". */
    gint64 received; /* For `then`: the seq of the message that it brought. */
};

/* serve-steering.c */
Handler serve_message, serve_withdraw, serve_continue, serve_answer, serve_set_check,
    serve_set_model, serve_set_mode, serve_set_limits, serve_set_plan, serve_fact, serve_compact,
    serve_retry_now;
/* serve-review.c */
Handler serve_accept, serve_reject, serve_take_back, serve_edit, serve_commit, serve_draft_commit,
    serve_install, serve_installs, serve_sign_off;
/* serve-proof.c */
Handler serve_verify, serve_prove, serve_ask_for_tests;
/* After checks that gave `verdict`: whether the request goes on to the proof of a pass. */
gboolean request_prove_pass(Request *request, Verdict verdict);
/* serve-landing.c */
Handler serve_land, serve_recheck, serve_drop;
/* serve-branch.c */
Handler serve_bring_here;
/* serve-hosts.c */
Handler serve_hosts;
/* serve-commits.c */
Handler serve_commits, serve_take_commits, serve_reject_commits;
/* Rejects whatever commits there are, unseen. */
gboolean request_drop_commits(Request *request, GString *said, GError **error);
/* serve-rounds.c */
Handler serve_comment, serve_edit_comment, serve_delete_comment, serve_comments,
    serve_send_comments, serve_seen, serve_unseen;
/* serve-show.c */
Handler serve_status, serve_show, serve_output, serve_diff;
/* serve-commands.c */
Handler serve_run, serve_shell, serve_job, serve_start_place;
/* serve-tasks.c */
Handler serve_by_task, serve_assign, serve_catch_up;
/* serve-tries.c */
Handler serve_tries, serve_rank_tries, serve_appraise, serve_accept_as_asked;
/* serve-undo.c */
Handler serve_undo, serve_fork;
