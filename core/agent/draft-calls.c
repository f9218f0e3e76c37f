#include "core/agent/draft-calls.h"

#include "core/agent/draft-fit.h"
#include "core/agent/named-files.h"
#include "core/base/text.h"
#include "core/syntax/syntax.h"

#define SCRIPT_END "END_OF_SCRIPT"

/* How files end, and the other words that a fence may have for them. */
static const struct {
    const char *extension, *words;
} kinds[] = {
    { "c", "" },
    { "cpp", "c++" },
    { "css", "" },
    { "csv", "" },
    { "go", "golang" },
    { "h", "c cpp" },
    { "html", "" },
    { "ini", "" },
    { "java", "" },
    { "js", "javascript" },
    { "json", "" },
    { "md", "markdown" },
    { "py", "python python3" },
    { "rb", "ruby" },
    { "rs", "rust" },
    { "sh", "bash shell" },
    { "sql", "sqlite" },
    { "toml", "" },
    { "ts", "typescript" },
    { "txt", "" },
    { "xml", "" },
    { "yaml", "yml" },
    { "yml", "yaml" },
};

typedef struct {
    char *lead; /* The last line with words before it. */
    char *word; /* After the fence, in lower case. */
    GString *text;
    gboolean is_placed;
} Block;

static void block_free(gpointer data)
{
    Block *block = data;

    g_free(block->lead);
    g_free(block->word);
    g_string_free(block->text, TRUE);
    g_free(block);
}

/* The blocks that end. `open_at` gets the start of one that does not, or the text's length. A block
 * in a list is indented as far as its fence. */
static GPtrArray *read_blocks(const char *text, gsize *open_at)
{
    GPtrArray *blocks = g_ptr_array_new_with_free_func(block_free);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *lead = "";
    Block *open = NULL;
    gsize at = 0, depth = 0, width = 0;

    for (char **line = lines; *line; at += strlen(*line++) + 1) {
        gsize indent = strspn(*line, " "), ticks = strspn(*line + indent, "`");
        const char *rest = *line + indent + ticks;

        if (open && ticks >= width && text_is_blank(rest)) {
            g_ptr_array_add(blocks, g_steal_pointer(&open));
            lead = "";
        } else if (open) {
            g_string_append_printf(open->text, "%s\n", *line + MIN(indent, depth));
        } else if (ticks >= 3 && !strchr(rest, '`')) {
            open = g_new(Block, 1);
            *open = (Block){ g_strdup(lead), g_strstrip(g_ascii_strdown(rest, -1)),
                             g_string_new(NULL), FALSE };
            depth = indent;
            width = ticks;
            *open_at = at;
        } else if (!text_is_blank(*line)) {
            lead = *line;
        }
    }
    if (open)
        block_free(open);
    else
        *open_at = strlen(text);
    return blocks;
}

char *draft_calls_before_open_block(const char *text)
{
    gsize end = 0;

    g_ptr_array_unref(read_blocks(text, &end));
    return g_strchomp(g_strndup(text, end));
}

static int find_kind(const char *path)
{
    const char *dot = strrchr(path, '.');

    for (gsize i = 0; dot && i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(dot + 1, kinds[i].extension))
            return (int)i;
    return -1;
}

gboolean draft_calls_knows_kind(const char *path)
{
    return find_kind(path) >= 0;
}

static gboolean has_word_for(const Block *block, const char *path)
{
    int kind = find_kind(path);
    g_auto(GStrv) words = g_strsplit(kind < 0 ? "" : kinds[kind].words, " ", -1);

    return kind >= 0 && (g_str_equal(block->word, kinds[kind].extension) ||
                         g_strv_contains((const char *const *)words, block->word));
}

static gboolean is_plain(const Block *block)
{
    return !*block->word || g_str_has_prefix(block->word, "plain") ||
           g_str_equal(block->word, "text");
}

static gboolean is_led_by(const Block *block, const char *path)
{
    g_autofree char *name = g_path_get_basename(path), *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("(?<![\\w.-])%s\\b", escaped);

    return g_regex_match_simple(pattern, block->lead, 0, 0);
}

static gboolean is_led_by_another(const Block *block, const GPtrArray *files, const NamedFile *file)
{
    for (guint i = 0; i < files->len; i++)
        if (is_led_by(block, ((const NamedFile *)files->pdata[i])->path))
            return !is_led_by(block, file->path);
    return FALSE;
}

static gboolean is_quotation(const Block *block, const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        const NamedFile *file = files->pdata[i];
        if (file->text && draft_fit_is_quotation(file->text, block->text->str))
            return TRUE;
    }
    return text_is_blank(block->text->str);
}

static void add_call_take(Message *draft, const char *name, cJSON *arguments)
{
    g_autofree char *printed = json_print(arguments);
    g_autofree char *id = g_strdup_printf("draft%04u", draft->calls->len);

    message_add_call(draft, id, name, printed);
    cJSON_Delete(arguments);
}

static void add_command(Message *draft, const char *command)
{
    cJSON *arguments = cJSON_CreateObject();

    json_set_string(arguments, "command", command);
    add_call_take(draft, "run_command", arguments);
}

