#include "tui/screen/composer/completion.h"

#include "core/base/child.h"
#include "core/base/text.h"
#include "tui/draw/border.h"
#include "tui/panes/diff/diff.h"
#include "tui/screen/commands/commands.h"
#include "tui/widgets/list.h"

enum {
    MAX_ROWS = 10,
    MAX_WIDTH = 100,
};

struct Completion {
    AppParts *parts;
    Editor *editor;
    List *commands, *files;
    char *dismissed;
    gboolean files_asked; /* For the word that is being typed; the next one looks afresh. */
    gsize start;          /* Of that word. */
};

Completion *completion_new(AppParts *parts, Editor *editor)
{
    Completion *completion = g_new0(Completion, 1);

    completion->parts = parts;
    completion->editor = editor;
    return completion;
}

void completion_free(Completion *completion)
{
    list_free(completion->commands);
    list_free(completion->files);
    g_free(completion->dismissed);
    g_free(completion);
}

static gboolean list_files(const BackgroundTask *task, GError **error)
{
    const char *argv[] = { "rg", "--no-config", "--files", "--hidden", "--glob=!.git", NULL };
    g_autoptr(ChildResult) result =
        child_run(&(ChildSpec){ .argv = argv, .folder = task->project->start }, NULL, error);

    if (!result)
        return FALSE;
    json_set_string(task->data, "names", result->out->str);
    return TRUE;
}

static int shorter_first(gconstpointer a, gconstpointer b)
{
    const char *left = *(char *const *)a, *right = *(char *const *)b;
    int longer = (int)strlen(left) - (int)strlen(right);

    return longer ? longer : strcmp(left, right);
}

/* The view has the user's files, and what the agent has added and deleted. Its paths are from the
 * root, and the names from where belay began. */
static void apply_change(const AppParts *parts, GPtrArray *names)
{
    const Change *change = diff_pending_change(parts->panes);
    g_autofree char *start = project_relative(parts->project, ".");
    g_autofree char *prefix =
        g_str_equal(start, ".") ? g_strdup("") : g_strconcat(start, "/", NULL);
    g_autoptr(GHashTable) replaced = g_hash_table_new(g_str_hash, g_str_equal);
    guint own = names->len;

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];

        if (g_str_has_prefix(file->old_path, prefix))
            g_hash_table_add(replaced, file->old_path + strlen(prefix));
        if (file->new_mode && g_str_has_prefix(file->path, prefix))
            g_ptr_array_add(names, g_strdup(file->path + strlen(prefix)));
    }
    while (own-- > 0)
        if (g_hash_table_contains(replaced, names->pdata[own]))
            g_ptr_array_remove_index_fast(names, own);
}

static void on_files(gpointer self, const cJSON *data)
{
    Completion *completion = self;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (const char *at = json_string(data, "names", ""), *end; (end = strchr(at, '\n'));
         at = end + 1)
        g_ptr_array_add(names, g_strndup(at, end - at));
    apply_change(completion->parts, names);
    g_ptr_array_sort(names, shorter_first);
    list_free(completion->files);
    completion->files = list_of_strings_take(names);
}

static List *command_list(Completion *completion, const char *word)
{
    const SlashCommand *exact = command_find(word + 1);

    if (!completion->commands)
        completion->commands = list_new_take(commands_rows());
    g_autofree char *query = g_strconcat("/", exact ? exact->name : word + 1, NULL);
    list_filter(completion->commands, query);
    return completion->commands;
}

static List *file_list(Completion *completion, const char *word)
{
    if (!completion->files_asked)
        background_start_take(completion->parts->background, list_files, NULL, on_files,
                              completion);
    completion->files_asked = TRUE;
    if (completion->files)
        list_filter(completion->files, word + 1);
    return completion->files;
}

static char *current_word(Completion *completion)
{
    const char *text = editor_text(completion->editor);
    gsize caret = editor_caret(completion->editor), start = caret;

    while (start > 0 && !g_ascii_isspace(text[start - 1]))
        start--;
    completion->start = start;
    return g_strndup(text + start, caret - start);
}

/* NULL while there is nothing to offer. */
static List *current_list(Completion *completion)
{
    const char *text = editor_text(completion->editor);
    g_autofree char *word = current_word(completion);
    List *list = NULL;

    if (g_strcmp0(text, completion->dismissed) == 0)
        return NULL;
    g_clear_pointer(&completion->dismissed, g_free);
    if (word[0] == '@')
        list = file_list(completion, word);
    else if (word[0] == '/' && g_str_equal(word, text) && !strchr(word + 1, '/'))
        list = command_list(completion, word);
    completion->files_asked &= word[0] == '@';
    return list && list_count(list) ? list : NULL;
}

gboolean completion_is_open(Completion *completion)
{
    return current_list(completion) != NULL;
}

void completion_dismiss(Completion *completion)
{
    text_assign(&completion->dismissed, editor_text(completion->editor));
}

void completion_move(Completion *completion, int rows)
{
    list_move(current_list(completion), rows);
}

static char *selected_word(Completion *completion, List *list)
{
    const char *row = list_text(list, list_selected(list));

    if (list == completion->commands)
        return g_strndup(row, strcspn(row, " "));
    return g_strdup_printf(strchr(row, ' ') ? "@\"%s\"" : "@%s", row);
}

void completion_apply(Completion *completion)
{
    g_autofree char *word = selected_word(completion, current_list(completion));

    editor_replace(completion->editor, completion->start, word);
    editor_insert(completion->editor, " ");
}

gboolean completion_settle(Completion *completion)
{
    List *list = current_list(completion);

    if (!list)
        return TRUE;
    g_autofree char *typed = current_word(completion), *word = selected_word(completion, list);
    if (g_str_equal(typed, word))
        return TRUE;
    completion_apply(completion);
    /* A loose match is shown before it runs: a typing slip must not accept or undo anything. */
    return list == completion->commands &&
           (g_str_has_prefix(word, typed) || command_find(typed + 1));
}

void completion_draw(Completion *completion, Canvas *screen, Rect below)
{
    List *list = current_list(completion);

    if (!list)
        return;
    int height = MIN(MIN((int)list_count(list), MAX_ROWS) + 2, below.y);
    Rect rect = { below.x, below.y - height, MIN(below.width, MAX_WIDTH), height };
    Canvas whole = canvas_part(screen, rect), inside = canvas_part(screen, border_inside(rect));
    g_autoptr(Styled) title =
        styled_of(ROLE_TITLE, list == completion->commands ? " Commands " : " Files ");
    g_autoptr(Styled) count = styled_new();

    if (list_count(list) > MAX_ROWS)
        styled_addf(count, ROLE_MUTED, "%u", list_count(list));
    canvas_clear(&whole);
    border_draw(screen, rect, ROLE_BORDER_FOCUS, title, count);
    list_draw(list, &inside);
}
