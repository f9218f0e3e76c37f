#include "core/protocol/edits.h"

#include "core/base/text.h"
#include "core/protocol/tokens.h"

enum {
    /* Past these, two texts are not compared word by word. */
    MAX_SPAN_BYTES = 4096,
    MAX_COMPARISONS = 4096,
    SHOWN_CHARACTERS = 40,
    /* A shorter word that stays beside its replacement is no sign of a slip. */
    MIN_LEFT_OVER_BYTES = 3,
};

typedef struct {
    const ChangeFile *file;
    const ChangeHunk *hunk;
    GPtrArray *edits;
    GArray *old, *new; /* Token */
    TextSpan old_text, new_text;
} EditSearch;

/* Whether a part of the name begins or ends at `at`: at an underscore, or before the R of
 * "testRunner" and "HTTPRunner". */
static gboolean is_boundary(TextSpan name, const char *at)
{
    if (at == name.start || at == name.end || *at == '_' || at[-1] == '_')
        return TRUE;
    return g_ascii_isupper(*at) &&
           (!g_ascii_isupper(at[-1]) || (at + 1 < name.end && g_ascii_islower(at[1])));
}

/* The part of `name` that begins at `at`, and the one that ends there. */
static TextSpan part_from(TextSpan name, const char *at)
{
    TextSpan part = { at, at + 1 };

    while (!is_boundary(name, part.end))
        part.end++;
    return part;
}

static TextSpan part_until(TextSpan name, const char *at)
{
    TextSpan part = { at - 1, at };

    while (!is_boundary(name, part.start))
        part.start--;
    return part;
}

/* Narrows two names to the parts in which they differ. Each keeps one, so that a name that only
 * grows is still named: "runner → test_runner". */
static void narrow(TextSpan *old, TextSpan *new)
{
    const TextSpan old_name = *old, new_name = *new;

    for (;;) {
        TextSpan a = part_until(old_name, old->end), b = part_until(new_name, new->end);

        if (a.start == old->start || b.start == new->start || !span_equal(a, b))
            break;
        old->end = a.start;
        new->end = b.start;
    }
    for (;;) {
        TextSpan a = part_from(old_name, old->start), b = part_from(new_name, new->start);

        if (a.end >= old->end || b.end >= new->end || !span_equal(a, b))
            break;
        old->start = a.end;
        new->start = b.end;
    }
}

/* Into names, numbers and single signs. The last token is empty, and stands after the final gap. */
static void split(TextSpan text, GArray *tokens)
{
    g_array_set_size(tokens, 0);
    for (const char *at = text.start;;) {
        Token token = { .gap.start = at };

        while (at < text.end && g_ascii_isspace(*at))
            at++;
        token.gap.end = token.text.start = at;
        if (at < text.end && is_name_byte(*at++))
            while (at < text.end && is_name_byte(*at))
                at++;
        token.text.end = at;
        g_array_append_val(tokens, token);
        if (token.text.start == text.end)
            return;
    }
}

/* Where only names differ, each is compared with the one in its place. A search for the longest
 * common run could pair a new name with an old one that happens to be the same. */
static gboolean mark_in_step(Token *a, gsize a_count, Token *b, gsize b_count)
{
    if (a_count != b_count)
        return FALSE;
    for (gsize i = 0; i + 1 < a_count; i++)
        if (!span_equal(a[i].text, b[i].text) &&
            !(is_name_byte(*a[i].text.start) && is_name_byte(*b[i].text.start)))
            return FALSE;
    for (gsize i = 0; i < a_count; i++)
        a[i].common = b[i].common = span_equal(a[i].text, b[i].text);
    return TRUE;
}

static void mark_common(Token *a, gsize a_count, Token *b, gsize b_count)
{
    for (; a_count && b_count && span_equal(a[a_count - 1].text, b[b_count - 1].text);
         a_count--, b_count--)
        a[a_count - 1].common = b[b_count - 1].common = TRUE;
    for (; a_count && b_count && span_equal(a->text, b->text); a++, b++, a_count--, b_count--)
        a->common = b->common = TRUE;
    if (a_count * b_count > 1 && a_count * b_count <= MAX_COMPARISONS)
        tokens_mark_common(a, a_count, b, b_count);
}

