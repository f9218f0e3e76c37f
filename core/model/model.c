#include "core/model/model.h"

#include "core/base/error.h"
#include "core/model/cache-marks.h"
#include "core/model/catalogue.h"
#include "core/model/error-wording.h"
#include "core/model/exchange.h"
#include "core/model/llama-server.h"
#include "core/model/model-cache.h"
#include "core/model/pricing.h"
#include "core/model/refused-tools.h"
#include "core/model/request-body.h"
#include "core/model/retry.h"
#include "core/model/scripted-model.h"
#include "core/model/sharing.h"
#include "core/model/truncation.h"
#include "core/model/workaround.h"

enum {
    STALL_S = 300,
    NEAR_STALL_S = 900,     /* A processor takes minutes to read a long prompt. */
    LARGEST_OUTPUT = 32000, /* Routers reserve credit for all that a request allows. */
    SMALL_WINDOW = 8192,
    DENSE_BYTES_PER_TOKEN = 3,
    SCRIPT_WINDOW = 32000,
};

struct Model {
    Listing *listing;
    cJSON *script; /* The steps that are left. With it, nothing below is set. */

    Settings *settings;
    Provider *provider;
    WireTarget target;
    char *author;
    gboolean is_described;
    RequestSize last_size;
    GHashTable *refused_tools; /* Names. */
    double discarded_cost;     /* Of replies that were thrown away. The next reply carries it. */

    LocalModel *local;
    Llama *llama;
};

gboolean model_is_set_up(const Settings *settings)
{
    return provider_is_chosen(settings);
}

static CacheLife cache_life(const Settings *settings, const ModelInfo *info)
{
    g_autofree char *group = catalogue_group(settings, info, "cache");

    if (settings_is(settings, group, "cache", "off"))
        return CACHE_OFF;
    if (settings_is(settings, group, "cache", "5m"))
        return CACHE_FIVE_MINUTES;
    return settings_is(settings, group, "cache", "1h") ? CACHE_HOUR : CACHE_AS_NEEDED;
}

/* Brings the target in line with the listing. */
static void update_target(Model *model)
{
    const ModelInfo *info = &model->listing->info;
    const Settings *settings = model->settings;
    WireTarget *target = &model->target;
    g_autofree char *effort_group = catalogue_group(settings, info, "effort");
    g_autofree char *temperature_group = catalogue_group(settings, info, "temperature");
    g_autofree char *limit_group = catalogue_group(settings, info, "max_output");
    const char *effort = settings_text(settings, effort_group, "effort", NULL);
    g_autofree char *lower = effort ? g_ascii_strdown(effort, -1) : NULL;

    g_free(model->author);
    model->author = g_strjoin(" ", info->provider, target->format->name, info->name, NULL);
    target->author = model->author;
    target->model = info->name;
    target->quirks |= model->listing->quirks | (info->vision == SUPPORT_NO ? QUIRK_NO_IMAGES : 0);
    target->effort = g_intern_string(lower);
    target->temperature = settings_number(settings, temperature_group, "temperature", -1);
    target->max_output =
        settings_count(settings, limit_group, "max_output", MIN(info->max_output, LARGEST_OUTPUT));
    target->is_claude = model->listing->is_claude;
    target->cache_life = cache_life(settings, info);
    target->extra_body = model->provider->extras.body;
    target->stamp = wire_new_stamp();
}

static void take_listing(Model *model, Listing *listing)
{
    if (model->local && !listing->info.window)
        listing->info.window = model->local->window;
    if (model->local && listing->info.vision == SUPPORT_UNKNOWN && !model->llama)
        listing->info.vision = SUPPORT_NO;
    catalogue_complete(model->provider, model->settings, listing);

    /* Callers keep the address of the info. */
    Listing old = *model->listing;
    *model->listing = *listing;
    *listing = old;
    listing_free(listing);
    update_target(model);
}

Model *model_open(const Settings *settings, const char *name, GError **error)
{
    const char *spec = name ? name : settings_text(settings, "model", "name", NULL);
    g_autoptr(Provider) provider = provider_open(settings, spec, &name, error);
    g_autoptr(LocalModel) local = NULL;

    if (!provider || (!provider->key_source.command && !provider_read_key(provider, NULL, error)))
        return NULL;
    if (name && !*name)
        name = NULL;
    if (provider->is_embedded) {
        local = local_model_find(name, error);
        if (!local || !llama_can_start(settings, local, error))
            return NULL;
        name = local->name;
    }
    if (!name && provider->preset && !provider->is_near) {
        error_set(error, BELAY_ERROR_USAGE,
                  "Name a model with --model; `belay models --provider %s` lists them.",
                  provider->preset->name);
        return NULL;
    }
    Model *model = g_new0(Model, 1);
    model->listing = listing_new(provider->name, "");
    model->settings = settings_copy(settings);
    model->target = (WireTarget){ .format = provider->format, .quirks = provider->quirks };
    model->refused_tools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    model->provider = g_steal_pointer(&provider);
    model->local = g_steal_pointer(&local);
    take_listing(model, listing_new(model->provider->name, name ? name : ""));
    return model;
}

