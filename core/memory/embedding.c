#include "core/memory/embedding.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/model/model.h"
#include "core/model/pause.h"

enum {
    CLAIM_PAUSE_MS = 200,
    /* Texts are stored together, up to this many, when few of them need the server. */
    TEXTS_AT_ONCE = 256,
};

const char embedding_sample[] = "The 7 tests of parse.c pass.";

typedef struct {
    const EmbeddingJob *job;
    Db *db;
    Vectors *vectors;
    Embedder *embedder;
    Secrets *secrets;
    gint64 model, began_ms;
    guint embedded, sources_left;
} Pass;

static void pass_clear(Pass *pass)
{
    g_clear_pointer(&pass->embedder, embedder_free);
    g_clear_pointer(&pass->secrets, secrets_free);
    g_clear_pointer(&pass->vectors, vectors_free);
    g_clear_pointer(&pass->db, db_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

Secrets *embedding_secrets(const Project *project, const Settings *settings)
{
    Secrets *secrets = secrets_new(project, settings);
    g_autoptr(GPtrArray) keys = model_keys(settings);

    for (guint i = 0; i < keys->len; i++)
        secrets_add(secrets, keys->pdata[i]);
    return secrets;
}

GPtrArray *embedding_missing(Db *db, Vectors *vectors, gint64 model, GError **error)
{
    /* In one transaction, the journal is locked once and not for each session. */
    GPtrArray *sources = sql_script(db, "BEGIN", error) ? passages_sources(db, error) : NULL;

    for (guint i = sources ? sources->len : 0; i-- > 0;)
        if (!passages_follow(db, sources->pdata[i],
                             vectors_progress(vectors, model, sources->pdata[i])))
            g_ptr_array_remove_index(sources, i);
    sql_end(db, TRUE, NULL);
    return sources;
}

char *embedding_describe_change(Vectors *vectors, gint64 model, const char *name)
{
    g_autofree char *replaced = vectors_model_replaced(vectors, model);

    if (!replaced)
        return NULL;
    return g_str_equal(replaced, name)
               ? g_strdup_printf("The embedding model behind the name %s has changed.", name)
               : g_strdup_printf("The embedding model has changed from %s to %s.", replaced, name);
}

char *embedding_describe_renewal(const char *change)
{
    return g_strconcat(
        change, " Earlier sessions are found only by words until they are embedded again.", NULL);
}

char *embedding_describe_failure(const GError *error)
{
    return g_strconcat("Recall by meaning is unavailable, and search by words still works. ",
                       error->message, NULL);
}

gboolean embedding_forget_removed(const Project *project, Db *db, GError **error)
{
    if (!vectors_exist(project))
        return TRUE;
    g_autoptr(Vectors) vectors = vectors_open(project, error);
    return vectors && vectors_forget_removed(vectors, db, error);
}

/* One batch */

static char *mask(gpointer secrets, const char *text)
{
    return secrets_mask(secrets, text);
}

/* Embeds and stores the source's next texts. `seq` moves to the last of them. */
static gboolean embed_batch(Pass *pass, const char *source, gint64 *seq, GError **error)
{
    const EmbeddingJob *job = pass->job;
    g_autoptr(GPtrArray) passages = passages_new(), wanted = g_ptr_array_new();
    g_autoptr(GHashTable) made = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint n = 0; n < TEXTS_AT_ONCE && wanted->len < embedder_batch_size(pass->embedder); n++) {
        guint first = passages->len;
        gint64 before = *seq;

        if (!cancel_allows(job->cancel, error) ||
            !passages_read_next(pass->db, source, seq, mask, pass->secrets, passages, error))
            return FALSE;
        if (*seq == before)
            break;
        for (guint i = first; i < passages->len; i++) {
            const Passage *passage = passages->pdata[i];
            if (!vectors_have(pass->vectors, pass->model, passage) &&
                g_hash_table_insert(made, passage->text, NULL))
                g_ptr_array_add(wanted, passage->text);
        }
    }
    g_autoptr(GPtrArray) floats = embedder_embed(pass->embedder, (const char *const *)wanted->pdata,
                                                 wanted->len, job->timeout_ms, job->cancel, error);
    if (!floats)
        return FALSE;
    for (guint i = 0; i < wanted->len; i++)
        g_hash_table_insert(made, wanted->pdata[i], floats->pdata[i]);
    pass->embedded += wanted->len;
    return vectors_add(pass->vectors, pass->model, source, *seq, passages, made, error);
}

/* The pass */

static gboolean comes_first(const Pass *pass, const char *source)
{
    return g_str_equal(source, PASSAGE_FACTS) || g_strcmp0(source, pass->job->session) == 0;
}

static gboolean has_time_for(const Pass *pass, const char *source)
{
    gint64 limit_ms = comes_first(pass, source) ? pass->job->session_ms : pass->job->rest_ms;

    return !limit_ms || clock_steady_ms() - pass->began_ms < limit_ms;
}

static gboolean embed_source(Pass *pass, const char *source, GError **error)
{
    const EmbeddingJob *job = pass->job;
    gint64 seq = vectors_progress(pass->vectors, pass->model, source);

    while (has_time_for(pass, source) && passages_follow(pass->db, source, seq)) {
        if (!embed_batch(pass, source, &seq, error))
            return FALSE;
        if (job->on_progress)
            job->on_progress(job->data, pass->embedded, pass->sources_left);
    }
    return TRUE;
}

/* The first of them that there is time for; or NULL. */
static const char *next_source(const Pass *pass, const GPtrArray *missing)
{
    for (guint i = 0; i < missing->len; i++)
        if (comes_first(pass, missing->pdata[i]) && has_time_for(pass, missing->pdata[i]))
            return missing->pdata[i];
    return missing->len && has_time_for(pass, missing->pdata[0]) ? missing->pdata[0] : NULL;
}

/* It looks again when it is through, since another belay may have left its work to this one. */
static gboolean embed_missing(Pass *pass, GError **error)
{
    for (;;) {
        g_autoptr(GPtrArray) missing =
            embedding_missing(pass->db, pass->vectors, pass->model, error);

        if (!missing)
            return FALSE;
        if (!missing->len)
            return vectors_settle_model(pass->vectors, pass->model, error);
        if (!next_source(pass, missing))
            return TRUE;
        for (const char *source; (source = next_source(pass, missing));) {
            pass->sources_left = missing->len;
            if (!embed_source(pass, source, error))
                return FALSE;
            g_ptr_array_remove(missing, (gpointer)source);
        }
    }
}

static gboolean find_model(Pass *pass, GError **error)
{
    const EmbeddingJob *job = pass->job;
    const char *name = embedder_name(pass->embedder);
    gint64 before = vectors_model_named(pass->vectors, name);
    g_autoptr(GPtrArray) sample =
        embedder_embed(pass->embedder, (const char *[]){ embedding_sample }, 1, job->timeout_ms,
                       job->cancel, error);

    pass->model = sample ? vectors_use_model(pass->vectors, name, sample->pdata[0], error) : 0;
    if (!pass->model)
        return FALSE;
    g_autofree char *change = embedding_describe_change(pass->vectors, pass->model, name);
    if (change && pass->model != before && job->on_change_of_model)
        job->on_change_of_model(job->data, change);
    return TRUE;
}

static gboolean claim(Pass *pass, GError **error)
{
    for (;;) {
        g_autoptr(GError) cause = NULL;

        if (vectors_claim(pass->vectors, &cause))
            return TRUE;
        if (!pass->job->waits || !error_is(cause, BELAY_ERROR_BUSY)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        if (!pause_for(CLAIM_PAUSE_MS, NULL, pass->job->cancel, error))
            return FALSE;
    }
}

static gboolean run_pass(Pass *pass, GError **error)
{
    const EmbeddingJob *job = pass->job;

    if (!(pass->embedder = embedder_open(job->settings, error)))
        return FALSE;
    if (!db_exists(job->project))
        return TRUE;
    if (!(pass->db = db_open(job->project, error)) ||
        !(pass->vectors = vectors_open(job->project, error)) || !claim(pass, error) ||
        !vectors_forget_removed(pass->vectors, pass->db, error))
        return FALSE;
    gint64 likely = vectors_model_named(pass->vectors, embedder_name(pass->embedder));
    g_autoptr(GPtrArray) missing = embedding_missing(pass->db, pass->vectors, likely, error);
    if (!missing || !missing->len)
        return missing && (!likely || vectors_sketch(pass->vectors, likely, error));
    pass->secrets = embedding_secrets(job->project, job->settings);
    if (!find_model(pass, error))
        return FALSE;
    pass->began_ms = clock_steady_ms(); /* Loading the model does not count. */
    return embed_missing(pass, error) && vectors_sketch(pass->vectors, pass->model, error);
}

gboolean embedding_catch_up(const EmbeddingJob *job, GError **error)
{
    g_auto(Pass) pass = { .job = job };
    g_autoptr(GError) cause = NULL;

    if (run_pass(&pass, &cause) || (!job->waits && error_is(cause, BELAY_ERROR_BUSY)))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}
