#include "core/session/shown.h"

/* A request that waits behind a long command names the change from before it, so a few would do. */
enum {
    KEPT_CHANGES = 16
};

struct Shown {
    GQueue listings; /* cJSON: {"id", "files": {PATH: ID}}, the newest first. */
};

Shown *shown_new(void)
{
    return g_new0(Shown, 1);
}

void shown_free(Shown *shown)
{
    g_queue_clear_full(&shown->listings, (GDestroyNotify)cJSON_Delete);
    g_free(shown);
}

static cJSON *listing_new(const Change *change, const char *id)
{
    cJSON *listing = cJSON_CreateObject(), *files = cJSON_AddObjectToObject(listing, "files");

    json_set_string(listing, "id", id);
    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        cJSON_AddStringToObject(files, file->path, file->id);
    }
    return listing;
}

static cJSON *find_listing(const Shown *shown, const char *id)
{
    for (const GList *link = shown->listings.head; link; link = link->next)
        if (json_is(link->data, "id", id))
            return link->data;
    return NULL;
}

void shown_add(Shown *shown, const Change *change)
{
    g_autofree char *id = change_id(change);
    cJSON *listing = find_listing(shown, id);

    g_queue_remove(&shown->listings, listing);
    g_queue_push_head(&shown->listings, listing ? listing : listing_new(change, id));
    if (shown->listings.length > KEPT_CHANGES)
        cJSON_Delete(g_queue_pop_tail(&shown->listings));
}

void shown_keep_as(const char *name, const Agent *agent, const Change *change)
{
    g_autofree char *id = change_id(change);
    g_autoptr(cJSON) listing = listing_new(change, id);
    g_autofree char *text = json_print(listing);

    /* Should this fail, an accept is held against an older listing, which takes no more. */
    journal_note(agent->db, agent->id, name, text, NULL);
}

GHashTable *shown_find(const Shown *shown, const Agent *agent, const char *name, char **id,
                       GError **error)
{
    gboolean is_printed = g_str_equal(name, SHOWN_PRINTED) || g_str_equal(name, SHOWN_GROUPED);
    g_autofree char *text = is_printed ? journal_noted(agent->db, agent->id, name) : NULL;
    g_autoptr(cJSON) printed = text ? cJSON_Parse(text) : NULL;
    const cJSON *listing = is_printed ? printed : find_listing(shown, name);
    const cJSON *files = json_get(listing, "files"), *file;

    if (!listing && is_printed)
        error_set(error, BELAY_ERROR_CONFLICT,
                  "The agent is working, so an accept takes only what you have seen. Look at "
                  "`belay diff%s` first.",
                  g_str_equal(name, SHOWN_GROUPED) ? " --groups" : "");
    else if (!listing)
        error_set(error, BELAY_ERROR_CONFLICT,
                  "The change has moved on since it was shown. Look at it again.");
    if (!listing)
        return NULL;
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    cJSON_ArrayForEach (file, files)
        g_hash_table_insert(ids, g_strdup(file->string), g_strdup(file->valuestring));
    *id = g_strdup(json_string(listing, "id", ""));
    return ids;
}