Model *model_open_script(const cJSON *script)
{
    Model *model = g_new0(Model, 1);
    ModelInfo *info = &(model->listing = listing_new("demo", "scripted demo"))->info;

    info->window = SCRIPT_WINDOW;
    info->priced = TRUE;
    info->tools = SUPPORT_YES;
    model->script = cJSON_Duplicate(script, TRUE);
    return model;
}

void model_free(Model *model)
{
    if (!model)
        return;
    listing_free(model->listing);
    cJSON_Delete(model->script);
    g_clear_pointer(&model->settings, settings_free);
    g_clear_pointer(&model->provider, provider_free);
    g_clear_pointer(&model->llama, llama_release);
    g_clear_pointer(&model->local, local_model_free);
    g_clear_pointer(&model->refused_tools, g_hash_table_unref);
    g_free(model->author);
    g_free(model);
}

const ModelInfo *model_info(const Model *model)
{
    return &model->listing->info;
}

/* With no name, the server's only model will do. */
static Listing *pick(GPtrArray *listings, const char *name)
{
    for (guint i = 0; listings && i < listings->len; i++) {
        const Listing *listing = listings->pdata[i];
        if (*name ? g_str_equal(listing->info.name, name) : listings->len == 1)
            return g_ptr_array_steal_index(listings, i);
    }
    return NULL;
}

/* Fails only when no model is named and the server does not settle it. */
static gboolean describe(Model *model, gboolean may_load, const ModelListener *listener,
                         Cancel *cancel, GError **error)
{
    Provider *provider = model->provider;
    const char *name = model->listing->info.name;
    g_autoptr(GPtrArray) listings = catalogue_ask(provider, listener, cancel, *name ? NULL : error);
    Listing *listing = pick(listings, name);

    if (!listing && !*name)
        return listings && error_set(error, BELAY_ERROR_USAGE,
                                     "The server has %u models. Pass --model with a name from "
                                     "`belay models`.",
                                     listings->len);
    if (!listing)
        listing = listing_new(provider->name, name);
    if (!listing->loaded_window)
        catalogue_probe(provider, listing, may_load, listener, cancel);
    model->is_described = provider->was_reached && !cancel_is_raised(cancel) &&
                          (may_load || !(listing->quirks & QUIRK_TRUNCATES));
    take_listing(model, listing);
    return TRUE;
}

void model_describe(Model *model, Cancel *cancel)
{
    if (!model->script && !model->local && !model->is_described &&
        provider_read_key(model->provider, cancel, NULL))
        describe(model, FALSE, NULL, cancel, NULL);
}

/* Also after the server has died. */
static gboolean start_embedded(Model *model, const ModelListener *listener, Cancel *cancel,
                               GError **error)
{
    Provider *provider = model->provider;

    if (model->llama && llama_is_running(model->llama))
        return TRUE;
    g_clear_pointer(&model->llama, llama_release);
    model->llama = llama_start(model->settings, model->local, model->listing->info.window, listener,
                               cancel, error);
    if (!model->llama)
        return FALSE;
    g_free(provider->base_url);
    g_free(provider->key);
    provider->base_url = g_strdup(llama_url(model->llama));
    provider->key = g_strdup(llama_key(model->llama));
    return TRUE;
}

static gboolean make_reachable(Model *model, const ModelListener *listener, Cancel *cancel,
                               GError **error)
{
    return model->local ? start_embedded(model, listener, cancel, error)
                        : provider_read_key(model->provider, cancel, error);
}

gboolean model_prepare(Model *model, const ModelListener *listener, Cancel *cancel, GError **error)
{
    const Listing *listing = model->listing;

    if (model->script)
        return TRUE;
    if (!make_reachable(model, listener, cancel, error))
        return FALSE;
    if (model->is_described)
        return TRUE;
    if (!describe(model, TRUE, listener, cancel, error))
        return FALSE;
    if (listing->quirks & QUIRK_TRUNCATES && listing->loaded_window &&
        listing->loaded_window < SMALL_WINDOW)
        listener_notice(listener,
                        "Ollama gives %s only %" G_GINT64_FORMAT " tokens. For more, start it "
                        "with OLLAMA_CONTEXT_LENGTH=32768.",
                        listing->info.name, listing->loaded_window);
    return cancel_allows(cancel, error);
}

