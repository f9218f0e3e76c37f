#include "tui/screen/commands/branch.h"

#include "core/base/text.h"
#include "tui/screen/commands/commit.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/prompt.h"

typedef enum {
    CHOICE_LEAVE,
    CHOICE_OWN_BRANCH,
    CHOICE_NEW_BRANCH,
    CHOICE_HERE,
} BranchChoice;

static void commit_on(gpointer self, const char *name)
{
    AppParts *parts = self;
    g_autofree char *trimmed = g_strstrip(g_strdup(name));

    if (!*trimmed)
        return;
    cJSON *request = requests_about_shown(parts->requests, "accept");
    json_set_string(request, "branch", trimmed);
    commit_ask_for_accept_take(parts, request);
}

static void ask_for_name(AppParts *parts)
{
    prompt_open(parts->ui, "Commit the pending change on a new branch, named", "", commit_on,
                parts);
}

static void on_chosen(gpointer self, guint index)
{
    AppParts *parts = self;
    const cJSON *names = parts->dialog.choices;

    switch ((BranchChoice)index) {
    case CHOICE_LEAVE:
        break;
    case CHOICE_OWN_BRANCH:
        commit_on(parts, json_string(names, "own", ""));
        break;
    case CHOICE_NEW_BRANCH:
        ask_for_name(parts);
        break;
    case CHOICE_HERE:
        requests_send(parts->requests, "bring_here", "branch", json_string(names, "here", ""));
        break;
    }
}

static void add_row(GPtrArray *rows, const char *before, const char *name, const char *after)
{
    Styled *row = styled_of(ROLE_TEXT, before);

    styled_add(row, ROLE_PATH, name);
    styled_add(row, ROLE_MUTED, after);
    g_ptr_array_add(rows, row);
}

static void offer(AppParts *parts, const char *own)
{
    const char *here = status_text(parts->status, "ready", "branch");
    g_autofree char *title = g_strdup_printf("This session is on %s, and you are on %s", own, here);
    GPtrArray *rows = styled_rows_new();
    cJSON *names = cJSON_CreateObject();

    json_set_string(names, "own", own);
    json_set_string(names, "here", here);
    dialog_offer_take(&parts->dialog, names);
    add_row(rows, "Leave it pending", "", "");
    add_row(rows, "Commit all of it on ", own, "  your files stay as they are");
    add_row(rows, "Commit all of it on a new branch", "", "");
    add_row(rows, "Bring it here, to ", here, "  then review and accept it");
    picker_open_take(parts->ui, title, rows, on_chosen, parts);
}

void command_branch(AppParts *parts, const char *arguments)
{
    const char *own = status_text(parts->status, "ready", "session_branch");

    if (*arguments)
        commit_on(parts, arguments);
    else if (*own)
        offer(parts, own);
    else
        ask_for_name(parts);
}

void branch_on_event(AppParts *parts, const cJSON *event)
{
    if (json_is(event, "type", "done") && json_get(event, "session_branch") &&
        !parts->ui->boxes->len)
        offer(parts, json_string(event, "session_branch", ""));
}
