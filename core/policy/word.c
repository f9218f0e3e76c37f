/* A spelling is a word's text with every quoted special character behind a backslash, and with
 * marks where something other than text stood. */
#include "core/policy/word.h"

#define MARK_UNKNOWN '\1'
#define MARK_EXPANDED '\2'
#define MARK_QUOTED '\3' /* Keeps an empty word. */
#define SPECIAL "\\*?[{}, \t\n"

#define MAX_DEPTH 16
#define MAX_VALUE_BYTES 4096 /* Past this a variable counts as unknown, so that x=$x$x ends. */
#define MAX_ALTERNATIVES 256

typedef struct {
    GString *out;
    const char *text;
    GHashTable *variables;
} Speller;

void word_free(gpointer data)
{
    Word *word = data;

    if (!word)
        return;
    g_free(word->text);
    g_free(word->glob);
    g_free(word);
}

Word *word_copy(const Word *word)
{
    if (!word)
        return NULL;
    Word *copy = g_new(Word, 1);
    *copy = (Word){ g_strdup(word->text), g_strdup(word->glob), word->plain };
    return copy;
}

Word *word_new_unknown(const char *text)
{
    return word_copy(&(Word){ .text = (char *)text });
}

GPtrArray *words_new(void)
{
    return g_ptr_array_new_with_free_func(word_free);
}

void words_extend(GPtrArray *words, const GPtrArray *more, guint first)
{
    for (guint i = first; i < more->len; i++)
        g_ptr_array_add(words, word_copy(more->pdata[i]));
}

const char *words_text(const GPtrArray *words, guint index)
{
    return index < words->len ? ((const Word *)words->pdata[index])->text : "";
}

char *words_join(const GPtrArray *words, guint first)
{
    GString *out = g_string_new(NULL);

    for (guint i = first; i < words->len; i++)
        g_string_append_printf(out, "%s%s", i > first ? " " : "", words_text(words, i));
    return g_string_free(out, FALSE);
}

static void append_escaped(GString *out, const char *text, gsize length, const char *special)
{
    for (gsize i = 0; i < length && text[i]; i++) {
        if (strchr(special, text[i]))
            g_string_append_c(out, '\\');
        g_string_append_c(out, text[i]);
    }
}

static void spell_text(const Speller *speller, guint start, guint end, gboolean quoted)
{
    for (const char *at = speller->text + start; at < speller->text + end; at++) {
        gboolean escaped =
            at[0] == '\\' && at + 1 < speller->text + end && (!quoted || strchr("$`\"\\\n", at[1]));

        at += escaped;
        if (!escaped || *at != '\n')
            append_escaped(speller->out, at, 1, quoted || escaped ? SPECIAL : "\\");
    }
}

/* g_strcompress() knows every escape of $'...' that names a command, but \x. */
static void spell_ansi(const Speller *speller, const char *source, gsize length)
{
    g_autoptr(GString) octal = g_string_new(NULL);

    for (gsize i = 0; i < length; i++) {
        if (source[i] != '\\') {
            g_string_append_c(octal, source[i]);
        } else if (i + 3 < length && source[i + 1] == 'x' && g_ascii_isxdigit(source[i + 2]) &&
                   g_ascii_isxdigit(source[i + 3])) {
            g_string_append_printf(octal, "\\%03o",
                                   g_ascii_xdigit_value(source[i + 2]) * 16 +
                                       g_ascii_xdigit_value(source[i + 3]));
            i += 3;
        } else if (i + 1 < length) {
            g_string_append_len(octal, source + i++, 2);
        }
    }
    g_autofree char *text = g_strcompress(octal->str);
    append_escaped(speller->out, text, strlen(text), SPECIAL);
}

static gboolean is_all_arguments(const char *source)
{
    return g_str_equal(source, "$@") || g_str_equal(source, "${@}");
}

