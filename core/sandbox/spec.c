#include "core/sandbox/spec.h"

#include "core/base/text.h"

void sandbox_progress(const SandboxSpec *spec, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *printable = text_printable(valid);

    if (spec->on_progress)
        spec->on_progress(spec->data, printable);
}
