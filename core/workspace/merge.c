#include "core/workspace/merge.h"

#include "core/base/libgit.h"
#include "core/protocol/change.h"

#define OUR_LABEL "the agent's version"
#define THEIR_LABEL "the user's version"

static guint32 merge_modes(const Version *base, const Version *ours, const Version *theirs)
{
    return ours->mode == base->mode ? theirs->mode : ours->mode;
}

/* The cases that need no look at the lines. */
static gboolean merge_whole(const Version *base, const Version *ours, const Version *theirs,
                            Version *merged)
{
    gboolean all_regular = S_ISREG(base->mode) && S_ISREG(ours->mode) && S_ISREG(theirs->mode);

    if (version_equal(ours, base) || version_equal(ours, theirs)) {
        *merged = *theirs;
    } else if (all_regular) {
        gboolean only_theirs = version_same_content(ours, base);
        if (!only_theirs && !version_same_content(theirs, base) &&
            !version_same_content(theirs, ours))
            return FALSE;
        *merged = only_theirs ? *theirs : *ours;
        merged->mode = merge_modes(base, ours, theirs);
    } else {
        gboolean only_ours = version_alike(theirs, base) || version_alike(theirs, ours);
        if (!only_ours && !version_alike(ours, base))
            return FALSE;
        *merged = only_ours ? *ours : *theirs;
    }
    return TRUE;
}

static git_merge_file_input input_of(GBytes *content)
{
    git_merge_file_input input;

    git_merge_file_input_init(&input, GIT_MERGE_FILE_INPUT_VERSION);
    input.ptr = content ? g_bytes_get_data(content, &input.size) : "";
    return input;
}

static GBytes *merge_lines(GBytes *base, GBytes *ours, GBytes *theirs, MergeOverlap overlap,
                           gboolean *clean)
{
    static const git_merge_file_favor_t favors[] = {
        [OVERLAP_MARK] = GIT_MERGE_FILE_FAVOR_NORMAL,
        [OVERLAP_OURS] = GIT_MERGE_FILE_FAVOR_OURS,
        [OVERLAP_THEIRS] = GIT_MERGE_FILE_FAVOR_THEIRS,
    };
    git_merge_file_options options;
    git_merge_file_result result;

    libgit_start();
    git_merge_file_input inputs[] = { input_of(base), input_of(ours), input_of(theirs) };
    git_merge_file_options_init(&options, GIT_MERGE_FILE_OPTIONS_VERSION);
    options.our_label = OUR_LABEL;
    options.their_label = THEIR_LABEL;
    options.favor = favors[overlap];
    if (git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], &options) < 0)
        return NULL;
    GBytes *content = g_bytes_new(result.ptr, result.len);
    *clean = result.automergeable != 0;
    git_merge_file_result_free(&result);
    return content;
}

static GBytes *load_text(const Store *store, const Version *version)
{
    g_autoptr(GBytes) content = S_ISREG(version->mode) ? store_load(store, version) : NULL;

    return change_is_binary(content) ? NULL : g_steal_pointer(&content);
}

gboolean merge_versions(const Store *store, const Version *base, const Version *ours,
                        const Version *theirs, MergeOverlap overlap, MergeResult *merged,
                        GError **error)
{
    merged->clean = merge_whole(base, ours, theirs, &merged->version);
    if (merged->clean)
        return TRUE;
    merged->version = overlap == OVERLAP_THEIRS ? *theirs : *ours;
    merged->clean = overlap != OVERLAP_MARK;

    g_autoptr(GBytes) base_text = load_text(store, base);
    g_autoptr(GBytes) our_text = load_text(store, ours);
    g_autoptr(GBytes) their_text = load_text(store, theirs);
    gboolean clean = FALSE;
    g_autoptr(GBytes) text = our_text && their_text
                                 ? merge_lines(base_text, our_text, their_text, overlap, &clean)
                                 : NULL;
    /* Without a base, lines merge cleanly only because one side is empty, which proves nothing. */
    if (!text || (clean && !base_text))
        return TRUE;
    merged->clean = clean;
    return store_add(store, text, merge_modes(base, ours, theirs), &merged->version, error);
}

