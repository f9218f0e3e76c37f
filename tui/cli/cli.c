#include "tui/cli/cli.h"

#include <stdio.h>

#include "core/base/text.h"

void cli_say(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = text_printable(text);
    fprintf(stderr, "%s\n", line);
}

int cli_fail(const GError *error)
{
    cli_say("belay: %s", error->message);
    return error_exit_code(error);
}

void cli_print_json(const cJSON *value)
{
    g_autofree char *line = json_print(value);

    puts(line);
    fflush(stdout);
}
