#include "core/session/handlers.h"

static const struct {
    const char *type;
    Handler *serve;
} handlers[] = {
    { "accept", serve_accept },
    { "accept_as_asked", serve_accept_as_asked },
    { "answer", serve_answer },
    { "appraise", serve_appraise },
    { "ask_for_tests", serve_ask_for_tests },
    { "assign", serve_assign },
    { "bring_here", serve_bring_here },
    { "by_task", serve_by_task },
    { "catch_up", serve_catch_up },
    { "comment", serve_comment },
    { "comments", serve_comments },
    { "commit", serve_commit },
    { "commits", serve_commits },
    { "install", serve_install },
    { "installs", serve_installs },
    { "compact", serve_compact },
    { "continue", serve_continue },
    { "delete_comment", serve_delete_comment },
    { "diff", serve_diff },
    { "draft_commit", serve_draft_commit },
    { "drop", serve_drop },
    { "edit", serve_edit },
    { "edit_comment", serve_edit_comment },
    { "fact", serve_fact },
    { "fork", serve_fork },
    { "hosts", serve_hosts },
    { "job", serve_job },
    { "land", serve_land },
    { "message", serve_message },
    { "output", serve_output },
    { "prove", serve_prove },
    { "recheck", serve_recheck },
    { "rank_tries", serve_rank_tries },
    { "reject", serve_reject },
    { "reject_commits", serve_reject_commits },
    { "retry_now", serve_retry_now },
    { "run", serve_run },
    { "seen", serve_seen },
    { "send_comments", serve_send_comments },
    { "set_check", serve_set_check },
    { "set_limits", serve_set_limits },
    { "set_mode", serve_set_mode },
    { "set_model", serve_set_model },
    { "set_plan", serve_set_plan },
    { "shell", serve_shell },
    { "show", serve_show },
    { "sign_off", serve_sign_off },
    { "start_place", serve_start_place },
    { "status", serve_status },
    { "take_back", serve_take_back },
    { "take_commits", serve_take_commits },
    { "tries", serve_tries },
    { "undo", serve_undo },
    { "unseen", serve_unseen },
    { "verify", serve_verify },
    { "withdraw", serve_withdraw },
};

Handler *handlers_find(const char *type)
{
    for (gsize i = 0; i < G_N_ELEMENTS(handlers); i++)
        if (g_str_equal(handlers[i].type, type))
            return handlers[i].serve;
    return NULL;
}