static void edit_free(gpointer data)
{
    HunkEdit *edit = data;

    g_free(edit->key);
    g_free(edit->old_key);
    g_free(edit->text);
    g_free(edit->whole);
    g_free(edit->name);
    g_free(edit->name_key);
    g_free(edit->kept);
    g_free(edit);
}

static HunkEdit *add_take(EditSearch *search, char *key, char *text)
{
    HunkEdit *edit = g_new(HunkEdit, 1);

    *edit = (HunkEdit){ .key = key, .text = text };
    g_ptr_array_add(search->edits, edit);
    return edit;
}

/* An edit that has a name, and no words of the file. */
static HunkEdit *add_named(EditSearch *search, const char *text)
{
    return add_take(search, g_strconcat("\t", text, NULL), g_strdup(text));
}

/* An edit that is like no other hunk's. */
static void add_unique(EditSearch *search, const char *text)
{
    add_take(search, g_strdup_printf("\t%d %s", search->hunk->old_start, search->file->path),
             g_strdup(text));
}

static char *shown(TextSpan span)
{
    const char *at = span.start;

    while (at < span.end && g_ascii_isgraph(*at))
        at++;
    if (at == span.end && span_length(span) <= SHOWN_CHARACTERS)
        return g_strndup(span.start, span_length(span));
    g_autofree char *valid = g_utf8_make_valid(span.start, (gssize)span_length(span));
    char *end = valid;

    /* Line breaks and indentation would fill the label. */
    for (const char *from = valid; *from; from++)
        if (!g_ascii_isspace(*from) || !g_ascii_isspace(from[1]))
            *end++ = *from;
    *end = '\0';
    return text_headline(valid, SHOWN_CHARACTERS);
}

static gboolean is_name(TextSpan span)
{
    for (const char *at = span.start; at < span.end; at++)
        if (!is_name_byte(*at))
            return FALSE;
    return span.start < span.end && !g_ascii_isdigit(*span.start);
}

/* 0 for "runner", 1 for "Runner" and 2 for "RUNNER". */
static int letter_case(TextSpan name)
{
    for (const char *at = name.start; at < name.end; at++)
        if (g_ascii_islower(*at))
            return g_ascii_isupper(*name.start) ? 1 : 0;
    return 2;
}

/* "TestRunner" and "test_runner" give the same. */
static char *plain_name(TextSpan name)
{
    char *plain = g_malloc(span_length(name) + 1), *end = plain;

    for (const char *at = name.start; at < name.end; at++)
        if (*at != '_')
            *end++ = g_ascii_tolower(*at);
    *end = '\0';
    return plain;
}

/* The whole name, in `text`, of which `part` is a part. */
static TextSpan widen(TextSpan part, TextSpan text)
{
    while (part.start > text.start && is_name_byte(part.start[-1]))
        part.start--;
    while (part.end < text.end && is_name_byte(*part.end))
        part.end++;
    return part;
}

static void name_whole(const EditSearch *search, HunkEdit *edit, TextSpan old, TextSpan new)
{
    TextSpan old_name = widen(old, search->old_text);

    if (!span_length(old) || !span_length(new) || span_length(old_name) == span_length(old))
        return;
    g_autofree char *from = shown(old_name), *to = shown(widen(new, search->new_text));
    edit->whole = g_strconcat(from, " → ", to, NULL);
}

static void add_rename(EditSearch *search, TextSpan old, TextSpan new)
{
    /* "runners" to "drivers" is the same edit. */
    gsize plural = span_length(old) > 3 && span_length(new) > 3 && old.end[-1] == new.end[-1] &&
                   g_ascii_tolower(old.end[-1]) == 's';
    char *from = plain_name((TextSpan){ old.start, old.end - plural });
    g_autofree char *to = plain_name((TextSpan){ new.start, new.end - plural });
    g_autofree char *old_text = shown(old), *new_text = shown(new);
    HunkEdit *edit = add_take(search, g_strconcat(from, "\n", to, NULL),
                              g_strconcat(old_text, " → ", new_text, NULL));

    edit->old_key = from;
    edit->name = shown(widen(old, search->old_text));
    edit->name_key = plain_name(widen(old, search->old_text));
    name_whole(search, edit, old, new);
}

