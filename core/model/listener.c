#include "core/model/listener.h"

void listener_notice(const ModelListener *listener, const char *format, ...)
{
    va_list args;

    if (!listener || !listener->on_notice)
        return;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    listener->on_notice(listener->data, text);
}
