/* Messages to the editor, one a line on stdout, and the shapes that they are made of. */
#pragma once
#include "core/net/rpc.h"
#include "core/protocol/change.h"

void acp_respond_take(const cJSON *id, cJSON *result);
void acp_refuse(const cJSON *id, RpcCode code, const char *message);

/* {"sessionUpdate": KIND}, and sending one. */
cJSON *acp_update_new(const char *kind);
void acp_update_take(const char *session, cJSON *update);
/* `kind` is that of a chunk: the user's, the agent's or a thought. */
void acp_say(const char *session, const char *kind, const char *text);

/* An update of `kind` for a tool call. */
cJSON *acp_call_new(const char *kind, const char *id, const char *status);
void acp_call_add_text(cJSON *call, const char *text);
void acp_call_add_diff(cJSON *call, const char *path, const char *before, const char *after);
void acp_call_add_change(cJSON *call, const char *root, const Change *change);

typedef struct {
    const char *id, *name, *kind;
} AcpOption;

/* Asks about `call`, and returns the request's id. Options without a name are left out. */
gint64 acp_ask_take(const char *session, cJSON *call, const AcpOption *options, guint count);
