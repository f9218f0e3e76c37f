#include "core/agent/loop-detector.h"

#include "core/base/error.h"
#include "core/base/hash.h"

enum {
    RECENT_CALLS = 24,
    MAX_FILES = 16, /* A step that changes more, or larger, files counts as something new. */
    MAX_FILE_BYTES = 256 * 1024,
};

struct LoopDetector {
    guint64 calls[RECENT_CALLS]; /* Since the content was last new; 0 is an empty slot. */
    guint next, worst;
    guint64 content;    /* The sum of the hashes in `files`. */
    GHashTable *files;  /* Path to the hash of the path and its content. */
    GHashTable *visits; /* A value of `content` to how often a change led to it. */
};

static guint64 hash_pair(const char *name, const void *data, gsize length)
{
    return hash_bytes(hash_bytes(HASH_START, name, strlen(name) + 1), data, length);
}

LoopDetector *loop_detector_new(void)
{
    LoopDetector *loops = g_new0(LoopDetector, 1);

    loops->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    loops->visits = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return loops;
}

void loop_detector_free(LoopDetector *loops)
{
    g_hash_table_unref(loops->files);
    g_hash_table_unref(loops->visits);
    g_free(loops);
}

void loop_detector_reset(LoopDetector *loops)
{
    memset(loops->calls, 0, sizeof loops->calls);
    g_hash_table_remove_all(loops->visits);
    loops->worst = 0;
}

static guint64 hash_file(Workspace *ws, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content = workspace_read(ws, path, MAX_FILE_BYTES, &error);

    if (content)
        return hash_pair(path, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    /* A missing file has a hash of its own, or removing one file after another would look like
     * coming back to the same content. */
    return error_is(error, BELAY_ERROR_NOT_FOUND) ? ~hash_pair(path, NULL, 0) : g_random_int();
}

static guint count_visit(LoopDetector *loops, Workspace *ws, const GPtrArray *changed)
{
    if (changed->len > MAX_FILES)
        loops->content += g_random_int();
    for (guint i = 0; changed->len <= MAX_FILES && i < changed->len; i++) {
        const guint64 *old = g_hash_table_lookup(loops->files, changed->pdata[i]);
        guint64 hash = hash_file(ws, changed->pdata[i]);

        loops->content += hash - (old ? *old : 0);
        g_hash_table_insert(loops->files, g_strdup(changed->pdata[i]),
                            g_memdup2(&hash, sizeof hash));
    }
    guint visits = GPOINTER_TO_UINT(g_hash_table_lookup(loops->visits, &loops->content)) + 1;
    g_hash_table_insert(loops->visits, g_memdup2(&loops->content, sizeof loops->content),
                        GUINT_TO_POINTER(visits));
    return visits;
}

guint loop_detector_see(LoopDetector *loops, const char *call, const char *result, Workspace *ws,
                        const GPtrArray *changed)
{
    guint64 hash = hash_pair(call, result, strlen(result));
    guint visits = changed->len ? count_visit(loops, ws, changed) : 0;
    guint repeats = 0;

    if (visits == 1)
        memset(loops->calls, 0, sizeof loops->calls);
    loops->calls[loops->next++ % RECENT_CALLS] = hash;
    for (guint i = 0; i < RECENT_CALLS; i++)
        repeats += loops->calls[i] == hash;
    loops->worst = MAX(loops->worst, MAX(repeats, visits));
    return MAX(repeats, visits);
}

guint loop_detector_worst(const LoopDetector *loops)
{
    return loops->worst;
}
