#include "core/sandbox/command.h"

#include "core/base/text.h"

const char *const command_unattended_environment[] = {
    "TERM=dumb",          "PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0",
    "PYTHONUNBUFFERED=1", NULL,
};

CommandResult *command_result_cancelled(void)
{
    CommandResult *result = g_new(CommandResult, 1);

    *result = (CommandResult){
        .end = COMMAND_CANCELLED, .exit_code = 130, .out = g_strdup(""), .err = g_strdup("")
    };
    return result;
}

void command_result_free(CommandResult *result)
{
    g_free(result->out);
    g_free(result->err);
    g_free(result->limit);
    g_clear_pointer(&result->refused, g_array_unref);
    g_free(result->refusals);
    g_free(result);
}

static void append_stream(GString *text, const char *heading, const char *stream)
{
    /* Forced colours can be nine tenths of a test run's bytes, and they split its words. */
    g_autofree char *plain = text_without_colour(stream ? stream : "");

    if (*plain)
        g_string_append_printf(text, "%s%s%s", heading, plain,
                               g_str_has_suffix(plain, "\n") ? "" : "\n");
}

char *command_result_text(const CommandResult *result)
{
    GString *text = g_string_new(NULL);

    append_stream(text, "", result->out);
    append_stream(text, "[stderr]\n", result->err);
    append_stream(text, "", result->refusals);
    switch (result->end) {
    case COMMAND_EXITED:
        g_string_append_printf(text, "[exit code %d]", result->exit_code);
        break;
    case COMMAND_TIMED_OUT:
        g_string_append_printf(text, "[timed out after %.0f s, and was stopped]",
                               (double)result->elapsed_ms / 1000);
        break;
    case COMMAND_CANCELLED:
        g_string_append(text, "[interrupted by the user]");
        break;
    case COMMAND_OVER_LIMIT:
        g_string_append_printf(text, "[stopped. %s]", result->limit);
        break;
    }
    return g_string_free(text, FALSE);
}

gboolean command_result_passed(const CommandResult *result)
{
    return result->end == COMMAND_EXITED && result->exit_code == 0;
}
