#include "tests/unit/check-rig.h"

typedef struct {
    Rig *rig;
    GString *output;
    const char *const *moves; /* What the user does at each line "pause", in turn. */
} Onlooker;

static void look_on(gpointer data, const char *bytes, gsize length, gboolean is_stderr)
{
    Onlooker *onlooker = data;

    if (!is_stderr)
        g_string_append_len(onlooker->output, bytes, (gssize)length);
    if (onlooker->moves && *onlooker->moves && g_strstr_len(bytes, (gssize)length, "pause"))
        user_runs(onlooker->rig, *onlooker->moves++);
}

CheckOutcome *check_with(Rig *rig, CheckRequest request, const char *text, const char *const *moves,
                         char **output)
{
    g_autoptr(GError) error = NULL;
    Onlooker onlooker = { rig, g_string_new(NULL), moves };

    request.command =
        &(Command){ .text = text, .timeout_ms = 120000, .on_output = look_on, .data = &onlooker };
    CheckOutcome *outcome = workspace_check(rig->ws, &request, NULL, &error);
    g_assert_no_error(error);
    g_strdelimit(onlooker.output->str, "\n", ' ');
    if (output)
        *output = g_strdup(onlooker.output->str);
    g_string_free(onlooker.output, TRUE);
    return outcome;
}

char *printed_with(Rig *rig, CheckRequest request, const char *text)
{
    char *output = NULL;

    check_outcome_free(check_with(rig, request, text, NULL, &output));
    return output;
}

char *printed(Rig *rig, const char *text)
{
    return printed_with(rig, (CheckRequest){ 0 }, text);
}

char *verdict(Rig *rig, const char *text)
{
    g_autoptr(CheckOutcome) outcome = check_with(rig, (CheckRequest){ 0 }, text, NULL, NULL);
    gboolean passed = command_result_passed(outcome->result);

    return g_strdup(outcome->lacked  ? outcome->lacked
                    : outcome->doubt ? outcome->doubt
                    : passed         ? "passes"
                                     : "fails");
}
