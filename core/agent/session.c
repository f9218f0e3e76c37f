/* Opening and closing a session. */
#include "core/agent/session.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/agent/budget.h"
#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/contract.h"
#include "core/agent/inbox.h"
#include "core/agent/lineage.h"
#include "core/agent/review.h"
#include "core/agent/sessions.h"
#include "core/base/paths.h"
#include "core/plan/propose.h"

static void fold_for_lead(const cJSON *event, gpointer conversation)
{
    if (!json_get(event, "worker"))
        conversation_fold(conversation, event);
}

gboolean session_reload(Session *session, GError **error)
{
    g_autoptr(Conversation) conversation = conversation_new();
    State *state = state_load(session->db, session->id, fold_for_lead, conversation, error);

    if (!state)
        return FALSE;
    g_clear_pointer(&session->state, state_free);
    session->state = state;
    conversation_free(session->lead->conversation);
    session->lead->conversation = g_steal_pointer(&conversation);
    return TRUE;
}

static void send_again(const cJSON *event, gpointer link)
{
    link_send_take(link, cJSON_Duplicate(event, TRUE), NULL);
}

static gboolean open_journal(Session *session, GError **error)
{
    const AgentOptions *options = session->options;

    session->db = db_open(session->project, error);
    if (!session->db)
        return FALSE;
    session->used = options->session != NULL;
    session->id = session->used ? journal_find(session->db, options->session, error)
                                : sessions_new_id(session->project);
    if (!session->id)
        return FALSE;
    session->folder = project_session_dir(session->project, session->id);
    session->lock_fd = sessions_lock(session->project, session->id, error);
    if (session->lock_fd < 0 || !session_reload(session, error))
        return FALSE;
    return !options->attended ||
           journal_replay(session->db, session->id, NULL, send_again, session->link, error);
}

static void log_beginning(Session *session, const State *parent)
{
    g_autofree char *branch = project_branch(session->project);
    g_autofree char *commit = project_commit(session->project);
    cJSON *event = json_typed("session");

    json_set_string(event, "session", session->id);
    json_set_string(event, "project", session->project->root);
    json_set_string(event, "branch", parent ? parent->branch : branch);
    json_set_string(event, "commit", commit);
    if (parent) {
        json_set_string(event, "parent", parent->id);
        json_set_number(event, "step", (double)parent->step);
        state_bequeath(parent, event);
    }
    session_log_take(session, event);
}

static gboolean open_view(Session *session, GError **error)
{
    g_autofree char *folder = sessions_layer(session->project, session->id);
    g_autofree char *partial = g_build_filename(session->folder, "partial-output", NULL);
    g_autoptr(GPtrArray) keys = model_keys(session->settings);

    sessions_mend(session->project, session->settings);
    session->partial_fd = open(partial, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    session->sandbox = sandbox_new(session->project, session->settings, folder, error);
    if (!session->sandbox)
        return FALSE;
    session->ws =
        workspace_open(session->project, folder, session->settings, session->sandbox, error);
    if (!session->ws)
        return FALSE;
    session->policy = policy_new(session->project, session->settings, session->ws, error);
    if (!session->policy)
        return FALSE;
    for (guint i = 0; i < keys->len; i++)
        policy_add_secret(session->policy, keys->pdata[i]);
    session->env = (ToolEnv){
        .project = session->project,
        .settings = session->settings,
        .workspace = session->ws,
        .policy = session->policy,
        .cancel = session->cancel,
        .mcp_servers = session->options->mcp_servers,
        .attended = session->options->attended,
    };
    return TRUE;
}

static void restore_policy(Session *session)
{
    const State *state = session->state;
    Mode mode = policy_mode(session->policy);

    policy_require(session->policy, state->card->gate_kinds);
    for (guint i = 0; i < state->rules->len; i++)
        policy_allow(session->policy, state->rules->pdata[i], FALSE, NULL);
    if (state->mode && settings_origin(session->settings, "gates", "mode") != ORIGIN_OPTION)
        mode_from_name(state->mode, &mode);
    session_set_mode(session, mode);
}

void session_set_mode(Session *session, Mode mode)
{
    const char *was = session->state->mode ? session->state->mode : mode_name(MODE_NORMAL);

    policy_set_mode(session->policy, mode);
    if (g_str_equal(was, mode_name(mode)))
        return;
    cJSON *event = json_typed("mode");
    json_set_string(event, "mode", mode_name(mode));
    session_log_take(session, event);
    g_clear_pointer(&session->lead->system, g_free);
}

static gboolean open_parts(Session *session, GError **error)
{
    const AgentOptions *options = session->options;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Card) card = options->card ? card_load(options->card, warnings, error) : NULL;
    g_autoptr(State) parent = NULL;

    if ((options->card && !card) || !open_journal(session, error))
        return FALSE;
    if (options->handoff && !(parent = lineage_load_parent(session, error)))
        return FALSE;
    if (!session->state->id)
        log_beginning(session, parent);
    if (!lineage_take_layer(session, error) || !open_view(session, error))
        return FALSE;
    if (parent && !lineage_inherit(session, parent, error))
        return FALSE;
    for (guint i = 0; i < warnings->len; i++)
        session_notice(session, "warning", "%s", (const char *)warnings->pdata[i]);
    if (parent &&
        !sessions_keep_model(session->project, session->id, session->settings, NULL, error))
        return FALSE;
    budget_keep_cost(session);
    contract_settle(session, card);
    restore_policy(session);
    calls_recover(session->lead);
    session_pass_notices(session);
    return !session->broken || session_may_go_on(session, error);
}

