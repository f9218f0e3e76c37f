#include "core/memory/meaning.h"

#include "core/base/error.h"
#include "core/journal/recall.h"
#include "core/memory/embedding.h"

enum {
    QUERY_TIMEOUT_MS = 10000,
    CATCH_UP_MS = 2000,
};

void nearest_clear(Nearest *nearest)
{
    g_clear_pointer(&nearest->places, g_array_unref);
    g_clear_pointer(&nearest->note, g_free);
}

/* The asking session is left out: its turn is never embedded before it ends. So are the facts,
 * since one that is missing is in a session that is. */
static char *describe_missing(const Question *question, const GPtrArray *missing,
                              const char *change)
{
    guint count = 0;

    for (guint i = 0; i < missing->len; i++)
        count += !g_str_equal(missing->pdata[i], PASSAGE_FACTS) &&
                 g_strcmp0(missing->pdata[i], question->session) != 0;
    if (!count)
        return NULL;
    return g_strdup_printf("%s%s%u session%s not fully embedded yet, and what is missing was "
                           "searched only by words.",
                           change ? change : "", change ? " " : "", count,
                           count == 1 ? " is" : "s are");
}

static gboolean find(const Question *question, Nearest *nearest, GError **error)
{
    g_autofree char *valid = g_strstrip(g_utf8_make_valid(question->query, -1));
    g_autofree char *query = g_strndup(valid, passage_length(valid));
    g_autoptr(Embedder) embedder = embedder_open(question->settings, error);
    g_autoptr(Db) db = embedder ? db_open(question->project, error) : NULL;
    g_autoptr(Vectors) vectors = db ? vectors_open(question->project, error) : NULL;
    g_autoptr(GPtrArray) made =
        vectors ? embedder_embed(embedder, (const char *[]){ embedding_sample, query }, 2,
                                 QUERY_TIMEOUT_MS, question->cancel, error)
                : NULL;
    gint64 model =
        made ? vectors_use_model(vectors, embedder_name(embedder), made->pdata[0], error) : 0;
    g_autoptr(GPtrArray) missing = model ? embedding_missing(db, vectors, model, error) : NULL;

    if (!missing || !(nearest->places = vectors_nearest(vectors, model, made->pdata[1], error)))
        return FALSE;
    g_autofree char *change = embedding_describe_change(vectors, model, embedder_name(embedder));
    nearest->note = describe_missing(question, missing, change);
    return TRUE;
}

Nearest meaning_find(const Question *question)
{
    Nearest nearest = { 0 };
    g_autoptr(GError) error = NULL;

    if (embedder_is_set_up(question->settings) && !find(question, &nearest, &error))
        nearest.note = embedding_describe_failure(error);
    return nearest;
}

static void keep_change(gpointer kept, const char *text)
{
    *(char **)kept = g_strdup(text);
}

static Nearest catch_up_and_find(const Question *question)
{
    g_autofree char *change = NULL;
    g_autoptr(GError) error = NULL;
    const EmbeddingJob job = { .project = question->project,
                               .settings = question->settings,
                               .session_ms = CATCH_UP_MS,
                               .rest_ms = CATCH_UP_MS,
                               .timeout_ms = QUERY_TIMEOUT_MS,
                               .cancel = question->cancel,
                               .on_change_of_model = keep_change,
                               .data = &change };

    if (!embedding_catch_up(&job, &error))
        return (Nearest){ .note = embedding_describe_failure(error) };
    Secrets *secrets = embedding_secrets(question->project, question->settings);
    g_autofree char *query = secrets_mask(secrets, question->query);
    Question masked = *question;

    secrets_free(secrets);
    masked.query = query;
    masked.session = NULL; /* A person is told of their own session too. */
    Nearest nearest = meaning_find(&masked);
    if (change && !nearest.note)
        nearest.note = g_strconcat(change, " All is embedded again.", NULL);
    return nearest;
}

cJSON *meaning_search(const Question *question, GError **error)
{
    g_autoptr(cJSON) found = cJSON_CreateObject();

    if (!db_exists(question->project)) {
        cJSON_AddArrayToObject(found, "hits");
        return g_steal_pointer(&found);
    }
    g_autoptr(Db) db = db_open(question->project, error);
    if (!db)
        return NULL;
    g_auto(Nearest) nearest =
        embedder_is_set_up(question->settings) ? catch_up_and_find(question) : (Nearest){ 0 };
    cJSON *hits = recall_search(db, question->session, question->query, nearest.places, error);
    if (!hits)
        return NULL;
    json_set_take(found, "hits", hits);
    json_set_string(found, "note", nearest.note);
    return g_steal_pointer(&found);
}
