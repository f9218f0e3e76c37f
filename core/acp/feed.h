/* Tells an editor what the agent does: events in, session updates out. */
#pragma once
#include "core/base/json.h"
#include "core/base/project.h"

typedef struct AcpFeed AcpFeed;

/* Both arguments must outlive it. */
AcpFeed *acp_feed_new(const char *session, const Project *project);
void acp_feed_free(AcpFeed *feed);

/* `is_history`: the event is being replayed, so the editor lacks even what the user said. */
void acp_feed_event(AcpFeed *feed, const cJSON *event, gboolean is_history);
/* A paragraph of belay's own among the model's messages. */
void acp_feed_remark(AcpFeed *feed, const char *text);
/* A running tool call as it was announced; or NULL. */
const cJSON *acp_feed_call(const AcpFeed *feed, const char *id);