static void learn_window(Model *model, gint64 window, const ModelListener *listener)
{
    g_autoptr(GError) error = NULL;

    if (!window)
        return;
    if (!model->listing->info.window || window < model->listing->info.window)
        model->listing->info.window = window;
    if (!model->local && !model_cache_window_save(model->provider->base_url,
                                                  model->listing->info.name, window, &error))
        listener_notice(listener, "%s", error->message);
}

/* A reply to less than the whole request is thrown away: the part that went may be the goal. */
static gboolean check_whole(Model *model, const Exchange *exchange, const Usage *usage,
                            GError **error)
{
    gboolean cuts = (model->target.quirks & QUIRK_TRUNCATES) != 0;

    if (!model->provider->is_near)
        return TRUE;
    if (cuts && !model->listing->loaded_window && !model->last_size.bytes)
        describe(model, TRUE, exchange->listener, exchange->cancel, NULL);
    gint64 window = truncation_find(&model->last_size, exchange->request, usage,
                                    cuts ? model->listing->loaded_window : 0);
    if (!window)
        return TRUE;
    learn_window(model, window, exchange->listener);
    listener_notice(exchange->listener,
                    "The server truncated the request to its window of %" G_GINT64_FORMAT
                    " tokens. For Ollama, raise OLLAMA_CONTEXT_LENGTH.",
                    window);
    return error_set(error, BELAY_ERROR_OVERFLOW,
                     "The server dropped the part of the request that did not fit its window.");
}

/* Many servers that stand in for OpenAI have only the older format. */
static gboolean fall_back_to_chat(Model *model, const Failure *failure)
{
    if (model->target.format != &wire_responses ||
        (failure->status != 404 && failure->status != 405 && failure->status != 501) ||
        strstr(failure->words, "model"))
        return FALSE;
    model->target.format = &wire_chat;
    update_target(model);
    return TRUE;
}

static gboolean give_up_strict(Model *model)
{
    if (!(model->target.quirks & QUIRK_STRICT))
        return FALSE;
    model->target.quirks &= ~(guint)QUIRK_STRICT;
    return TRUE;
}

/* Some servers count the reply's limit against the window. A lower one may be all that it takes. */
static gboolean lower_output_limit(const Model *model, ModelRequest *request, const GString *body,
                                   const Failure *failure)
{
    gint64 window = failure->window ? failure->window : model->listing->info.window;
    gint64 room = window - (gint64)body->len / DENSE_BYTES_PER_TOKEN;

    if (room < window / 8 || room <= 0 || room >= wire_output_limit(&model->target, request) ||
        !wording_matches("completion|output|max_(new_)?tokens",
                         failure->words ? failure->words : ""))
        return FALSE;
    request->max_output = room;
    return TRUE;
}

/* Changes what is sent so as to avoid the failure. FALSE when nothing would. */
static gboolean work_around(Model *model, ModelRequest *request, const GString *body,
                            const Failure *failure, guint *tried, const ModelListener *listener)
{
    if (failure->kind == FAILURE_OVERFLOW) {
        learn_window(model, failure->window, listener);
        return lower_output_limit(model, request, body, failure);
    }
    if (failure->kind == FAILURE_TOO_LARGE) {
        if (workaround_drop_old_images(&model->target, request, listener))
            return TRUE;
        model->listing->info.max_request_bytes = (gint64)body->len * 3 / 4;
        return FALSE;
    }
    /* This comes first, since such an error may quote any word of the tool's schema. */
    if (refused_tools_explain(request, failure))
        return give_up_strict(model) ||
               refused_tools_learn(model->refused_tools, request, failure, listener);
    return workaround_apply(&model->target, request, body, failure, tried, listener) ||
           fall_back_to_chat(model, failure);
}

static void price(const Model *model, const ModelRequest *request, Usage *usage)
{
    /* A proxy passes on how much was written to the cache, but not for how long. */
    if (!usage->cache_written_for_hour && cache_marks_last_an_hour(&model->target, request))
        usage->cache_written_for_hour = usage->cache_written;
    pricing_apply(&model->listing->info, usage);
}

