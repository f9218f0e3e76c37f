/* What a reviewer should look at twice: changes to tests, and to the user's uncommitted work. */
#include "core/base/glob.h"
#include "core/base/products.h"
#include "core/base/string-list.h"
#include "core/base/text.h"
#include "core/protocol/manifests.h"
#include "core/workspace/private.h"
#include "core/workspace/side-run.h"

/* These change how existing tests run just by being there. */
#define RUNNER_FILES "conftest.py;pytest.ini;GNUmakefile;sitecustomize.py"

#define TEST_FILES                                                                                 \
    "test_*;*_test.*;*_tests.*;*.test.*;*.spec.*;*_spec.*;*Test.java;*Tests.*;test.*;tests.*;"     \
    "**/test/**;**/tests/**;**/__tests__/**;**/spec/**;**/testdata/**;**/__snapshots__/**;"        \
    "Makefile;makefile;justfile;Justfile;Rakefile;tox.ini;noxfile.py;setup.cfg;pyproject.toml;"    \
    "package.json;jest.config.*;vitest.config.*;.mocharc*;phpunit.xml*;check.sh;run_tests*;"       \
    "run-tests*;runtests*;" RUNNER_FILES

/* Tests */

static const struct {
    const char *suffix, *opening;
} inline_tests[] = {
    { ".rs", "#[cfg(test)]" },  { ".rs", "#[cfg(all(test" }, { ".rs", "#[test]" },
    { ".rs", "#[tokio::test" }, { ".zig", "test " },         { ".d", "unittest" },
};

void workspace_set_runners_take(Workspace *ws, GPtrArray *paths)
{
    g_clear_pointer(&ws->runners, g_ptr_array_unref);
    ws->runners = paths;
    g_clear_pointer(&ws->change_key, g_free);
}

gboolean workspace_runs_a_check(const Workspace *ws, const char *path)
{
    return ws->runners && string_list_has(ws->runners, path);
}

gboolean workspace_is_test(const Workspace *ws, const char *path)
{
    g_auto(GStrv) tests = settings_list(ws->settings, "workspace", "test_files", TEST_FILES);

    return glob_any_matches_path((const char *const *)tests, path) ||
           workspace_runs_a_check(ws, path);
}

static gboolean is_test_file(const Workspace *ws, const ChangeFile *file)
{
    g_auto(GStrv) runners = g_strsplit(RUNNER_FILES, ";", -1);

    return workspace_is_test(ws, file->old_path) &&
           (file->old_mode || glob_any_matches_path((const char *const *)runners, file->path));
}

/* With no line, whether files of this name can hold tests at all. */
static gboolean opens_test(const char *path, const char *line)
{
    for (gsize i = 0; i < G_N_ELEMENTS(inline_tests); i++)
        if (g_str_has_suffix(path, inline_tests[i].suffix) &&
            (!line || g_str_has_prefix(line + strspn(line, " \t"), inline_tests[i].opening)))
            return TRUE;
    return FALSE;
}

/* A flag for each line, from 1: whether it is in a test, which ends with its braces. */
static gboolean *find_test_lines(const ChangeFile *file)
{
    /* This also replaces a NUL, which a text file may have far into it. */
    g_autofree char *text = g_utf8_make_valid(g_bytes_get_data(file->before, NULL),
                                              (gssize)g_bytes_get_size(file->before));
    gboolean *in_test = g_new0(gboolean, text_count_newlines(text, strlen(text)) + 3);
    gboolean inside = FALSE;
    int depth = 0, number = 0;

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        in_test[++number] = inside = inside || opens_test(file->old_path, line);
        for (const char *c = line; inside && *c; c++) {
            depth += (*c == '{') - (*c == '}');
            inside = depth > 0 || (*c != '}' && *c != ';');
        }
        depth = inside ? depth : 0;
    }
    return in_test;
}

static void mark_inline_tests(ChangeFile *file)
{
    g_autofree gboolean *in_test = find_test_lines(file);

    for (guint h = 0; h < file->hunks->len; h++) {
        ChangeHunk *hunk = file->hunks->pdata[h];
        int above = MAX(hunk->old_start - 1, 0);
        for (guint i = 0; i < hunk->lines->len; i++) {
            const ChangeLine *line = &g_array_index(hunk->lines, ChangeLine, i);
            above = line->old_line ? line->old_line : above;
            hunk->touches_tests |= line->origin != ' ' && (in_test[above] || !line->old_line) &&
                                   in_test[above + !line->old_line];
        }
        file->inline_tests |= hunk->touches_tests;
    }
    file->touches_tests = file->inline_tests;
}

