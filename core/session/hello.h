/* The first line that a client sends. Its form never changes, so that belays of any two versions
 * can tell each other that they differ. */
#pragma once
#include "core/base/json.h"

typedef enum {
    CLIENT_SCRIPT,   /* Makes a request or two. It gets no "delta", "output" or "change". */
    CLIENT_FOLLOWER, /* Follows a turn, as `belay run` and `belay wait` do. */
    CLIENT_SCREEN,   /* A person sees the session there: the workstation, or an editor. */
    CLIENT_CHORE, /* belay's own, checking the session again. It keeps nobody from taking over. */
} ClientRole;

typedef struct {
    ClientRole role;
    gint64 from_seq; /* The journal is sent from this event on; 0 sends none of it. */
    /* When the last screen leaves and this is it, the session stops. */
    gboolean stops_on_leaving;
    /* It wants the session for itself. A server that nobody uses and that does no work ends for it,
     * and any other refuses it as busy. */
    gboolean takes_over;
    /* Its turns are a conversation, though a script, the board or a recheck started the server. */
    gboolean converses;
} Hello;

cJSON *hello_to_json(const Hello *hello, const char *token);
/* `token` NULL asks for none. Another version gives BELAY_ERROR_CONFLICT. */
gboolean hello_from_json(const cJSON *json, const char *token, Hello *hello, GError **error);
