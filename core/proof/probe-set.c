#include "core/proof/probe-set.h"

#include <sys/stat.h>

#include "core/base/glob.h"
#include "core/base/text.h"
#include "core/proof/old-content.h"
#include "core/syntax/probes.h"
#include "core/syntax/sources.h"
#include "core/workspace/upstream.h"

enum {
    MAX_FILE_BYTES = 2 << 20,
    MAX_PLACING_SECONDS = 10, /* For the tests that have not changed. */
    NAMED_GAPS = 3,
};

/* What tests read is no test, and a probe in it would fail them. */
static const char *const test_data[] = { "**/testdata/**", "**/*fixtures*/**", "**/*snapshots*/**",
                                         "**/vendor/**", "**/node_modules/**" };

typedef struct {
    const Workspace *ws;
    ProbeSet *set;
    char *folder;
    guint gaps;
} Placing;

/* One file, while it gets its probes. */
typedef struct {
    const char *path;     /* Where it is laid. */
    const char *known_as; /* Its path after the change. */
    GBytes *content;
    guint mode;
} FileToProbe;

static void probe_clear(gpointer data)
{
    PlacedProbe *probe = data;

    g_free(probe->path);
    g_free(probe->name);
}

static Placing placing_begin(const Workspace *ws, LaidFiles *files)
{
    ProbeSet *set = g_new(ProbeSet, 1);

    *set = (ProbeSet){ .files = files,
                       .statements = g_array_new(FALSE, FALSE, sizeof(PlacedProbe)),
                       .tests = g_array_new(FALSE, FALSE, sizeof(PlacedProbe)),
                       .gaps = g_ptr_array_new_with_free_func(g_free) };
    g_array_set_clear_func(set->statements, probe_clear);
    g_array_set_clear_func(set->tests, probe_clear);
    return (Placing){ .ws = ws, .set = set, .folder = workspace_outbox_for_commands(ws) };
}

static ProbeSet *placing_end(Placing *placing)
{
    if (placing->gaps > NAMED_GAPS)
        g_ptr_array_add(placing->set->gaps, g_strdup_printf("%u more files could not be probed.",
                                                            placing->gaps - NAMED_GAPS));
    g_free(placing->folder);
    return placing->set;
}

void probe_set_free(ProbeSet *set)
{
    g_hash_table_unref(set->files);
    g_array_unref(set->statements);
    g_array_unref(set->tests);
    g_ptr_array_unref(set->gaps);
    g_free(set);
}

static void note_gap(Placing *placing, const char *path, const char *why)
{
    if (placing->gaps++ < NAMED_GAPS)
        g_ptr_array_add(placing->set->gaps, g_strdup_printf("%s: %s", path, why));
}

/* NULL, and a gap, if the file can get none. It adds to those that the file has already. */
static Probed *try_probes(Placing *placing, const FileToProbe *subject, ProbeKind kind,
                          const GArray *wanted)
{
    const LaidFile *laid = g_hash_table_lookup(placing->set->files, subject->path);
    ProbeRequest request = { .path = subject->path,
                             .wanted = wanted,
                             .kind = kind,
                             .folder = placing->folder,
                             .file = ++placing->set->numbered_files };
    g_autoptr(GError) error = NULL;

    request.text = g_bytes_get_data(laid ? laid->content : subject->content, &request.length);
    request.text = request.text ? request.text : "";
    Probed *probed = probes_place(&request, &error);
    if (!probed)
        note_gap(placing, subject->known_as, error->message);
    return probed;
}

static void keep_probes(Placing *placing, const FileToProbe *subject, const Probed *probed,
                        GArray *list)
{
    if (!probed->probes->len)
        return;
    g_autoptr(GBytes) content = g_bytes_new(probed->text->str, probed->text->len);

    laid_files_set(placing->set->files, subject->path, content, subject->mode);
    for (guint i = 0; i < probed->probes->len; i++) {
        const Probe *probe = &g_array_index(probed->probes, Probe, i);
        PlacedProbe placed = { .path = g_strdup(subject->known_as),
                               .name = g_strdup(probe->name),
                               .file = placing->set->numbered_files,
                               .line = probe->line,
                               .end = probe->end,
                               .can_end_test = probe->can_end_test };

        placing->set->watches_ends |= probe->can_end_test;
        g_array_append_val(list, placed);
    }
}