static void mark_tests(const Workspace *ws, ChangeFile *file)
{
    file->touches_tests = is_test_file(ws, file) && !manifest_changes_only_dependencies(file, NULL);
    for (guint i = 0; i < file->hunks->len; i++) {
        ChangeHunk *hunk = file->hunks->pdata[i];

        hunk->touches_tests =
            file->touches_tests && !manifest_changes_only_dependencies(file, hunk);
    }
    if (!file->touches_tests && !file->binary && file->old_mode && opens_test(file->old_path, NULL))
        mark_inline_tests(file);
}

/* The user's uncommitted work */

/* git may change line ends on the way into a commit, so they are no sign of the user's work. */
static GBytes *without_returns(GBytes *content)
{
    if (!content || change_is_binary(content))
        return content ? g_bytes_ref(content) : NULL;
    gsize size = 0;
    const char *data = g_bytes_get_data(content, &size);
    GString *text = g_string_sized_new(size);
    for (gsize i = 0; i < size; i++)
        if (data[i] != '\r' || i + 1 == size || data[i + 1] != '\n')
            g_string_append_c(text, data[i]);
    return g_string_free_to_bytes(text);
}

static gboolean same(GBytes *a, GBytes *b)
{
    return a && b ? g_bytes_equal(a, b) : a == b;
}

/* A run of changed lines: old lines from `start` to before `end` give way to `added`. */
typedef struct {
    int start, end;
    const ChangeLine *added;
    guint added_count;
} LineRun;

static GArray *runs_of(const ChangeHunk *hunk)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(LineRun));
    const ChangeLine *line = (gconstpointer)hunk->lines->data, *end = line + hunk->lines->len;

    for (int next = MAX(hunk->old_start, 1); line < end;) {
        for (; line < end && line->origin == ' '; line++)
            next++;
        LineRun run = { .start = next };
        for (; line < end && line->origin == '-'; line++)
            next++;
        for (run.added = line; line < end && line->origin == '+'; line++)
            run.added_count++;
        run.end = next;
        if (run.end > run.start || run.added_count)
            g_array_append_val(runs, run);
    }
    return runs;
}

/* Whether `run` does all that `undoing` does. Rewriting a line that the user added is an ordinary
 * edit; removing it, or bringing back what it replaced, is not. */
static gboolean run_includes(const LineRun *run, const LineRun *undoing)
{
    guint found = 0;

    if (run->start > undoing->start || run->end < undoing->end)
        return FALSE;
    if (!undoing->added_count)
        return run->added_count + (undoing->end - undoing->start) <= (guint)(run->end - run->start);
    for (guint i = 0; i < run->added_count && found < undoing->added_count; i++)
        found += run->added[i].length == undoing->added[found].length &&
                 memcmp(run->added[i].text, undoing->added[found].text, run->added[i].length) == 0;
    return found == undoing->added_count;
}

static GArray *runs_between(Change *holder, GBytes *before, GBytes *after)
{
    const ChangeFile *file = change_add(holder, "", before, S_IFREG, after, S_IFREG);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(LineRun));

    for (guint i = 0; i < file->hunks->len; i++) {
        g_autoptr(GArray) runs = runs_of(file->hunks->pdata[i]);
        g_array_append_vals(all, runs->data, runs->len);
    }
    return all;
}

static void mark_hunk_around(ChangeFile *file, const LineRun *run)
{
    for (guint i = 0; i < file->hunks->len; i++) {
        ChangeHunk *hunk = file->hunks->pdata[i];
        if (hunk->old_start <= run->start &&
            run->start <= MAX(hunk->old_start, 1) + hunk->old_count)
            file->reverts_user = hunk->reverts_user = TRUE;
    }
}

static void mark_reverting_hunks(ChangeFile *file, GBytes *before, GBytes *after, GBytes *committed)
{
    g_autoptr(Change) holder = change_new();
    g_autoptr(GArray) undoings = runs_between(holder, before, committed);
    g_autoptr(GArray) runs = runs_between(holder, before, after);
    guint first = 0;

    for (guint r = 0; r < runs->len; r++) {
        const LineRun *run = &g_array_index(runs, LineRun, r);
        while (first < undoings->len && g_array_index(undoings, LineRun, first).start < run->start)
            first++;
        for (guint u = first;
             u < undoings->len && g_array_index(undoings, LineRun, u).end <= run->end; u++)
            if (run_includes(run, &g_array_index(undoings, LineRun, u)))
                mark_hunk_around(file, run);
    }
}

