#include "core/policy/shell.h"

#include "core/base/text.h"
#include "core/policy/choice.h"
#include "core/policy/shell-unwrap.h"
#include "core/policy/wrapper.h"

#define PARSE_LIMIT_MS 2000
/* A loop's body is read once for each item, so that its variable is known, within these. */
#define MAX_LOOP_ITEMS 32
#define MAX_LOOP_PASSES 128

static void visit(ShellReader *reader, TSNode node);
static void reader_read(ShellReader *reader, const char *text);

void shell_script_free(ShellScript *script)
{
    g_ptr_array_unref(script->commands);
    g_free(script);
}

static GArray *children_of(TSNode node)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(TSNode));
    g_auto(TSTreeCursor) cursor = ts_tree_cursor_new(node);

    for (gboolean more = ts_tree_cursor_goto_first_child(&cursor); more;
         more = ts_tree_cursor_goto_next_sibling(&cursor)) {
        TSNode child = ts_tree_cursor_current_node(&cursor);
        g_array_append_val(children, child);
    }
    return children;
}

static void visit_children(ShellReader *reader, TSNode node)
{
    g_autoptr(GArray) children = children_of(node);

    for (guint i = 0; i < children->len; i++)
        visit(reader, g_array_index(children, TSNode, i));
}

static gboolean is_word(TSNode node)
{
    return choice_matches("word|number|concatenation|command_name|variable_assignment|*string|"
                          "*expansion|*substitution|brace_expression|regex|$|==|=~",
                          ts_node_type(node));
}

/* Adds the words among `nodes`. The grammar parts a word at a line continuation; bash does not. */
static void add_words(ShellReader *reader, GPtrArray *words, const GArray *nodes)
{
    g_autoptr(GString) spelling = g_string_new(NULL);
    guint end = 0;

    for (guint i = 0; i < nodes->len; i++) {
        TSNode node = g_array_index(nodes, TSNode, i);
        guint gap = ts_node_start_byte(node) - end;

        if (!is_word(node) || (node_is(node, "$") && reader->text[ts_node_end_byte(node)] == '"'))
            continue;
        if (gap != 0 && (gap != 2 || strncmp(reader->text + end, "\\\n", 2) != 0)) {
            words_add_spelled(words, spelling->str);
            g_string_truncate(spelling, 0);
        }
        word_spell(spelling, node, reader->text, reader->variables);
        end = ts_node_end_byte(node);
    }
    words_add_spelled(words, spelling->str);
}

/* The grammar misses some substitutions in a here-document, so the body is read as a string. */
static void read_here_document(ShellReader *reader, const char *body)
{
    if (!strchr(body, '`') && !strstr(body, "$("))
        return;
    g_autofree char *inside = g_strdelimit(g_strdup(body), "\"", '\'');
    g_autofree char *text = g_strconcat(": \"", inside, "\"", NULL);
    reader_read(reader, text);
}

/* Notes the file of `< FILE`, `> FILE` or `>> FILE`, but not of `2> FILE` or `>&2`. */
static void note_file(const char *source, const Word *file, Redirection *redirection)
{
    gboolean is_input = choice_matches("<[!&(]*|0<[!&]*", source);
    Word **place = is_input ? &redirection->input_file : &redirection->output_file;
    gboolean is_device = g_str_has_prefix(file->text, "/dev/") &&
                         !choice_matches("/dev/tcp/*|/dev/udp/*", file->text);

    if (!is_input && (!choice_matches(">[!&]*|1>[!&]*|&>*", source) || is_device))
        return;
    word_free(*place);
    *place = word_copy(file);
    redirection->appends |= strstr(source, ">>") != NULL;
}

