#include "core/model/embedder.h"

#include <math.h>

#include "core/base/error.h"
#include "core/model/failure.h"
#include "core/model/llama-server.h"
#include "core/model/pause.h"

enum {
    NEAR_BATCH = 16, /* A processor takes up to a few seconds for these. */
    HOSTED_BATCH = 64,
    MAX_DIMENSIONS = 8192,
    MAX_REPLY_BYTES = 32 << 20,
    SHORTEST_CUT = 40, /* A text of fewer bytes was not refused for its length. */
    FIRST_WAIT_MS = 1000,
    LOCAL_WINDOW = 512,
};

static const char check_setting[] = "Check that server, and embedding under [model].";

struct Embedder {
    const Settings *settings;
    Provider *provider;
    char *name;
    guint dimensions; /* 0 before the first reply. */
    LocalModel *local;
    Llama *llama;
};

gboolean embedder_is_set_up(const Settings *settings)
{
    return settings_text(settings, "model", "embedding", NULL) != NULL;
}

/* A download is left to the person, since a search or the end of a run would wait for it. */
static gboolean find_local(Embedder *embedder, const char *name, GError **error)
{
    LocalModel *model = embedder->local = local_model_find(name, NULL);

    if (!model)
        return error_set(error, BELAY_ERROR_USAGE,
                         "There is no local embedding model \"%s\". Name a GGUF file, or "
                         "OWNER/REPOSITORY/FILE.gguf on Hugging Face.",
                         name);
    if (!model->present)
        return error_set(error, BELAY_ERROR_USAGE,
                         "The embedding model is not on this machine. Download it with `belay "
                         "models --download %s`.",
                         name);
    model->embeds = TRUE;
    return llama_can_start(embedder->settings, model, error);
}

Embedder *embedder_open(const Settings *settings, GError **error)
{
    const char *spec = settings_text(settings, "model", "embedding", ""), *name = NULL;
    g_autoptr(Embedder) embedder = g_new0(Embedder, 1);
    g_autoptr(GError) cause = NULL;
    Provider *provider = embedder->provider = provider_open(settings, spec, &name, &cause);

    embedder->settings = settings;
    if (!provider) {
        error_set(error, BELAY_ERROR_USAGE, "The embedding model %s has no server: %s", spec,
                  cause->message);
        return NULL;
    }
    if (!*name || provider->format == &wire_anthropic) {
        error_set(error, BELAY_ERROR_USAGE,
                  "%s Write embedding under [model] as PROVIDER:NAME, such as "
                  "ollama:all-minilm.",
                  *name ? "Anthropic's format has no embeddings." : "The model has no name.");
        return NULL;
    }
    if (provider->is_embedded && !find_local(embedder, name, error))
        return NULL;
    embedder->name = embedder->local ? g_path_get_basename(embedder->local->path) : g_strdup(name);
    return g_steal_pointer(&embedder);
}

void embedder_free(Embedder *embedder)
{
    g_clear_pointer(&embedder->provider, provider_free);
    g_clear_pointer(&embedder->llama, llama_release);
    g_clear_pointer(&embedder->local, local_model_free);
    g_free(embedder->name);
    g_free(embedder);
}

const char *embedder_name(const Embedder *embedder)
{
    return embedder->name;
}

guint embedder_batch_size(const Embedder *embedder)
{
    return embedder->provider->is_near ? NEAR_BATCH : HOSTED_BATCH;
}

static gboolean make_reachable(Embedder *embedder, Cancel *cancel, GError **error)
{
    Provider *provider = embedder->provider;

    if (!embedder->local)
        return provider_read_key(provider, cancel, error);
    if (embedder->llama)
        return TRUE;
    embedder->llama =
        llama_start(embedder->settings, embedder->local, LOCAL_WINDOW, NULL, cancel, error);
    if (!embedder->llama)
        return FALSE;
    provider->base_url = g_strdup(llama_url(embedder->llama));
    provider->key = g_strdup(llama_key(embedder->llama));
    return TRUE;
}

/* The reply */

static GArray *read_vector(Embedder *embedder, const cJSON *numbers)
{
    g_autoptr(GArray) vector = g_array_new(FALSE, FALSE, sizeof(float));
    const cJSON *number;

    cJSON_ArrayForEach (number, numbers) {
        if (!cJSON_IsNumber(number) || !(fabs(number->valuedouble) <= G_MAXFLOAT))
            return NULL;
        float value = (float)number->valuedouble;
        g_array_append_val(vector, value);
    }
    if (!embedder->dimensions && vector->len <= MAX_DIMENSIONS)
        embedder->dimensions = vector->len;
    return vector->len && vector->len == embedder->dimensions ? g_steal_pointer(&vector) : NULL;
}

/* Rows may come in any order, so each names its text by `index`. */
static gboolean read_reply(Embedder *embedder, guint count, GArray **vectors, GError **error)
{
    const GString *body = http_body(embedder->provider->http);
    g_autoptr(cJSON) reply = json_parse(body->str, (gssize)body->len, NULL);
    const cJSON *row, *rows = json_get(reply, "data");
    guint read = 0;

    cJSON_ArrayForEach (row, rows) {
        gint64 index = json_int(row, "index", read);

        if (index < 0 || index >= count || vectors[index] ||
            !(vectors[index] = read_vector(embedder, json_get(row, "embedding"))))
            break;
        read++;
    }
    if (read == count && (guint)cJSON_GetArraySize(rows) == count)
        return TRUE;
    g_autofree char *address = provider_address(embedder->provider);
    return error_set(error, BELAY_ERROR_SERVER,
                     "The reply of %s does not hold a vector for each text, all of one length and "
                     "of at most %d numbers. %s",
                     address, MAX_DIMENSIONS, check_setting);
}