static gboolean is_rename(TextSpan old, TextSpan new)
{
    if (!is_name(old) || !is_name(new) || letter_case(old) != letter_case(new))
        return FALSE;
    g_autofree char *from = plain_name(old), *to = plain_name(new);
    return !g_str_equal(from, to);
}

static void add_replacement(EditSearch *search, TextSpan old, TextSpan new)
{
    /* A NUL would cut the key short. */
    if (memchr(old.start, 0, span_length(old)) || memchr(new.start, 0, span_length(new)))
        add_unique(search, "a NUL byte");
    if (is_rename(old, new)) {
        add_rename(search, old, new);
        return;
    }
    g_autofree char *old_text = shown(old), *new_text = shown(new);
    char *key = g_strdup_printf("%zu %.*s%.*s", span_length(old), (int)span_length(old), old.start,
                                (int)span_length(new), new.start);
    HunkEdit *edit = add_take(search, key,
                              !*old_text   ? g_strconcat("+ ", new_text, NULL)
                              : !*new_text ? g_strconcat("− ", old_text, NULL)
                                           : g_strconcat(old_text, " → ", new_text, NULL));

    if (is_name(old))
        edit->old_key = plain_name(old);
    name_whole(search, edit, old, new);
}

static void compare_gaps(EditSearch *search, const Token *old, const Token *new)
{
    if (span_equal(old->gap, new->gap))
        return;
    gboolean indents = span_length(old->text) && old->gap.start == search->old_text.start;
    add_named(search, indents ? "indentation" : "white space")->is_space = TRUE;
}

/* The part of `name` that is the word `plain`, in any letter case; else an empty span. */
static TextSpan find_part(TextSpan name, const char *plain)
{
    for (TextSpan part = { .end = name.start }; part.end < name.end;) {
        part = part_from(name, part.end);
        if (span_length(part) == strlen(plain) &&
            g_ascii_strncasecmp(part.start, plain, span_length(part)) == 0)
            return part;
    }
    return (TextSpan){ name.end, name.end };
}

/* A word that the line replaces once, and keeps elsewhere. */
static void add_left_overs(EditSearch *search, guint first_edit)
{
    for (guint e = first_edit, count = search->edits->len; e < count; e++) {
        const HunkEdit *edit = search->edits->pdata[e];

        for (guint i = 0;
             edit->name && strlen(edit->old_key) >= MIN_LEFT_OVER_BYTES && i < search->new->len;
             i++) {
            const Token *token = &g_array_index(search->new, Token, i);
            TextSpan kept = token->common ? find_part(token->text, edit->old_key) : (TextSpan){ 0 };

            if (kept.start != kept.end) {
                char *name = shown(token->text);
                HunkEdit *left = add_take(search, g_strconcat("\tkeeps ", name, NULL),
                                          g_strconcat("one ", name, " stays", NULL));

                left->kept = name;
            }
        }
    }
}

static TextSpan span_of_tokens(const Token *first, const Token *end)
{
    return (TextSpan){ first->text.start, first == end ? first->text.start : end[-1].text.end };
}

/* As many words as there were give way one by one. */
static void replace_words(EditSearch *search, const Token *a, const Token *a_end, const Token *b,
                          const Token *b_end)
{
    if (a_end - a != b_end - b) {
        add_replacement(search, span_of_tokens(a, a_end), span_of_tokens(b, b_end));
        return;
    }
    for (; a < a_end; a++, b++) {
        TextSpan old = a->text, new = b->text;

        if (a + 1 < a_end)
            compare_gaps(search, a + 1, b + 1);
        if (span_equal(old, new))
            continue;
        if (is_name(old) && is_name(new))
            narrow(&old, &new);
        add_replacement(search, old, new);
    }
}