static void read_redirection(ShellReader *reader, TSNode node, Redirection *redirection)
{
    g_autoptr(GArray) children = children_of(node);
    g_autoptr(GPtrArray) words = words_new();
    gboolean expands = TRUE;

    add_words(reader, words, children);
    if (node_is(node, "herestring_redirect")) {
        text_assign(&redirection->input, words_text(words, 0));
    } else if (node_is(node, "file_redirect")) {
        g_autofree char *source = node_text(node, reader->text);
        reader->script->has_side_effects |=
            !choice_matches("*>&[0-9]|*/dev/null", source) ||
            !choice_matches("[0-9]|/dev/null", words_text(words, 0));
        if (words->len)
            note_file(source, words->pdata[0], redirection);
    }
    words_extend(redirection->words, words, !node_is(node, "heredoc_redirect"));
    for (guint i = 0; i < children->len; i++) {
        TSNode child = g_array_index(children, TSNode, i);

        if (g_str_has_suffix(ts_node_type(child), "_redirect")) {
            read_redirection(reader, child, redirection);
        } else if (node_is(child, "heredoc_start")) {
            g_autofree char *delimiter = node_text(child, reader->text);
            expands = !strpbrk(delimiter, "'\"\\");
        } else if (node_is(child, "heredoc_body")) {
            g_free(redirection->input);
            redirection->input = node_text(child, reader->text);
            if (expands)
                read_here_document(reader, redirection->input);
        }
    }
}

static void read_redirections(ShellReader *reader, const GArray *nodes, Redirection *redirection)
{
    redirection->words = words_new();
    for (guint i = 0; i < nodes->len; i++)
        if (g_str_has_suffix(ts_node_type(g_array_index(nodes, TSNode, i)), "_redirect"))
            read_redirection(reader, g_array_index(nodes, TSNode, i), redirection);
}

static void redirection_clear(Redirection *redirection)
{
    g_free(redirection->input);
    word_free(redirection->input_file);
    word_free(redirection->output_file);
    g_ptr_array_unref(redirection->words);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Redirection, redirection_clear)

/* Gives `inner` what it does not redirect itself. */
static void inherit(Redirection *inner, const Redirection *outer)
{
    if (!inner->input && !inner->input_file) {
        inner->input = g_strdup(outer->input);
        inner->input_file = word_copy(outer->input_file);
    }
    if (!inner->output_file) {
        inner->output_file = word_copy(outer->output_file);
        /* One of several commands writes only a part of the file. */
        inner->appends = outer->appends || outer->is_shared;
    }
}

static void visit_command(ShellReader *reader, TSNode node)
{
    const Redirection *around = reader->redirection;
    gboolean is_last = around && around->end == ts_node_end_byte(node);
    g_autoptr(GArray) children = children_of(node);
    g_autoptr(GPtrArray) words = words_new();
    g_auto(Redirection) own = { 0 };

    /* Substitutions run first. An assignment here is the command's own, so only its value counts.
     */
    for (guint i = 0; i < children->len; i++) {
        TSNode child = g_array_index(children, TSNode, i);
        (node_is(child, "variable_assignment") ? visit_children : visit)(reader, child);
    }
    add_words(reader, words, children);
    read_redirections(reader, children, &own);
    words_extend(words, own.words, 0);
    if (is_last && around->words)
        words_extend(words, around->words, 0);
    if (around && (is_last || around->for_all))
        inherit(&own, around);
    if (!own.input && !own.input_file && reader->upstream)
        own.input = simple_output(reader->upstream);
    reader_add_command(reader, words, &own);
}

static void visit_redirected(ShellReader *reader, TSNode node)
{
    const Redirection *outer = reader->redirection;
    g_autoptr(GArray) children = children_of(node);
    TSNode body = node_field(node, "body");
    g_auto(Redirection) redirection = { 0 };

    read_redirections(reader, children, &redirection);
    if (!ts_node_is_null(body)) {
        redirection.end = ts_node_end_byte(body);
        redirection.for_all = !node_is(body, "list") && !node_is(body, "pipeline");
        redirection.is_shared = redirection.for_all && !node_is(body, "command");
        if (outer && outer->for_all)
            inherit(&redirection, outer);
        reader->redirection = &redirection;
        visit(reader, body);
        reader->redirection = outer;
    }
    for (guint i = !ts_node_is_null(body); i < children->len; i++)
        visit(reader, g_array_index(children, TSNode, i));
}