/* The value of $NAME, ${NAME}, ${NAME:?}, $@, $(pwd) or $(dirname "$0"); NULL for all else. */
static const char *value_of(const Speller *speller, const char *source)
{
    if (g_str_equal(source, "$(pwd)") || g_str_equal(source, "`pwd`"))
        return g_hash_table_lookup(speller->variables, "PWD");
    if (g_str_has_prefix(source, "$(") && strstr(source, "dirname") && !strstr(source, "..") &&
        (strstr(source, "$0") || strstr(source, "BASH_SOURCE")))
        return g_hash_table_lookup(speller->variables, WORD_SCRIPT_FOLDER);
    const char *start = source + strspn(source, "${");
    gsize length =
        is_all_arguments(source) ? 1 : strspn(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    const char *rest = start + length;
    g_autofree char *name = g_strndup(start, length);
    const char *value = g_hash_table_lookup(speller->variables, name);

    if (*rest && !g_str_equal(rest, "}") && !g_str_has_prefix(rest, ":?") &&
        !(g_str_has_prefix(rest, ":-") && value && (*value || rest[2] == '}')))
        return NULL;
    return value && strlen(value) <= MAX_VALUE_BYTES ? value : NULL;
}

/* In a script file, ${NAME:-text} is taken for its default where NAME has no known value. */
static char *default_of(const Speller *speller, const char *source)
{
    const char *mark = g_str_has_prefix(source, "${") && g_str_has_suffix(source, "}")
                           ? strstr(source, ":-")
                           : NULL;

    if (!mark || strpbrk(source + 2, "$`\"'\\") || !g_hash_table_contains(speller->variables, "@"))
        return NULL;
    return g_strndup(mark + 2, strlen(mark + 2) - 1);
}

static void spell_expansion(const Speller *speller, const char *source, gboolean quoted)
{
    const char *known = value_of(speller, source);
    g_autofree char *value = known ? g_strdup(known) : default_of(speller, source);

    g_string_append_c(speller->out, value ? MARK_EXPANDED : MARK_UNKNOWN);
    if (!value) {
        append_escaped(speller->out, source, strlen(source), SPECIAL);
    } else if (is_all_arguments(source)) {
        g_string_append(speller->out, value);
    } else if (quoted) {
        /* The wildcards of a loop's list stay live: the variable stands for what they match. */
        for (const char *at = value; *at; at++) {
            gboolean escaped = at[0] == '\\' && at[1];
            at += escaped;
            append_escaped(speller->out, at, 1, escaped ? SPECIAL : "\\{}, \t\n");
        }
    } else {
        g_autofree char *text = glob_unescape(value);
        append_escaped(speller->out, text, strlen(text), "\\{},");
    }
}

static void spell(const Speller *speller, TSNode node, gboolean quoted, guint depth);

/* What lies between a node's named children is text. */
static void spell_parts(const Speller *speller, TSNode node, gboolean quoted, guint depth)
{
    guint quote = node_is(node, "string");
    guint done = ts_node_start_byte(node) + quote, end = ts_node_end_byte(node);
    g_auto(TSTreeCursor) cursor = ts_tree_cursor_new(node);

    for (gboolean more = ts_tree_cursor_goto_first_child(&cursor); more;
         more = ts_tree_cursor_goto_next_sibling(&cursor)) {
        TSNode part = ts_tree_cursor_current_node(&cursor);

        if (!ts_node_is_named(part))
            continue;
        spell_text(speller, done, ts_node_start_byte(part), quoted || quote);
        spell(speller, part, quoted || quote, depth + 1);
        done = ts_node_end_byte(part);
    }
    spell_text(speller, done, end - MIN(quote, end), quoted || quote);
}

static void spell(const Speller *speller, TSNode node, gboolean quoted, guint depth)
{
    const char *type = ts_node_type(node), *source = speller->text + ts_node_start_byte(node);
    gsize length = ts_node_end_byte(node) - ts_node_start_byte(node);

    if (g_str_has_suffix(type, "string"))
        g_string_append_c(speller->out, MARK_QUOTED);
    if (g_str_equal(type, "raw_string") && length >= 2) {
        append_escaped(speller->out, source + 1, length - 2, SPECIAL);
    } else if (g_str_equal(type, "ansi_c_string") && length >= 3) {
        spell_ansi(speller, source + 2, length - 3);
    } else if (g_str_has_suffix(type, "expansion") || g_str_has_suffix(type, "substitution") ||
               g_str_equal(type, "brace_expression") || g_str_equal(type, "array") ||
               depth > MAX_DEPTH) {
        /* In a string, the grammar counts the blanks before an expansion as part of it. */
        gsize blanks = MIN(strspn(source, " \t\n"), length);
        g_autofree char *expansion = g_strndup(source + blanks, length - blanks);

        append_escaped(speller->out, source, blanks, SPECIAL);
        spell_expansion(speller, expansion, quoted);
    } else {
        spell_parts(speller, node, quoted, depth);
    }
}

char *words_spell_all(const GPtrArray *words)
{
    GString *out = g_string_new(NULL);

    for (guint i = 0; i < words->len; i++) {
        const Word *word = words->pdata[i];

        g_string_append(out, i ? " " : "");
        g_string_append_c(out, word->glob ? MARK_QUOTED : MARK_UNKNOWN);
        append_escaped(out, word->text, strlen(word->text), SPECIAL);
    }
    return g_string_free(out, FALSE);
}

void word_spell(GString *spelling, TSNode node, const char *text, GHashTable *variables)
{
    Speller speller = { spelling, text, variables };
    gboolean is_first = spelling->len == 0;

    spell(&speller, node, FALSE, 0);
    if (is_first && text[ts_node_start_byte(node)] == '~' && spelling->len &&
        strchr("/", spelling->str[1])) {
        g_autofree char *rest = g_strdup(spelling->str + 1);

        g_string_truncate(spelling, 0);
        spell_expansion(&speller, "$HOME", TRUE);
        g_string_append(spelling, rest);
    }
}

Word *word_from_spelling(const char *spelling)
{
    g_autoptr(GString) glob = g_string_new(NULL);
    gboolean known = !strchr(spelling, MARK_UNKNOWN);
    Word *word = g_new(Word, 1);

    for (const char *at = spelling; *at; at++) {
        gboolean escaped = at[0] == '\\' && at[1];

        at += escaped;
        if (*at != MARK_UNKNOWN && *at != MARK_EXPANDED && *at != MARK_QUOTED)
            append_escaped(glob, at, 1, escaped ? "\\*?[" : "\\");
    }
    *word = (Word){
        .text = glob_unescape(glob->str),
        .glob = known ? g_strdup(glob->str) : NULL,
        .plain = known && !strchr(spelling, MARK_EXPANDED),
    };
    return word;
}

/* The first of `wanted` from `at` on that is not escaped; or the end. */
static const char *find_bare(const char *at, const char *wanted)
{
    while (*at && !strchr(wanted, *at))
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at;
}

/* Expands the first {a,b} that holds no other. `room` counts the expansions that may yet be made.
 */
static void add_alternatives(GPtrArray *words, const char *field, guint *room)
{
    const char *open = find_bare(field, "{"), *close = open;

    for (; *open; open = find_bare(close, "{")) {
        close = find_bare(open + 1, "{}");
        if (*close == '}' && find_bare(open, ",}") < close)
            break;
    }
    if (!*open) {
        g_ptr_array_add(words, word_from_spelling(field));
        return;
    }
    for (const char *from = open, *to; from < close; from = to) {
        if (*room == 0 || strlen(field) > MAX_VALUE_BYTES) {
            g_ptr_array_add(words, word_new_unknown("{…}"));
            return;
        }
        --*room;
        to = find_bare(from + 1, ",}");
        g_autofree char *choice = g_strdup_printf("%.*s%.*s%s", (int)(open - field), field,
                                                  (int)(to - from - 1), from + 1, close + 1);
        add_alternatives(words, choice, room);
    }
}

void words_add_spelled(GPtrArray *words, const char *spelling)
{
    static const char nothing[] = { MARK_EXPANDED, '\0' };
    guint first = words->len, room = MAX_ALTERNATIVES;

    for (const char *at = spelling, *end; *at; at = end + (*end != '\0')) {
        end = find_bare(at, " \t\n");
        g_autofree char *field = g_strndup(at, end - at);
        if (field[strspn(field, nothing)])
            add_alternatives(words, field, &room);
    }
    for (guint i = first; i < words->len && strchr(spelling, MARK_EXPANDED); i++)
        ((Word *)words->pdata[i])->plain = FALSE;
}