/* The request */

typedef struct {
    Embedder *embedder;
    gint64 timeout_ms;
    Cancel *cancel;
} Asking;

static char *write_body(const Embedder *embedder, const char *const *texts, guint count)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    cJSON *input = cJSON_AddArrayToObject(body, "input");

    for (guint i = 0; i < count; i++) {
        g_autofree char *text = provider_redact(embedder->provider, texts[i]);
        json_append_string(input, text);
    }
    json_set_string(body, "model", embedder->name);
    provider_extras_merge(body, embedder->provider->extras.body);
    return json_print(body);
}

static gboolean report_transfer(const Asking *asking, const GError *cause, GError **error)
{
    g_autofree char *address = provider_address(asking->embedder->provider);

    if (!cancel_allows(asking->cancel, error))
        return FALSE;
    return error_set(error, BELAY_ERROR_SERVER, "No answer came from %s: %s. %s", address,
                     cause->message, check_setting);
}

/* TRUE for a reply of any status. A limit on the rate is waited out, if the timeout allows. */
static gboolean post(const Asking *asking, const char *body, Failure *failure, GError **error)
{
    Provider *provider = asking->embedder->provider;
    const HttpRequest request = { .body = body,
                                  .body_length = strlen(body),
                                  .timeout_ms = asking->timeout_ms,
                                  .max_bytes = MAX_REPLY_BYTES };

    for (gint64 waited_ms = 0;;) {
        g_autoptr(GError) cause = NULL;

        if (!provider_send(provider, "/embeddings", &request, asking->cancel, &cause))
            return report_transfer(asking, cause, error);
        if (http_status(provider->http) / 100 == 2)
            return TRUE;
        failure_from_status(failure, provider);
        gint64 wait_ms = failure->wait_ms ? failure->wait_ms : waited_ms + FIRST_WAIT_MS;
        waited_ms += wait_ms;
        if (failure->status != 429 || failure->kind != FAILURE_PASSING ||
            waited_ms > asking->timeout_ms / 2)
            return TRUE;
        failure_clear(failure);
        if (!pause_for(wait_ms, NULL, asking->cancel, error))
            return FALSE;
    }
}

/* Servers limit the number of texts and the tokens of each, and one that is too long fails them
 * all. llama-server answers 500 to that. */
static gboolean may_be_about_texts(const Failure *failure)
{
    return failure->status == 400 || failure->status == 413 || failure->status == 422 ||
           failure->status == 500;
}

static gboolean takes_other_text(const Asking *asking)
{
    g_autofree char *body = write_body(asking->embedder, (const char *[]){ "Hello." }, 1);
    g_auto(Failure) failure = { 0 };

    return post(asking, body, &failure, NULL) && !failure.status;
}

static gboolean embed(const Asking *asking, const char *const *texts, guint count, GArray **vectors,
                      GError **error)
{
    Embedder *embedder = asking->embedder;
    g_autofree char *body = write_body(embedder, texts, count);
    g_auto(Failure) failure = { 0 };

    if (!post(asking, body, &failure, error))
        return FALSE;
    if (!failure.status)
        return read_reply(embedder, count, vectors, error);
    if (may_be_about_texts(&failure) && count > 1)
        return embed(asking, texts, count / 2, vectors, error) &&
               embed(asking, texts + count / 2, count - count / 2, vectors + count / 2, error);
    if (may_be_about_texts(&failure) && strlen(*texts) >= SHORTEST_CUT) {
        g_autofree char *half = g_utf8_substring(*texts, 0, g_utf8_strlen(*texts, -1) / 2);
        return embed(asking, (const char *[]){ half }, 1, vectors, error);
    }
    /* One text that is always refused must not hold up all that come after it. */
    if (may_be_about_texts(&failure) && embedder->dimensions && takes_other_text(asking)) {
        *vectors = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(float)), embedder->dimensions);
        return TRUE;
    }
    gboolean is_about_key = failure.status == 401 || failure.status == 403;
    return error_set(error, BELAY_ERROR_SERVER, "%s %s", failure.text,
                     is_about_key && failure.remedy ? failure.remedy : check_setting);
}

static void vector_free(gpointer vector)
{
    if (vector)
        g_array_unref(vector);
}

GPtrArray *embedder_embed(Embedder *embedder, const char *const *texts, guint count,
                          gint64 timeout_ms, Cancel *cancel, GError **error)
{
    const Asking asking = { embedder, timeout_ms, cancel };
    g_autoptr(GPtrArray) vectors = g_ptr_array_new_with_free_func(vector_free);
    guint batch = embedder_batch_size(embedder);

    if (!make_reachable(embedder, cancel, error))
        return NULL;
    g_ptr_array_set_size(vectors, (int)count);
    for (guint done = 0; done < count; done += batch)
        if (!embed(&asking, texts + done, MIN(batch, count - done),
                   (GArray **)vectors->pdata + done, error))
            return NULL;
    return g_steal_pointer(&vectors);
}