/* Statements */

static GArray *added_lines(const ChangeFile *file)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(guint));

    for (guint h = 0; h < file->hunks->len; h++) {
        const GArray *lines = ((const ChangeHunk *)file->hunks->pdata[h])->lines;

        for (guint i = 0; i < lines->len; i++) {
            const ChangeLine *line = &g_array_index(lines, ChangeLine, i);
            g_autofree char *text = g_strndup(line->text, line->length);
            guint number = (guint)line->new_line;

            if (line->origin == '+' && !text_is_blank(text))
                g_array_append_val(numbers, number);
        }
    }
    return numbers;
}

/* Those that are new both to the user's file and to `theirs`, which may be NULL. */
static GArray *own_lines(const ChangeFile *file, const ChangeFile *theirs)
{
    GArray *numbers = added_lines(file);

    if (!theirs || !theirs->after)
        return numbers;
    g_autoptr(Change) since = change_new();
    change_add(since, file->path, theirs->after, theirs->new_mode, file->after, file->new_mode);
    change_finish(since);
    g_autoptr(GArray) newer = since->files->len ? added_lines(since->files->pdata[0]) : NULL;
    guint kept = 0;

    for (guint i = 0, n = 0; newer && i < numbers->len; i++) {
        guint number = g_array_index(numbers, guint, i);

        while (n < newer->len && g_array_index(newer, guint, n) < number)
            n++;
        if (n < newer->len && g_array_index(newer, guint, n) == number)
            g_array_index(numbers, guint, kept++) = number;
    }
    return g_array_set_size(numbers, kept);
}

static gboolean is_program(const ChangeFile *file)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(file->after, &size);
    gboolean is_setting = *file->path == '.' || strstr(file->path, "/."); /* .gitignore, say. */

    return (sources_is_code(file->path) && !is_setting) || (size > 2 && memcmp(text, "#!", 2) == 0);
}

static void probe_statements(Placing *placing, const ChangeFile *file, const Change *upstream)
{
    FileToProbe subject = { file->path, file->path, file->after, file->new_mode };

    if (!file->added || !file->after || !S_ISREG(file->new_mode) ||
        file_role(placing->ws, file->path) != ROLE_OF_SOURCE)
        return;
    g_autoptr(GArray) wanted = own_lines(file, upstream_file(upstream, file->path));
    gboolean is_known = probes_know_language(file->path);
    if (!wanted->len || !(is_known || is_program(file)))
        return;
    g_autoptr(Probed) probed =
        is_known ? try_probes(placing, &subject, PROBES_STATEMENTS, wanted) : NULL;

    placing->set->unknown_lines += probed ? probed->unprobed->len : wanted->len;
    if (!is_known)
        note_gap(placing, file->path, "belay has no probes for its language.");
    if (!probed)
        return;
    if (probed->unprobed->len)
        note_gap(placing, file->path, "Some changed statements can hold no probe.");
    keep_probes(placing, &subject, probed, placing->set->statements);
}

/* Tests */

/* Rust keeps its tests beside the code. */
static gboolean may_hold_tests(const Workspace *ws, const char *path)
{
    if (!probes_know_language(path) ||
        !(g_str_has_suffix(path, ".rs") || workspace_is_test(ws, path)))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(test_data); i++)
        if (glob_matches_path(test_data[i], path))
            return FALSE;
    return TRUE;
}