Session *session_open(const AgentOptions *options, Link *link, GError **error)
{
    g_autoptr(Session) session = g_new0(Session, 1);

    session->options = options;
    session->project = options->project;
    session->settings = settings_copy(options->settings);
    session->link = link;
    session->cancel = link->cancel;
    session->lock_fd = session->partial_fd = -1;
    session->instructions = g_string_new(NULL);
    session->queue = cJSON_CreateArray();
    session->lead = actor_new(session, ACTOR_LEAD);
    session->inbox = inbox_new(session);
    g_cond_init(&session->stirred);
    g_mutex_init(&session->lock);
    g_mutex_lock(&session->lock);
    if (!open_parts(session, error))
        return NULL;
    session_announce(session);
    review_publish(session, TRUE);
    if (options->attended && session->used) {
        context_send_meter(session->lead);
        inbox_watch(session);
    }
    if (options->attended)
        prompt_warm(session);
    return g_steal_pointer(&session);
}

void session_announce(Session *session)
{
    const State *state = session->state;
    const Model *model = session->lead->model;
    g_autofree char *branch = project_branch(session->project);
    cJSON *event = json_typed("ready");
    cJSON *checks = cJSON_AddArrayToObject(event, "checks");

    json_set_string(event, "session", session->id);
    json_set_string(event, "project", session->project->root);
    json_set_string(event, "branch", branch);
    json_set_string(event, "mode", mode_name(policy_mode(session->policy)));
    json_set_string(event, "model",
                    settings_text(session->settings, "model", "name", state->model));
    json_set_string(event, "model", model ? model_info(model)->name : session->chosen_model);
    json_set_bool(event, "can_continue",
                  state_has_open_request(state) || (!state->requests->len && state->card->goal));
    for (guint i = 0; i < state->card->checks->len; i++)
        json_append_string(checks, ((const Check *)state->card->checks->pdata[i])->text);
    if (session->options->attended) {
        gboolean wanted = state->card->checks->len == 0 &&
                          settings_switch(session->settings, "agent", "propose_check", TRUE);
        g_autofree char *proposal = wanted ? propose_check(session->project) : NULL;
        json_set_string(event, "proposed_check", proposal);
        json_set_string(event, "workspace", workspace_summary(session->ws));
    }
    actor_send_take(session->lead, event);
}

void session_free(Session *session)
{
    g_clear_pointer(&session->warmer, map_warmer_free);
    session_close_tools(session);
    actor_free(session->lead);
    inbox_free(session->inbox);
    g_clear_pointer(&session->policy, policy_free);
    g_clear_pointer(&session->ws, workspace_free);
    g_clear_pointer(&session->sandbox, sandbox_free);
    if (session->lock_fd >= 0 && !session->used)
        sessions_remove(session->db, session->project, session->id, NULL);
    g_clear_pointer(&session->db, db_free);
    g_clear_pointer(&session->state, state_free);
    g_clear_error(&session->broken);
    if (session->partial_fd >= 0)
        close(session->partial_fd);
    if (session->lock_fd >= 0)
        close(session->lock_fd);
    g_mutex_unlock(&session->lock);
    g_mutex_clear(&session->lock);
    g_cond_clear(&session->stirred);
    g_string_free(session->instructions, TRUE);
    settings_free(session->settings);
    cJSON_Delete(session->facts);
    cJSON_Delete(session->queue);
    g_free(session->id);
    g_free(session->folder);
    g_free(session->map);
    g_free(session->chosen_model);
    g_free(session->revision);
    g_free(session->pending_id);
    g_free(session->turn_revision);
    g_free(session);
}