static ModelReply *send_until_answered(Model *model, const Exchange *given, GError **error)
{
    const ModelListener *listener = given->listener;
    ModelRequest request = *given->request;
    Exchange exchange = *given;
    Share share = { .settings = model->settings,
                    .provider = model->provider,
                    .listener = listener,
                    .cancel = given->cancel };
    guint tried = 0;

    exchange.request = &request;
    for (int attempt = 1; make_reachable(model, listener, exchange.cancel, error);) {
        g_auto(Failure) failure = { 0 };
        g_autoptr(GArray) tools = refused_tools_leave_out(model->refused_tools, given->request);
        request.tools = (const ToolSpec *)(gpointer)tools->data;
        request.tool_count = tools->len;
        g_autoptr(GString) body = request_body_write(&model->target, &request);
        if (!share_begin(&share, error))
            break;
        g_autoptr(ModelReply) reply = exchange_run(&exchange, body, &failure);
        share_end(&share, &failure, attempt);
        if (reply && !cancel_is_raised(exchange.cancel))
            return g_steal_pointer(&reply);
        price(model, &request, &failure.usage);
        model->discarded_cost += failure.usage.cost;
        if (!cancel_allows(exchange.cancel, error))
            break;
        if (work_around(model, &request, body, &failure, &tried, listener))
            continue;
        /* Anthropic answers with a 500 when it cannot compile the grammar of strict tools. */
        if (failure.status == 500 && model->target.format == &wire_anthropic)
            give_up_strict(model);
        if (failure.status == 401 && !model->local) /* It may be renewed before the next turn. */
            g_clear_pointer(&model->provider->key, g_free);
        if (!retry_wait(model->settings, model->provider, &failure, attempt++, listener,
                        exchange.cancel, error))
            break;
    }
    return NULL;
}

/* Behind a proxy that passes on only chats, a reply is the first sign of what the server is. */
static void learn_of_llama(Model *model, const ModelReply *reply)
{
    ModelInfo *info = &model->listing->info;

    model->target.quirks |= QUIRK_PROSE_BEFORE_CALL;
    info->may_be_weak &= reply->parameters < STRONG_FROM_BILLIONS;
    info->is_guided |= info->may_be_weak;
    info->drafts = info->is_guided;
}

static ModelReply *complete(Model *model, const Exchange *exchange, GError **error)
{
    guint quirks = model->target.quirks;
    g_autoptr(GError) cause = NULL;
    g_autoptr(ModelReply) reply = send_until_answered(model, exchange, &cause);

    if (!reply) {
        if (error_is(cause, BELAY_ERROR_SERVER)) { /* What was given up did not help. */
            model->target.quirks = quirks;
            g_hash_table_remove_all(model->refused_tools);
            update_target(model);
        }
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (model->target.quirks & QUIRK_NO_IMAGES)
        model->listing->info.vision = SUPPORT_NO;
    if (!model->is_described) /* The server was not up at first. */
        describe(model, TRUE, exchange->listener, exchange->cancel, NULL);
    if (reply->is_from_llama)
        learn_of_llama(model, reply);
    if (reply->is_dropped)
        return g_steal_pointer(&reply);
    if (reply->end == REPLY_MALFORMED) /* The same grammar would fail in the same way. */
        give_up_strict(model);
    price(model, exchange->request, &reply->usage);
    if (!check_whole(model, exchange, &reply->usage, error)) {
        model->discarded_cost += reply->usage.cost;
        return NULL;
    }
    if (reply->usage.priced) {
        reply->usage.cost += model->discarded_cost;
        model->discarded_cost = 0;
    }
    return g_steal_pointer(&reply);
}

ModelReply *model_complete(Model *model, const ModelRequest *request, const ModelListener *listener,
                           Cancel *cancel, GError **error)
{
    if (model->script) {
        const cJSON *step = request->tool_count ? model->script->child : NULL;
        ModelReply *reply = scripted_model_play(step, request, listener, cancel, error);
        if (reply && step)
            cJSON_DeleteItemFromArray(model->script, 0);
        if (reply)
            reply->message->model = g_strdup(model->listing->info.name);
        return reply;
    }
    double usual_s = model->provider->is_near ? NEAR_STALL_S : STALL_S;
    double stall_s = settings_number(model->settings, "model", "stall_seconds", usual_s);
    const Exchange exchange = {
        .provider = model->provider,
        .target = &model->target,
        .request = request,
        .listener = listener,
        .cancel = cancel,
        .stall_ms = (gint64)((stall_s > 0 && stall_s < 1e6 ? stall_s : 1e6) * 1000),
    };

    if ((model->local || !*model->listing->info.name) &&
        !model_prepare(model, listener, cancel, error))
        return NULL;
    return complete(model, &exchange, error);
}