static void probe_tests(Placing *placing, const FileToProbe *subject)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(subject->content, &size);

    if (!size || (g_str_has_suffix(subject->path, ".rs") && !memmem(text, size, "test", 4)))
        return;
    ProbeKind kind = placing->set->watches_ends ? PROBES_TESTS_AND_ENDS : PROBES_TESTS;
    g_autoptr(Probed) probed = try_probes(placing, subject, kind, NULL);
    if (probed)
        keep_probes(placing, subject, probed, placing->set->tests);
}

/* By the paths on either side. */
static GHashTable *index_files(const Change *change)
{
    GHashTable *files = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < change->files->len; i++) {
        ChangeFile *file = change->files->pdata[i];

        g_hash_table_insert(files, file->old_path, file);
        g_hash_table_insert(files, file->path, file);
    }
    return files;
}

/* A check that names a file or a folder most likely runs the tests there. */
static gboolean is_named(const char *path, const char *commands)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);

    name[strcspn(name, ".")] = '\0';
    return (*name && strstr(commands, name)) || (strchr(folder, '/') && strstr(commands, folder));
}

static GPtrArray *list_unchanged_tests(const Workspace *ws, const Change *change,
                                       char *const *commands)
{
    g_autoptr(GHashTable) changed = index_files(change);
    g_autoptr(GPtrArray) all = workspace_start_files(ws);
    g_autofree char *words = g_strjoinv(" ", (char **)commands);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    int named = 0;

    for (guint i = 0; i < all->len; i++) {
        const char *path = all->pdata[i];

        if (!g_hash_table_contains(changed, path) && may_hold_tests(ws, path))
            g_ptr_array_insert(paths, is_named(path, words) ? named++ : -1, g_strdup(path));
    }
    return paths;
}

static void probe_unchanged_tests(Placing *placing, const GPtrArray *paths, const Cancel *cancel)
{
    gint64 deadline = g_get_monotonic_time() + MAX_PLACING_SECONDS * G_TIME_SPAN_SECOND;
    guint done = 0;

    for (; done < paths->len && !cancel_is_raised(cancel) && g_get_monotonic_time() < deadline;
         done++) {
        FileToProbe subject = { .path = paths->pdata[done], .known_as = paths->pdata[done] };
        g_autoptr(GBytes) content = subject.content =
            workspace_read_start(placing->ws, subject.path, MAX_FILE_BYTES, &subject.mode);

        if (content)
            probe_tests(placing, &subject);
    }
    if (done < paths->len)
        g_ptr_array_add(
            placing->set->gaps,
            g_strdup_printf("There was time to watch only %u of %u files for lost tests.", done,
                            paths->len));
}

ProbeSet *probe_set_for_change(const Workspace *ws, const Change *change, const Change *upstream,
                               char *const *commands, const Cancel *cancel)
{
    Placing placing = placing_begin(ws, laid_files_new());
    g_autoptr(GPtrArray) paths = list_unchanged_tests(ws, change, commands);

    for (guint i = 0; i < change->files->len && !cancel_is_raised(cancel); i++)
        probe_statements(&placing, change->files->pdata[i], upstream);
    for (guint i = 0; i < change->files->len && !cancel_is_raised(cancel); i++) {
        const ChangeFile *file = change->files->pdata[i];

        if (file->after && S_ISREG(file->new_mode) && may_hold_tests(ws, file->path))
            probe_tests(&placing,
                        &(FileToProbe){ file->path, file->path, file->after, file->new_mode });
    }
    probe_unchanged_tests(&placing, paths, cancel);
    g_autoptr(ProbeSet) set = placing_end(&placing);
    return cancel_is_raised(cancel) ? NULL : g_steal_pointer(&set);
}

ProbeSet *probe_set_for_tests(const Workspace *ws, ChangeFile *const *files, guint count)
{
    Placing placing = placing_begin(ws, laid_files_new());

    placing.set->watches_ends = TRUE;
    for (guint i = 0; i < count; i++) {
        const ChangeFile *file = files[i];

        laid_files_set(placing.set->files, file->path, file->after, file->new_mode);
        if (S_ISREG(file->new_mode) && may_hold_tests(ws, file->path))
            probe_tests(&placing,
                        &(FileToProbe){ file->path, file->path, file->after, file->new_mode });
    }
    return placing_end(&placing);
}

