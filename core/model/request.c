#include "core/model/request.h"

void model_reply_free(ModelReply *reply)
{
    message_free(reply->message);
    g_free(reply->stop_reason);
    g_free(reply);
}
