/* One of an editor's sessions: a connection, and the turn-taking with the editor. A function that
 * is given a request's `id` sees to it that the request is answered, now or later. */
#pragma once
#include "core/session/options.h"

typedef struct AcpSession AcpSession;

/* On a copy of the project and the settings that `options` has now. `load` is a session's id, or
 * NULL for a new one. `mcp_servers` is as ToolEnv has it. */
AcpSession *acp_session_new_take(const SessionOptions *options, const GPtrArray *warnings,
                                 const cJSON *id, const char *load, cJSON *mcp_servers,
                                 GError **error);
void acp_session_free(AcpSession *session);

const char *acp_session_id(const AcpSession *session); /* NULL until a new one is open. */
int acp_session_fd(const AcpSession *session);
/* Serves the agent's events. FALSE when the session is over, and is to be freed. */
gboolean acp_session_pump(AcpSession *session);

void acp_session_prompt(AcpSession *session, const cJSON *id, const char *text);
void acp_session_set_mode(AcpSession *session, const cJSON *id, const char *mode);
void acp_session_cancel(AcpSession *session);
/* The editor's response to a request for permission; ignored if it is not this session's. */
void acp_session_respond(AcpSession *session, const cJSON *response);