/* Adds the probes of one file as it was. If it has not changed, they are those that it has `now`.
 */
static void probe_old_tests(Placing *placing, const ChangeFile *file, const ProbeSet *now,
                            const PlacedProbe *first, const PlacedProbe *last)
{
    if (file && file->before && S_ISREG(file->old_mode))
        probe_tests(placing,
                    &(FileToProbe){ file->old_path, file->path, file->before, file->old_mode });
    if (file)
        return;
    const LaidFile *laid = g_hash_table_lookup(now->files, first->path);

    laid_files_set(placing->set->files, first->path, laid->content, laid->mode);
    for (const PlacedProbe *test = first; test <= last; test++) {
        PlacedProbe copy = { .path = g_strdup(test->path),
                             .name = g_strdup(test->name),
                             .file = test->file,
                             .line = test->line,
                             .end = test->end };

        g_array_append_val(placing->set->tests, copy);
    }
}

static void keep_named(GArray *tests, guint from, GHashTable *names)
{
    for (guint i = tests->len; i-- > from;)
        if (!g_hash_table_contains(names, g_array_index(tests, PlacedProbe, i).name))
            g_array_remove_index(tests, i);
}

ProbeSet *probe_set_for_start(const Workspace *ws, const Change *change, const ProbeSet *now)
{
    Placing placing = placing_begin(ws, old_content_whole(change));
    g_autoptr(GHashTable) changed = index_files(change);
    g_autoptr(GHashTable) idle = g_hash_table_new(g_str_hash, g_str_equal);

    placing.set->numbered_files = now->numbered_files;
    placing.set->watches_ends = now->watches_ends;
    for (guint i = 0, first = 0; i < now->tests->len; i++) {
        const PlacedProbe *test = &g_array_index(now->tests, PlacedProbe, i);
        guint before = placing.set->tests->len;

        if (!test->ran)
            g_hash_table_add(idle, test->name);
        if (i + 1 < now->tests->len && test[1].file == test->file)
            continue;
        if (g_hash_table_size(idle))
            probe_old_tests(&placing, g_hash_table_lookup(changed, test->path), now,
                            &g_array_index(now->tests, PlacedProbe, first), test);
        keep_named(placing.set->tests, before, idle);
        g_hash_table_remove_all(idle);
        first = i + 1;
    }
    return placing_end(&placing);
}

/* Reading */

static void mark(GArray *probes, const ProbeMarks *marks, gboolean to_the_end)
{
    for (guint i = 0; i < probes->len; i++) {
        PlacedProbe *probe = &g_array_index(probes, PlacedProbe, i);

        probe->ran = probe_marks_has(marks, probe->file,
                                     to_the_end && probe->end ? probe->end : probe->line);
    }
}

static gboolean ran_an_exit(const GArray *statements)
{
    for (guint i = 0; i < statements->len; i++) {
        const PlacedProbe *probe = &g_array_index(statements, PlacedProbe, i);

        if (probe->ran && probe->can_end_test)
            return TRUE;
    }
    return FALSE;
}

gboolean probe_set_read(ProbeSet *set, const Workspace *ws, gboolean passed, GError **error)
{
    g_autofree char *folder = workspace_outbox(ws);
    g_autoptr(ProbeMarks) marks = probe_marks_read(folder, error);

    if (!marks)
        return FALSE;
    mark(set->statements, marks, FALSE);
    /* The starting content has no changed statement. A test that stops early there, in a run that
     * passes, was skipped by a helper, and the change has not cost it. */
    mark(set->tests, marks, passed && (!set->statements->len || ran_an_exit(set->statements)));
    return TRUE;
}

guint probes_count_ran(const GArray *probes)
{
    guint count = 0;

    for (guint i = 0; i < probes->len; i++)
        count += g_array_index(probes, PlacedProbe, i).ran;
    return count;
}