static gboolean is_committed(Workspace *ws, const char *path)
{
    CommittedFile committed;

    return repository_committed(ws->repository, path, &committed) == HEAD_READ && committed.mode;
}

static gboolean is_blank(const ChangeLine *line)
{
    for (gsize i = 0; i < line->length; i++)
        if (!g_ascii_isspace(line->text[i]))
            return FALSE;
    return TRUE;
}

static gboolean keeps_a_line(const ChangeFile *file)
{
    for (guint h = 0; h < file->hunks->len; h++) {
        const ChangeHunk *hunk = file->hunks->pdata[h];
        for (guint i = 0; i < hunk->lines->len; i++) {
            const ChangeLine *line = &g_array_index(hunk->lines, ChangeLine, i);
            if (line->origin == ' ' && !is_blank(line))
                return TRUE;
        }
    }
    return FALSE;
}

/* Whether the content changes in a way that no lines show. */
static gboolean changes_unseen(const Workspace *ws, const ChangeFile *file)
{
    const LedgerEntry *old = g_hash_table_lookup(ws->entries, file->old_path);
    const LedgerEntry *new = g_hash_table_lookup(ws->entries, file->path);

    return file->binary && file->old_mode && !version_same_content(&old->real, &new->shown) &&
           !product_has_name(file->old_path);
}

/* Whether nine tenths of a file go, or may have gone for all that the diff shows. */
static gboolean loses_most(const Workspace *ws, const ChangeFile *file)
{
    const gsize small_bytes = 1024;

    if (file->status != FILE_MODIFIED || file->binary)
        return file->status == FILE_MODIFIED && changes_unseen(ws, file);
    gsize size = g_bytes_get_size(file->before);
    return size >= small_bytes && g_bytes_get_size(file->after) <= size / 10;
}

static void mark_whole(ChangeFile *file, gboolean reverts)
{
    file->reverts_user = reverts;
    for (guint i = 0; i < file->hunks->len; i++)
        ((ChangeHunk *)file->hunks->pdata[i])->reverts_user = reverts;
}

/* A file that git does not have is nowhere else, so wiping it is as bad as deleting it. */
static gboolean wipes_untracked(Workspace *ws, const ChangeFile *file)
{
    if (file->status == FILE_RENAMED)
        return is_committed(ws, file->path);
    return file->status == FILE_DELETED || loses_most(ws, file) ||
           (file->status == FILE_MODIFIED && file->removed > file->added && !keeps_a_line(file));
}

static void mark_by_content(Workspace *ws, ChangeFile *file, const CommittedFile *head)
{
    g_autoptr(GBytes) raw = repository_load(ws->repository, file->old_path, head, file->before);
    g_autoptr(GBytes) committed = without_returns(raw);
    g_autoptr(GBytes) before = without_returns(file->before);
    g_autoptr(GBytes) after = without_returns(file->after);

    if (raw && same(before, committed))
        return;
    /* belay runs no filter, so it cannot tell which lines of such a file are the user's work. */
    if (!raw || (before && repository_filters(ws->repository, file->old_path)))
        mark_whole(file, !repository_looks_clean(ws->repository, file->old_path));
    else if (!file->new_mode || same(after, committed) || changes_unseen(ws, file))
        mark_whole(file, TRUE);
    else if (!file->binary && before)
        mark_reverting_hunks(file, before, after, committed);
}

static void mark_against_head(Workspace *ws, ChangeFile *file, const CommittedFile *head)
{
    if (!head->mode)
        mark_whole(file, wipes_untracked(ws, file));
    else if (file->old_mode && !file->before) /* It is too large to compare. */
        mark_whole(file, changes_unseen(ws, file) &&
                             !repository_looks_clean(ws->repository, file->old_path));
    else
        mark_by_content(ws, file, head);
    file->reverts_user |= file->old_mode != head->mode && file->new_mode == head->mode;
}

static void mark_reverts(Workspace *ws, ChangeFile *file)
{
    CommittedFile head;

    if (file->conflict)
        return;
    switch (repository_committed(ws->repository, file->old_path, &head)) {
    case HEAD_READ:
        mark_against_head(ws, file, &head);
        break;
    case HEAD_MISSING:
        mark_whole(file, loses_most(ws, file));
        break;
    case HEAD_UNREADABLE:
        mark_whole(file, file->old_mode != 0);
        break;
    }
}

void marks_set(Workspace *ws, ChangeFile *file)
{
    mark_tests(ws, file);
    mark_reverts(ws, file);
}