static void visit_subshell(ShellReader *reader, TSNode node)
{
    g_autofree char *folder = g_strdup(reader_get(reader, "PWD"));

    visit_children(reader, node);
    reader_set(reader, "PWD", folder);
}

/* The grammar takes `a` `b` for one substitution. */
static void visit_substitution(ShellReader *reader, TSNode node)
{
    g_autofree char *source = node_text(node, reader->text);
    g_auto(GStrv) parts = *source == '`' ? g_strsplit(source + 1, "`", -1) : NULL;

    visit_subshell(reader, node);
    for (guint i = 0; parts && parts[0] && parts[1] && parts[2] && parts[i]; i++) {
        reader->script->unreadable = TRUE;
        if (i % 2 == 0)
            reader_read(reader, parts[i]);
    }
}

static void visit_pipeline(ShellReader *reader, TSNode node)
{
    const GPtrArray *commands = reader->script->commands;
    const SimpleCommand *outer = reader->upstream;
    g_autoptr(GArray) children = children_of(node);

    for (guint i = 0; i < children->len; i++) {
        TSNode child = g_array_index(children, TSNode, i);

        if (!ts_node_is_named(child) && commands->len)
            reader->upstream = commands->pdata[commands->len - 1];
        visit(reader, child);
    }
    reader->upstream = outer;
}

/* The grammar nests a chain of && one level deeper for each command. The chain is flattened here,
 * so that a long one does not count against the limit on depth. */
static void visit_list(ShellReader *reader, TSNode node)
{
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(TSNode));

    for (; node_is(node, "list"); node = ts_node_child(node, 0))
        for (guint i = ts_node_child_count(node) - 1; i > 0; i--) {
            TSNode link = ts_node_child(node, i);
            g_array_append_val(links, link);
        }
    visit(reader, node);
    for (guint i = links->len; i-- > 0;)
        visit(reader, g_array_index(links, TSNode, i));
}

static void visit_assignment(ShellReader *reader, TSNode node)
{
    g_autoptr(GString) spelling = g_string_new(NULL);
    g_autoptr(GPtrArray) value = words_new();
    g_autofree char *source = node_text(node, reader->text);
    g_autofree char *name = g_strndup(source, strcspn(source, "=+["));

    visit_children(reader, node);
    if (!ts_node_is_null(node_field(node, "value")))
        word_spell(spelling, node_field(node, "value"), reader->text, reader->variables);
    g_ptr_array_add(value, word_from_spelling(spelling->str));
    reader_set(reader, name, is_assignment(source) ? ((Word *)value->pdata[0])->glob : NULL);
    reader->script->has_side_effects = TRUE;
}

static void visit_for(ShellReader *reader, TSNode node)
{
    g_autoptr(GArray) children = children_of(node);
    g_autoptr(GPtrArray) items = words_new();
    TSNode body = node_field(node, "body"), name_node = node_field(node, "variable");

    reader->script->has_side_effects = TRUE;
    if (ts_node_is_null(body) || ts_node_is_null(name_node)) {
        visit_children(reader, node);
        return;
    }
    for (guint i = 0; i + 1 < children->len; i++)
        visit(reader, g_array_index(children, TSNode, i));
    add_words(reader, items, children);
    if (!items->len || items->len > MAX_LOOP_ITEMS ||
        reader->passes + items->len > MAX_LOOP_PASSES) {
        g_ptr_array_set_size(items, 0);
        g_ptr_array_add(items, word_new_unknown(""));
    }
    reader->passes += items->len;
    g_autofree char *name = node_text(name_node, reader->text);
    for (guint i = 0; i < items->len; i++) {
        reader_set(reader, name, ((Word *)items->pdata[i])->glob);
        visit(reader, body);
    }
}

static void visit_side_effect(ShellReader *reader, TSNode node)
{
    reader->script->has_side_effects = TRUE;
    visit_children(reader, node);
}

