#include "tui/panes/diff/ticks.h"

struct Ticks {
    Requests *requests;
    gboolean is_known;   /* A "review_state" event has come. */
    GHashTable *seen;    /* Paths. */
    GHashTable *changed; /* Paths. */
    GHashTable *settled; /* Path to the content that was ticked or unticked here, once for each. */
    GHashTable *pieces;  /* The hashes of those noted. */
    gboolean has_news;
};

static GHashTable *strings_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Ticks *ticks_new(Requests *requests)
{
    Ticks ticks = {
        .requests = requests,
        .seen = strings_new(),
        .changed = strings_new(),
        .settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .pieces = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };

    return g_memdup2(&ticks, sizeof ticks);
}

void ticks_free(Ticks *ticks)
{
    g_hash_table_unref(ticks->seen);
    g_hash_table_unref(ticks->changed);
    g_hash_table_unref(ticks->settled);
    g_hash_table_unref(ticks->pieces);
    g_free(ticks);
}

static void fill(GHashTable *set, const cJSON *paths)
{
    const cJSON *path;

    g_hash_table_remove_all(set);
    cJSON_ArrayForEach (path, paths)
        if (cJSON_IsString(path))
            g_hash_table_add(set, g_strdup(path->valuestring));
}

void ticks_set(Ticks *ticks, const cJSON *review_state)
{
    fill(ticks->seen, json_get(review_state, "seen"));
    fill(ticks->changed, json_get(review_state, "changed"));
    ticks->is_known = ticks->has_news = TRUE;
}

Tick ticks_of(const Ticks *ticks, const ChangeFile *file)
{
    if (g_hash_table_contains(ticks->seen, file->path))
        return TICK_SEEN;
    return g_hash_table_contains(ticks->changed, file->path) ? TICK_CHANGED : TICK_NONE;
}

guint ticks_count(const Ticks *ticks, Tick tick)
{
    return g_hash_table_size(tick == TICK_SEEN ? ticks->seen : ticks->changed);
}

static void on_sent(G_GNUC_UNUSED gpointer self, G_GNUC_UNUSED const Event *done)
{
    /* The ticks themselves are the answer, so no text is flashed. */
}

static void send(Ticks *ticks, const GPtrArray *files, gboolean seen)
{
    cJSON *request = json_typed("seen");
    cJSON *paths = cJSON_AddArrayToObject(request, "paths"),
          *ids = cJSON_AddArrayToObject(request, "file_ids");

    for (guint i = 0; i < files->len; i++) {
        const ChangeFile *file = files->pdata[i];

        json_append_string(paths, file->path);
        json_append_string(ids, file->id);
        g_hash_table_insert(ticks->settled, g_strdup(file->path),
                            g_strdup(file_id_new_side(file->id)));
    }
    json_set_bool(request, "seen", seen);
    requests_send_take(ticks->requests, request, on_sent, NULL);
}

void ticks_toggle(Ticks *ticks, const ChangeFile *file)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();

    g_ptr_array_add(files, (gpointer)file);
    send(ticks, files, ticks_of(ticks, file) != TICK_SEEN);
}

void ticks_note_piece(Ticks *ticks, const Piece *piece)
{
    g_hash_table_add(ticks->pieces, g_memdup2(&piece->hash, sizeof piece->hash));
    ticks->has_news = TRUE;
}

static gboolean was_noted(const Ticks *ticks, const DiffListing *listing, const Section *section)
{
    for (guint i = 0; i < section->piece_count; i++)
        if (!g_hash_table_contains(ticks->pieces,
                                   &listing_piece(listing, section->first_piece + i)->hash))
            return FALSE;
    return TRUE;
}

void ticks_send(Ticks *ticks, const DiffListing *shown, const DiffListing *pending)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();

    if (!ticks->is_known || !ticks->has_news)
        return;
    ticks->has_news = FALSE;
    for (guint i = 0; i < shown->sections->len; i++) {
        const Section *section = listing_section(shown, i);
        const ChangeFile *file = listing_same_content(pending, section->file);

        if (file && ticks_of(ticks, file) != TICK_SEEN && was_noted(ticks, shown, section) &&
            g_strcmp0(g_hash_table_lookup(ticks->settled, file->path),
                      file_id_new_side(file->id)) != 0)
            g_ptr_array_add(files, (gpointer)file);
    }
    if (files->len)
        send(ticks, files, TRUE);
}