static void compare(EditSearch *search, TextSpan old, TextSpan new)
{
    guint first_edit = search->edits->len;

    if (MAX(span_length(old), span_length(new)) > MAX_SPAN_BYTES) {
        add_unique(search, "a long passage");
        return;
    }
    search->old_text = old;
    search->new_text = new;
    split(old, search->old);
    split(new, search->new);
    Token *a = (Token *)search->old->data, *b = (Token *)search->new->data;
    /* Lines that only come or go are the same edit however they are indented. */
    gboolean is_one_sided = (search->old->len == 1) != (search->new->len == 1) &&
                            (!span_length(old) || !span_length(new));

    if (!mark_in_step(a, search->old->len, b, search->new->len))
        mark_common(a, search->old->len, b, search->new->len);
    for (gboolean more = TRUE; more; a++, b++) {
        const Token *a_first = a, *b_first = b;

        while (!a->common)
            a++;
        while (!b->common)
            b++;
        replace_words(search, a_first, a, b_first, b);
        /* Words that come or go bring one gap with them, before or after. */
        if ((a != a_first) == (b != b_first)) {
            compare_gaps(search, a_first, b_first);
            if (a != a_first)
                compare_gaps(search, a, b);
        } else if (!is_one_sided && !span_equal(a->gap, b->gap)) {
            compare_gaps(search, a_first, b_first);
        }
        more = span_length(a->text) > 0;
    }
    add_left_overs(search, first_edit);
}

/* Lines of one side follow each other in that side's content. */
static TextSpan span_of_lines(const ChangeLine *first, const ChangeLine *end)
{
    const char *none = "";

    return first == end ? (TextSpan){ none, none }
                        : (TextSpan){ first->text, end[-1].text + end[-1].length };
}

static void compare_lines(EditSearch *search)
{
    const ChangeLine *line = (gconstpointer)search->hunk->lines->data,
                     *end = line + search->hunk->lines->len;

    while (line < end) {
        while (line < end && line->origin == ' ')
            line++;
        const ChangeLine *removed = line;
        while (line < end && line->origin == '-')
            line++;
        const ChangeLine *added = line;
        while (line < end && line->origin == '+')
            line++;
        if (added - removed != line - added)
            compare(search, span_of_lines(removed, added), span_of_lines(added, line));
        else
            for (; added < line; removed++, added++)
                compare(search, span_of_lines(removed, removed + 1),
                        span_of_lines(added, added + 1));
    }
}

static int compare_edits(gconstpointer a, gconstpointer b)
{
    const HunkEdit *left = *(HunkEdit *const *)a, *right = *(HunkEdit *const *)b;
    int order = strcmp(left->key, right->key);

    order = order ? order : g_strcmp0(left->whole, right->whole);
    return order ? order : g_strcmp0(left->name, right->name);
}

GPtrArray *hunk_edits(const ChangeFile *file, const ChangeHunk *hunk)
{
    g_autoptr(GArray) old = g_array_sized_new(FALSE, FALSE, sizeof(Token), 64);
    g_autoptr(GArray) new = g_array_sized_new(FALSE, FALSE, sizeof(Token), 64);
    GPtrArray *edits = g_ptr_array_new_with_free_func(edit_free);
    EditSearch search = { .file = file, .hunk = hunk, .edits = edits, .old = old, .new = new };

    compare_lines(&search);
    if (file->status != FILE_MODIFIED)
        add_named(&search, file->status == FILE_ADDED     ? "a new file"
                           : file->status == FILE_DELETED ? "the file is deleted"
                                                          : "the file is renamed");
    if (file->old_mode && file->new_mode && file->old_mode != file->new_mode)
        add_named(&search, "the file's mode changes");
    if (hunk->reverts_user)
        add_named(&search, "it reverts your work");
    if (file->conflict)
        add_named(&search, "it conflicts with your edit");
    g_ptr_array_sort(edits, compare_edits);
    guint kept = 0;
    for (guint i = 0; i < edits->len; i++) {
        gpointer edit = edits->pdata[i];

        if (kept && compare_edits(&edits->pdata[kept - 1], &edit) == 0)
            continue;
        edits->pdata[i] = edits->pdata[kept];
        edits->pdata[kept++] = edit;
    }
    g_ptr_array_set_size(edits, (int)kept);
    return edits;
}