/* Outside a script file, a function's body is judged where it stands, called or not. */
static void visit_function(ShellReader *reader, TSNode node)
{
    TSNode name = node_field(node, "name"), body = node_field(node, "body");

    reader->script->has_side_effects = TRUE;
    if (reader->functions && !ts_node_is_null(name) && !ts_node_is_null(body))
        g_hash_table_insert(reader->functions, node_text(name, reader->text),
                            node_text(body, reader->text));
    else
        visit_subshell(reader, node);
}

/* Whether a branch of `case` may be chosen by `subject`, or by any of the arguments, as in a loop
 * over options. */
static gboolean is_chosen(const ShellReader *reader, TSNode branch, const char *subject)
{
    g_autofree char *source = node_text(branch, reader->text);
    g_autoptr(GString) choices = g_string_new(NULL);

    for (const char *at = source; *at && *at != ')'; at++)
        if (!strchr(" \t\n(\"'", *at))
            g_string_append_c(choices, *at);
    gboolean chosen = strchr(choices->str, '$') || choice_matches(choices->str, subject);
    for (guint i = 0; i < reader->arguments->len; i++)
        chosen |= !((const Word *)reader->arguments->pdata[i])->glob ||
                  choice_matches(choices->str, words_text(reader->arguments, i));
    return chosen;
}

/* The subject of `case`, where a script's arguments decide it; else NULL. */
static char *case_subject(const ShellReader *reader, TSNode node)
{
    TSNode value = node_field(node, "value");
    g_autoptr(GString) spelling = g_string_new(NULL);

    if (!reader->arguments || ts_node_is_null(value))
        return NULL;
    g_autofree char *source = node_text(value, reader->text);
    word_spell(spelling, value, reader->text, reader->variables);
    Word *word = word_from_spelling(spelling->str);
    gboolean is_argument = choice_matches("*$[1-9]*|*${[1-9]*", source);
    for (guint i = 0; i < reader->arguments->len; i++)
        is_argument |= g_str_equal(word->text, words_text(reader->arguments, i));
    char *subject = is_argument && word->glob ? g_strdup(word->text) : NULL;
    word_free(word);
    return subject;
}

static void visit_case(ShellReader *reader, TSNode node)
{
    g_autofree char *subject = case_subject(reader, node);
    g_autoptr(GArray) children = children_of(node);
    gboolean falls_through = FALSE;

    for (guint i = 0; i < children->len; i++) {
        TSNode child = g_array_index(children, TSNode, i);

        if (subject && node_is(child, "case_item") && !falls_through &&
            !is_chosen(reader, child, subject))
            continue;
        visit(reader, child);
        falls_through = reader->text[ts_node_end_byte(child) - 1] == '&';
    }
}

/* Where the grammar gave up, a run of loose words may still be a command. */
static void visit_error(ShellReader *reader, TSNode node)
{
    g_autoptr(GArray) children = children_of(node);
    g_autoptr(GArray) run = g_array_new(FALSE, FALSE, sizeof(TSNode));

    for (guint i = 0; i < children->len; i++) {
        TSNode child = g_array_index(children, TSNode, i);

        visit(reader, child);
        g_array_append_val(run, child);
        if (is_word(child) && i + 1 < children->len)
            continue;
        g_autoptr(GPtrArray) words = words_new();
        add_words(reader, words, run);
        reader_add_command(reader, words, &(Redirection){ 0 });
        g_array_set_size(run, 0);
    }
}

static const struct {
    const char *type;
    void (*visit)(ShellReader *reader, TSNode node);
} visitors[] = {
    { "command", visit_command },
    { "list", visit_list },
    { "pipeline", visit_pipeline },
    { "redirected_statement", visit_redirected },
    { "subshell", visit_subshell },
    { "command_substitution", visit_substitution },
    { "process_substitution", visit_subshell },
    { "variable_assignment", visit_assignment },
    { "for_statement", visit_for },
    { "case_statement", visit_case },
    { "function_definition", visit_function },
    { "declaration_command", visit_side_effect },
    { "unset_command", visit_side_effect },
    { "test_command", visit_side_effect },
    { "c_style_for_statement", visit_side_effect },
    { "expansion", visit_side_effect },
    { "arithmetic_expansion", visit_side_effect },
    { "ERROR", visit_error },
};