/* The numbers, from 1, of the lines of `from` that `to` lacks. */
static GHashTable *removed_lines(GBytes *from, GBytes *to, gboolean replaced_too)
{
    g_autoptr(git_patch) patch = libgit_diff(from, to, 0, GIT_DIFF_FORCE_TEXT);
    GHashTable *numbers = g_hash_table_new(NULL, NULL);
    const git_diff_hunk *hunk;

    for (gsize i = 0; git_patch_get_hunk(&hunk, NULL, patch, i) == 0; i++)
        for (int n = 0; n < hunk->old_lines && (replaced_too || !hunk->new_lines); n++)
            g_hash_table_add(numbers, GINT_TO_POINTER(hunk->old_start + n));
    return numbers;
}

gboolean merge_shared_removals(const Store *store, const Version *base, const Version *ours,
                               const Version *theirs, Version *result, GError **error)
{
    g_autoptr(GBytes) base_text = load_text(store, base);
    g_autoptr(GBytes) our_text = load_text(store, ours);
    g_autoptr(GBytes) their_text = load_text(store, theirs);

    *result = *base;
    if (!base_text || (!our_text && ours->mode) || (!their_text && theirs->mode))
        return TRUE;
    g_autoptr(GHashTable) by_us = removed_lines(base_text, our_text, TRUE);
    g_autoptr(GHashTable) by_them = removed_lines(base_text, their_text, FALSE);
    GString *kept = g_string_new(NULL);
    const char *line = g_bytes_get_data(base_text, NULL), *end = line + base->size;
    for (int number = 1; line < end; number++) {
        const char *last = memchr(line, '\n', end - line), *next = last ? last + 1 : end;
        if (!g_hash_table_contains(by_us, GINT_TO_POINTER(number)) ||
            !g_hash_table_contains(by_them, GINT_TO_POINTER(number)))
            g_string_append_len(kept, line, next - line);
        line = next;
    }
    g_autoptr(GBytes) text = g_string_free_to_bytes(kept);
    return store_add(store, text, base->mode, result, error);
}

gboolean merge_has_markers(const Store *store, const Version *version)
{
    static const char *const markers[] = { "<<<<<<< " OUR_LABEL, ">>>>>>> " THEIR_LABEL };
    g_autoptr(GBytes) text = load_text(store, version);

    for (gsize i = 0; text && i < G_N_ELEMENTS(markers); i++)
        if (memmem(g_bytes_get_data(text, NULL), version->size, markers[i], strlen(markers[i])))
            return TRUE;
    return FALSE;
}

/* The lines with a letter or a digit in them. Others are in too many places to tell anything. */
static GHashTable *telling_lines(GBytes *text)
{
    GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (const char *line = text ? g_bytes_get_data(text, NULL) : ""; *line;) {
        const char *end = strchrnul(line, '\n'), *c = line;
        while (c < end && (g_ascii_isspace(*c) || g_ascii_ispunct(*c)))
            c++;
        if (c < end)
            g_hash_table_add(lines, g_strndup(line, end - line));
        line = end + (*end != '\0');
    }
    return lines;
}

/* Whether `text` has, or else lacks, some line that is in `one` and not in `other`. */
static gboolean meets_difference(GBytes *text, gboolean has, GBytes *one, GBytes *other)
{
    g_autoptr(GHashTable) ones = telling_lines(one);
    g_autoptr(GHashTable) others = telling_lines(other);
    g_autoptr(GHashTable) now = telling_lines(text);
    GHashTableIter iter;
    gpointer line;

    g_hash_table_iter_init(&iter, ones);
    while (g_hash_table_iter_next(&iter, &line, NULL))
        if (!g_hash_table_contains(others, line) && g_hash_table_contains(now, line) == has)
            return TRUE;
    return FALSE;
}

gboolean merge_keeps_removed(const Store *store, const Version *from, const Version *to,
                             const Version *version)
{
    g_autoptr(GBytes) from_text = load_text(store, from);
    g_autoptr(GBytes) to_text = load_text(store, to);
    g_autoptr(GBytes) text = load_text(store, version);

    if (!from_text || !text)
        return version_is_file(from) && version_is_file(version);
    return meets_difference(text, TRUE, from_text, to_text);
}

gboolean merge_keeps_added(const Store *store, const Version *from, const Version *to,
                           const Version *version)
{
    g_autoptr(GBytes) from_text = load_text(store, from);
    g_autoptr(GBytes) to_text = load_text(store, to);
    g_autoptr(GBytes) text = load_text(store, version);

    return to_text && text && !meets_difference(text, FALSE, to_text, from_text);
}
