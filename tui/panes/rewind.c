#include "tui/panes/rewind.h"

static const char *const choices[] = {
    [REWIND_BOTH] = "The files in the view, and the conversation",
    [REWIND_FILES] = "Only the files; the agent is told",
    [REWIND_CONVERSATION] = "Only the conversation; the files stay as they are",
};

void rewind_ask(Ui *ui, gint64 step, OnPick on_pick, gpointer self)
{
    g_autofree char *title =
        step > 0 ? g_strdup_printf("What goes back to just after step %" G_GINT64_FORMAT "?", step)
                 : g_strdup("What goes back to the start?");
    GPtrArray *rows = styled_rows_new();

    for (gsize i = 0; i < G_N_ELEMENTS(choices); i++)
        g_ptr_array_add(rows, styled_of(ROLE_TEXT, choices[i]));
    picker_open_take(ui, title, rows, on_pick, self);
}

cJSON *rewind_request(Requests *requests, gint64 step, RewindKind kind)
{
    cJSON *request = requests_about_shown(requests, "undo");

    if (step >= 0)
        json_set_number(request, "step", (double)step);
    json_set_bool(request, "files", kind != REWIND_CONVERSATION);
    json_set_bool(request, "conversation", kind != REWIND_FILES);
    return request;
}
