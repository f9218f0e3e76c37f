#include "tui/screen/commands/recall.h"

#include "core/base/text.h"
#include "core/journal/recall.h"
#include "core/memory/meaning.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/prompt.h"

enum {
    TITLE_CHARACTERS = 60,
    KIND_WIDTH = 12,
};

/* A hit */

static gboolean read_whole(const BackgroundTask *task, GError **error)
{
    g_autoptr(Db) db = db_open(task->project, error);
    g_autofree char *text =
        db ? recall_read(db, NULL, json_string(task->data, "ref", ""), error) : NULL;

    json_set_string(task->data, "text", text);
    return text != NULL;
}

static void on_read(gpointer self, const cJSON *hit)
{
    const AppParts *parts = self;
    g_autofree char *title =
        g_strdup_printf("%s: %s", json_string(hit, "ref", ""), json_string(hit, "kind", ""));

    if (json_get(hit, "text"))
        pager_open(parts->ui, title, json_string(hit, "text", ""));
}

static void list_hits(AppParts *parts, const cJSON *found);

/* The list opens again under the text, so that closing that leads back to it. */
static void on_chosen(gpointer self, guint index)
{
    AppParts *parts = self;
    g_autoptr(cJSON) found = cJSON_Duplicate(parts->dialog.choices, TRUE);
    cJSON *hit = cJSON_Duplicate(cJSON_GetArrayItem(json_get(found, "hits"), (int)index), TRUE);

    list_hits(parts, found);
    background_start_take(parts->background, read_whole, hit, on_read, parts);
}

static void on_quoted(gpointer self, guint index)
{
    AppParts *parts = self;
    const cJSON *hit = cJSON_GetArrayItem(json_get(parts->dialog.choices, "hits"), (int)index);
    g_autofree char *words = g_strdup_printf("(recall ref %s) ", json_string(hit, "ref", ""));

    editor_insert(parts->draft, words);
}

/* The list */

static Styled *row_for(const cJSON *hit)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(json_int(hit, "time", 0) / 1000);
    g_autofree char *when = g_date_time_format(time, "%F");
    gboolean is_stale = json_true(hit, "stale");
    g_autofree char *kind =
        text_headline(is_stale ? "stale fact" : json_string(hit, "kind", ""), KIND_WIDTH);
    Styled *row = styled_of(ROLE_ACCENT, json_is(hit, "by", "meaning") ? "≈ " : "  ");
    const cJSON *line;

    styled_addf(row, ROLE_MUTED, "%s  ", when);
    styled_addf(row, is_stale ? ROLE_WARNING : ROLE_TOOL, "%s%*s", kind,
                MAX(KIND_WIDTH - glyphs_width(kind, -1), 0), "");
    cJSON_ArrayForEach (line, json_get(hit, "lines"))
        styled_addf(row, ROLE_TEXT, " %s", json_string(line, "text", ""));
    return row;
}

static void list_hits(AppParts *parts, const cJSON *found)
{
    g_autofree char *query = text_headline(json_string(found, "query", ""), TITLE_CHARACTERS);
    g_autofree char *title = g_strconcat("Recall: ", query, NULL);
    g_autoptr(GString) intro =
        g_string_new("Enter reads one, and Ctrl+O names it in your message.");
    GPtrArray *rows = styled_rows_new();
    gboolean any_by_meaning = FALSE;
    const cJSON *hit;

    cJSON_ArrayForEach (hit, json_get(found, "hits")) {
        g_ptr_array_add(rows, row_for(hit));
        any_by_meaning |= json_is(hit, "by", "meaning");
    }
    if (any_by_meaning)
        g_string_append(intro, " ≈ marks those found by meaning.");
    if (json_get(found, "note")) {
        /* A server's words are in it, and must not be read as Markdown. */
        g_autofree char *note = g_strdup(json_string(found, "note", ""));
        g_string_append_printf(intro, "\n\n`%s`", g_strdelimit(note, "`\n", '\''));
    }
    dialog_offer_take(&parts->dialog, cJSON_Duplicate(found, TRUE));
    picker_open_full_take(parts->ui, &(Pick){ title, intro->str, on_chosen, on_quoted, parts },
                          rows);
}

static gboolean search(const BackgroundTask *task, GError **error)
{
    const Question question = { .project = task->project,
                                .settings = task->settings,
                                .query = json_string(task->data, "query", ""),
                                .cancel = task->cancel };
    g_autoptr(cJSON) found = meaning_search(&question, error);

    json_set_copy(task->data, "hits", json_get(found, "hits"));
    json_set_string(task->data, "note", json_string(found, "note", NULL));
    return found != NULL;
}

static void on_found(gpointer self, const cJSON *found)
{
    AppParts *parts = self;
    const cJSON *hits = json_get(found, "hits");

    if (hits && hits->child) {
        ui_flash(parts->ui, ROLE_MUTED, "%d found.", cJSON_GetArraySize(hits));
        list_hits(parts, found);
    } else if (hits) {
        ui_flash(parts->ui, ROLE_WARNING, "Nothing was found. %s", json_string(found, "note", ""));
    }
}

static void on_query(gpointer self, const char *query)
{
    AppParts *parts = self;

    if (text_is_blank(query))
        return;
    cJSON *data = cJSON_CreateObject();
    json_set_string(data, "query", query);
    ui_flash(parts->ui, ROLE_MUTED, "Searching…");
    background_start_take(parts->background, search, data, on_found, parts);
}

void command_recall(AppParts *parts, const char *arguments)
{
    if (*arguments)
        on_query(parts, arguments);
    else
        prompt_open(parts->ui, "Search the project's sessions for", NULL, on_query, parts);
}