static gboolean is_script_for(const Block *block, const char *path)
{
    g_autofree char *escaped = g_regex_escape_string(path, -1);
    g_autofree char *pattern = g_strdup_printf("['\"]%s['\"]", escaped);

    return has_word_for(block, ".py") && !has_word_for(block, path) &&
           g_regex_match_simple(pattern, block->text->str, 0, 0) &&
           !strstr(block->text->str, SCRIPT_END);
}

/* Of several blocks, the shorter ones are steps on the way, or examples of its use. */
static const Block *longer(const Block *best, const Block *block)
{
    return best && best->text->len > block->text->len ? best : block;
}

/* What a script works out is likelier to be right than what the model says that it will. */
static void add_new_file(Message *draft, GPtrArray *blocks, const GPtrArray *files,
                         const NamedFile *file)
{
    const Block *script = NULL, *labelled = NULL, *plain = NULL;

    for (guint i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];

        if (is_script_for(block, file->path))
            script = longer(script, block);
        else if (has_word_for(block, file->path))
            labelled = longer(labelled, block);
        else if (is_plain(block) && !is_led_by_another(block, files, file))
            plain = block;
    }
    const Block *chosen = script ? script : labelled ? labelled : plain;
    if (script) {
        g_autofree char *command =
            g_strconcat("python3 - <<'" SCRIPT_END "'\n", script->text->str, SCRIPT_END, NULL);
        add_command(draft, command);
    } else if (chosen) {
        cJSON *arguments = cJSON_CreateObject();
        json_set_string(arguments, "path", file->path);
        json_set_string(arguments, "content", chosen->text->str);
        add_call_take(draft, "write_file", arguments);
    }
    g_ptr_array_remove(blocks, (gpointer)chosen);
}

/* Empty in a language that has no grammar. */
static GHashTable *defined_names(const char *path, const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    g_autoptr(SyntaxTree) tree = syntax_parse(path, bytes);
    g_autoptr(GPtrArray) definitions = tree ? syntax_definitions(tree) : NULL;
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; definitions && i < definitions->len; i++)
        g_hash_table_add(names, g_strdup(((const Definition *)definitions->pdata[i])->name));
    return names;
}

/* A new function is often most like the one that it was modelled on, and would take its place. */
static gboolean loses_a_definition(const char *path, const char *before, const char *after)
{
    g_autoptr(GHashTable) old = defined_names(path, before), fresh = defined_names(path, after);
    g_autoptr(GList) names = g_hash_table_get_keys(old);

    for (const GList *name = names; name; name = name->next)
        if (!g_hash_table_contains(fresh, name->data))
            return TRUE;
    return FALSE;
}

static void add_edit(Message *draft, const GPtrArray *blocks, const GPtrArray *files,
                     const NamedFile *file, gboolean may_remove)
{
    g_autofree char *text = g_strdup(file->text);

    for (guint i = 0; i < blocks->len; i++) {
        Block *block = blocks->pdata[i];
        gboolean is_meant = file->is_in_folder ? is_led_by(block, file->path)
                                               : !is_led_by_another(block, files, file);
        g_autofree char *fitted = is_meant ? draft_fit(text, block->text->str) : NULL;

        if (fitted && (may_remove || !loses_a_definition(file->path, text, fitted))) {
            g_free(text);
            text = g_steal_pointer(&fitted);
            block->is_placed = TRUE;
        }
    }
    cJSON *arguments = draft_fit_as_edit(file->path, file->text, text);
    if (arguments)
        add_call_take(draft, "edit_file", arguments);
}

static gboolean is_test(const char *path)
{
    return g_regex_match_simple("(^|[/_.-])(test|spec)s?[/_.-]", path, 0, 0);
}

static char *find_unplaced(const GPtrArray *blocks, const GPtrArray *files)
{
    for (guint i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];
        const char *start = block->text->str + strspn(block->text->str, " \t\r\n");

        for (guint j = 0; !block->is_placed && j < files->len; j++)
            if (has_word_for(block, ((const NamedFile *)files->pdata[j])->path))
                return g_strndup(start, strcspn(start, "\r\n"));
    }
    return NULL;
}

char *draft_calls_add(Message *draft, const GPtrArray *files, const char *failed_command,
                      gboolean may_remove)
{
    gsize open_at = 0;
    g_autoptr(GPtrArray) blocks = read_blocks(draft->text, &open_at);
    guint new_files = 0;

    if (draft->text[open_at]) /* The blocks before it may be only steps on the way. */
        return NULL;
    for (guint i = blocks->len; i-- > 0;)
        if (is_quotation(blocks->pdata[i], files))
            g_ptr_array_remove_index(blocks, i);
    for (guint i = 0; i < files->len; i++)
        new_files += !((const NamedFile *)files->pdata[i])->text;
    if (new_files > 1) /* Nothing sure says which block is which. */
        return NULL;
    for (guint i = 0; i < files->len; i++) {
        const NamedFile *file = files->pdata[i];

        if (!file->text)
            add_new_file(draft, blocks, files, file);
        else if (!new_files && !(failed_command && is_test(file->path)))
            add_edit(draft, blocks, files, file, may_remove);
    }
    if (failed_command && draft->calls->len)
        add_command(draft, failed_command);
    return new_files ? NULL : find_unplaced(blocks, files);
}
