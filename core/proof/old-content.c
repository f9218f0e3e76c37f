#include "core/proof/old-content.h"

#include <sys/stat.h>

#include "core/base/glob.h"
#include "core/protocol/line-map.h"
#include "core/protocol/lock-files.h"
#include "core/syntax/probes.h"
#include "core/workspace/manifest.h"

/* Their packages are in no folder of the project, so they have no Ecosystem. */
static const char *const java_manifests[] = { "pom.xml", "build.gradle*", NULL };

static const char *const build_files[] = {
    "[Mm]akefile*", "GNUmakefile", "*.mk",        "CMakeLists.txt", "*.cmake", "meson.build",
    "BUILD",        "BUILD.bazel", "[Jj]ustfile", "Rakefile",       NULL,
};

FileRole file_role(const Workspace *ws, const char *path)
{
    if (ecosystem_of_file(path) || glob_any_matches_path(java_manifests, path) ||
        lock_file_is(path))
        return ROLE_OF_MANIFEST;
    if (glob_any_matches_path(build_files, path))
        return ROLE_OF_BUILD;
    return workspace_is_test(ws, path) ? ROLE_OF_TEST : ROLE_OF_SOURCE;
}

/* FALSE for a file that is too large to have been read, and so stays as it is. */
static gboolean put_back(LaidFiles *files, const ChangeFile *file)
{
    if (file->old_mode && !file->before)
        return FALSE;
    if (file->new_mode && !g_hash_table_contains(files, file->path))
        laid_files_set(files, file->path, NULL, 0);
    if (file->old_mode)
        laid_files_set(files, file->old_path, file->before, file->old_mode);
    return TRUE;
}

LaidFiles *old_content_whole(const Change *change)
{
    LaidFiles *files = laid_files_new();

    for (guint i = 0; i < change->files->len; i++)
        put_back(files, change->files->pdata[i]);
    return files;
}

/* Tests inside a source file */

typedef struct {
    GString *source;
    GString *tests;  /* Test code that begins at the left margin, and so can be moved. */
    GString *nested; /* Other test code, which also stays in `source`. */
} SplitFile;

static void split_file_clear(SplitFile *split)
{
    g_string_free(split->source, TRUE);
    g_string_free(split->tests, TRUE);
    g_string_free(split->nested, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SplitFile, split_file_clear)

static void append_lines(GString *text, GBytes *content, guint first, guint last)
{
    g_autoptr(GBytes) lines = first <= last ? lines_slice(content, (int)first, (int)last) : NULL;

    if (!lines || !g_bytes_get_size(lines))
        return;
    g_string_append_len(text, g_bytes_get_data(lines, NULL), (gssize)g_bytes_get_size(lines));
    if (text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
}

static SplitFile split_file(const char *path, GBytes *content)
{
    SplitFile split = { g_string_new(NULL), g_string_new(NULL), g_string_new(NULL) };
    gsize size = 0;
    const char *text = content ? g_bytes_get_data(content, &size) : NULL;
    guint next = 1;

    if (!text)
        return split;
    g_autoptr(GArray) ranges = probes_test_code(path, text, size);
    for (guint i = 0; i < ranges->len; i++) {
        ProbeLines range = g_array_index(ranges, ProbeLines, i);
        g_autoptr(GString) code = g_string_new(NULL);

        append_lines(code, content, range.first, range.last);
        gboolean is_nested = g_ascii_isspace(code->str[0]);
        g_string_append_len(is_nested ? split.nested : split.tests, code->str, (gssize)code->len);
        if (is_nested)
            continue;
        append_lines(split.source, content, next, range.first - 1);
        next = range.last + 1;
    }
    append_lines(split.source, content, next, (guint)lines_count(content));
    return split;
}

/* Gives the old version of a source file its new tests. FALSE if they have not changed. */
static gboolean carry_tests_back(OldSource *old, const ChangeFile *file)
{
    if (file->binary || !S_ISREG(file->new_mode) || !probes_know_language(file->path))
        return FALSE;
    g_auto(SplitFile) before = split_file(file->old_path, file->before);
    g_auto(SplitFile) after = split_file(file->path, file->after);
    gboolean differ = after.tests->len && !g_string_equal(before.tests, after.tests);
    gboolean left_out = (after.nested->len && !g_string_equal(before.nested, after.nested)) ||
                        (differ && !file->old_mode);

    if (left_out && !old->pass_doubt)
        old->pass_doubt =
            g_strdup_printf("The new tests in %s cannot be taken out of its new code.", file->path);
    if (differ && file->old_mode) {
        g_string_append_len(before.source, after.tests->str, (gssize)after.tests->len);
        g_autoptr(GBytes) joined = g_bytes_new(before.source->str, before.source->len);
        laid_files_set(old->files, file->old_path, joined, file->old_mode);
    }
    return differ || left_out;
}

/* The old source with the new tests */

/* Those of one role go back as they were. Returns whether the change has any. */
static gboolean put_back_role(OldSource *old, const Workspace *ws, const Change *change,
                              FileRole role)
{
    gboolean any = FALSE;

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];

        if (file_role(ws, file->path) != role)
            continue;
        any = TRUE;
        if (!put_back(old->files, file) && !old->doubt)
            old->doubt = g_strdup_printf("%s is too large to put back as it was.", file->old_path);
    }
    return any;
}

OldSource old_content_with_new_tests(const Workspace *ws, const Change *change)
{
    OldSource old = { .files = laid_files_new() };
    gboolean has_source = put_back_role(&old, ws, change, ROLE_OF_SOURCE);
    gboolean has_tests = FALSE, lists_other_tests = FALSE;

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        FileRole role = file_role(ws, file->path);

        has_tests |=
            role == ROLE_OF_TEST || (role == ROLE_OF_SOURCE && carry_tests_back(&old, file));
        lists_other_tests |= role == ROLE_OF_TEST && file->status != FILE_MODIFIED;
    }
    /* A new test may need its row in a build file, and its packages. But where no source changed,
     * a manifest is the change itself. */
    if (!lists_other_tests)
        has_source |= put_back_role(&old, ws, change, ROLE_OF_BUILD);
    for (guint i = 0; !has_source && !old.pass_doubt && i < change->files->len; i++) {
        const char *path = ((const ChangeFile *)change->files->pdata[i])->path;

        if (file_role(ws, path) != ROLE_OF_TEST)
            old.pass_doubt = g_strdup_printf(
                "The new tests may need the change to %s, so they were not run without it.", path);
    }
    if (!has_tests)
        old_source_clear(&old);
    return old;
}

void old_source_clear(OldSource *old)
{
    g_clear_pointer(&old->files, g_hash_table_unref);
    g_clear_pointer(&old->pass_doubt, g_free);
    g_clear_pointer(&old->doubt, g_free);
}
