#include "core/session/rewind.h"

typedef struct {
    gint64 step;
    gint64 from_seq; /* The first event after that step's own; 0 while none is found. */
    char *message;   /* What the user wrote there, if that is what comes first. */
} Rewind;

static void find_rewind(const cJSON *event, gpointer data)
{
    Rewind *rewind = data;
    gboolean is_message = json_is(event, "type", "user");

    if (json_get(event, "worker") || !(is_message || json_is(event, "type", "reply")))
        return;
    if (!is_message && json_int(event, "step", 0) <= rewind->step) {
        rewind->from_seq = 0;
        g_clear_pointer(&rewind->message, g_free);
    } else if (!rewind->from_seq) {
        rewind->from_seq = json_int(event, "seq", 0);
        rewind->message = is_message ? g_strdup(json_string(event, "text", "")) : NULL;
    }
}

cJSON *rewind_event(Agent *agent, gint64 step, gboolean files, gboolean conversation,
                    char **message, GError **error)
{
    Rewind rewind = { .step = step };
    g_autoptr(State) seen =
        conversation ? state_load(agent->db, agent->id, find_rewind, &rewind, error) : NULL;

    *message = rewind.message;
    if (conversation && !seen)
        return NULL;
    cJSON *event = json_typed("undo");
    json_set_number(event, "step", (double)step);
    json_set_bool(event, "files", files);
    json_set_bool(event, "conversation", conversation);
    if (rewind.from_seq)
        json_set_number(event, "from_seq", (double)rewind.from_seq);
    return event;
}