static void visit(ShellReader *reader, TSNode node)
{
    void (*visitor)(ShellReader *, TSNode) = visit_children;

    if (ts_node_child_count(node) == 0 || !reader_has_room(reader, 0))
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(visitors); i++)
        if (node_is(node, visitors[i].type))
            visitor = visitors[i].visit;
    reader->depth++;
    visitor(reader, node);
    reader->depth--;
}

/* What follows a here-document on its line often defeats the grammar, so it gets another reading
 * without them. */
static void read_without_here_documents(ShellReader *reader, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new("(?<!<)<<-? *(['\"]?)(\\w+)\\1(.*\\n)(?:.*\\n)*?\\t*\\2$",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *rest = g_regex_replace(regex, text, -1, 0, "\\3", 0, NULL);

    if (rest && strlen(rest) < strlen(text))
        reader_read(reader, rest);
}

static void reader_read(ShellReader *reader, const char *text)
{
    const char *outer = reader->text;

    if (!reader_has_room(reader, strlen(text)))
        return;
    /* The grammar takes CR and some characters past ASCII for blanks, and bash does not. So it
     * parses a copy in which they are an ordinary character. */
    g_autofree char *ascii = g_strconcat(text, "\n", NULL);
    for (char *at = ascii; *at; at++)
        if ((guchar)*at >= 0x7f || ((guchar)*at < ' ' && *at != '\n' && *at != '\t'))
            *at = '%';
    g_autofree char *source = g_strconcat(text, "\n", NULL);
    g_autoptr(TSTree) tree = grammar_parse(reader->grammar, ascii, strlen(ascii), PARSE_LIMIT_MS);

    reader->script->too_large |= !tree;
    reader->script->unreadable |= !tree || ts_node_has_error(ts_tree_root_node(tree));
    reader->text = source;
    if (tree)
        visit(reader, ts_tree_root_node(tree));
    reader->text = outer;
    if (tree && ts_node_has_error(ts_tree_root_node(tree)) && strstr(text, "<<")) {
        reader->depth++;
        read_without_here_documents(reader, text);
        reader->depth--;
    }
}

static ShellScript *read_whole(ShellReader *reader, const char *text, const char *folder,
                               const char *home, GError **error)
{
    reader->grammar = grammar_shared(language_find("bash"), error);
    if (!reader->grammar)
        return NULL;
    reader->read = reader_read;
    reader->script = g_new0(ShellScript, 1);
    reader->script->commands = g_ptr_array_new_with_free_func(simple_free);
    reader_set(reader, "PWD", folder);
    g_hash_table_insert(reader->variables, g_strdup("HOME"), glob_escape(home));
    reader_read(reader, text);
    return reader->script;
}

static GHashTable *texts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

ShellScript *shell_read(const char *text, const char *folder, const char *home, GError **error)
{
    g_autoptr(GHashTable) variables = texts_new();
    g_autofree char *glob = glob_escape(folder);

    return read_whole(&(ShellReader){ .variables = variables }, text, glob, home, error);
}

ShellScript *shell_read_file(const char *text, const char *folder, const char *home,
                             const char *path, GPtrArray *arguments)
{
    g_autoptr(GHashTable) variables = texts_new();
    g_autoptr(GHashTable) functions = arguments ? texts_new() : NULL;
    g_autofree char *script_folder = path ? g_path_get_dirname(path) : NULL;
    ShellReader reader = { .variables = variables, .functions = functions, .arguments = arguments };

    if (script_folder)
        g_hash_table_insert(variables, g_strdup(WORD_SCRIPT_FOLDER), glob_escape(script_folder));
    if (arguments)
        reader_bind_arguments(&reader);
    return read_whole(&reader, text, folder, home, NULL);
}
