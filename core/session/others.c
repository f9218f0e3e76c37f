#include "core/session/others.h"

#include "core/base/child.h"
#include "core/session/ending.h"
#include "core/session/messages.h"
#include "core/session/own-program.h"
#include "core/session/sessions.h"

#define GOES_ON_NOTE "goes on by itself"
#define REASON_OPENING "[belay] Your change cannot be accepted"

enum {
    RECHECK_HOURS = 24
};

const SettingSpec landing_settings[] = {
    { .group = "landing", .key = "recheck_hours", .type = SETTING_NUMBER },
    { .group = "landing", .key = "send_back", .type = SETTING_SWITCH },
    { 0 },
};

/* Tries change the same lines by design, until one is kept. A task's session is its parent's to
 * check. */
static gboolean ended_well(Db *db, const cJSON *row)
{
    return (!json_get(row, "forked_from") || sessions_is_kept(db, json_string(row, "id", ""))) &&
           ending_went_well(row);
}

GPtrArray *others_waiting(const Project *project, const Settings *settings, const char *except,
                          guint max)
{
    double hours = settings_number(settings, "landing", "recheck_hours", RECHECK_HOURS);
    double since_ms = ((double)g_get_real_time() - hours * G_TIME_SPAN_HOUR) / 1000;
    g_autoptr(Db) db = hours > 0 && db_exists(project) ? db_open(project, NULL) : NULL;
    g_autoptr(cJSON) rows = db ? journal_sessions(db, NULL, NULL) : NULL;
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

    for (const cJSON *row = rows ? rows->child : NULL; row && ids->len < max; row = row->next) {
        const char *id = json_string(row, "id", "");

        if ((except && g_str_has_prefix(id, except)) || !ended_well(db, row) ||
            json_number(row, "worked", 0) < since_ms)
            continue;
        g_autoptr(Change) change = sessions_peek(project, settings, id, NULL);
        if (change && change->files->len)
            g_ptr_array_add(ids, g_strdup(id));
    }
    return ids;
}

void others_check_again(Agent *agent, GString *said)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *program = own_program();

    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    g_autoptr(GPtrArray) ids = others_waiting(agent->project, agent->settings, agent->id, 1);
    if (ids->len)
        child_detach(
            &(ChildSpec){ .argv = CHILD_ARGV(program, "verify", "--stale", "--except", agent->id),
                          .folder = agent->project->root },
            &error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    if (error)
        g_string_append_printf(said, " The other sessions were not checked again. %s",
                               error->message);
    else if (ids->len)
        g_string_append_printf(said, " The other sessions%s merge this, and are checked again.",
                               agent->state->branch ? " on this branch" : "");
}

void others_note_turn(Agent *agent, gboolean goes_on_by_itself)
{
    g_autofree char *was = journal_noted(agent->db, agent->id, GOES_ON_NOTE);

    if (goes_on_by_itself != (was != NULL))
        journal_note(agent->db, agent->id, GOES_ON_NOTE, goes_on_by_itself ? "" : NULL, NULL);
}

gboolean others_goes_on_by_itself(const Project *project, const char *session)
{
    g_autoptr(Db) db = db_open(project, NULL);
    g_autofree char *note = db ? journal_noted(db, session, GOES_ON_NOTE) : NULL;

    return note != NULL;
}

char *others_reason(const char *failure)
{
    return g_strdup_printf(REASON_OPENING
                           ", since it does not pass on the user's files as they are now. Those "
                           "may hold other work that was accepted meanwhile, and are merged into "
                           "your view. Keep that work, and mend your change to go with it.\n\n%s",
                           failure);
}

static gint64 waiting_reason(const State *state)
{
    const cJSON *message;

    cJSON_ArrayForEach (message, state->inbox)
        if (json_true(message, "review") &&
            g_str_has_prefix(json_string(message, "text", ""), REASON_OPENING))
            return json_int(message, "seq", 0);
    return 0;
}

gboolean others_reason_waits(const State *state)
{
    return waiting_reason(state) != 0;
}

void others_withdraw_reason(Agent *agent)
{
    gint64 seq = waiting_reason(agent->state);

    if (seq)
        g_free(messages_withdraw(agent, seq, seq));
}
