/* Choosing a model: what a task needs rules models out, and price ranks the rest. */
#include "core/base/error.h"
#include "core/base/string-list.h"
#include "core/model/model.h"

/* An agent reads far more than it writes. */
static const double input_weight = 10;

/* Why the model will not do; or NULL. What is unknown rules nothing out. */
static char *find_lack(const ModelInfo *info, const ModelNeeds *needs)
{
    if (needs->vision && info->vision == SUPPORT_NO)
        return g_strdup_printf("%s cannot see images", info->name);
    if (needs->tools && info->tools == SUPPORT_NO)
        return g_strdup_printf("%s cannot call tools", info->name);
    if (info->window && info->window < needs->window)
        return g_strdup_printf("%s has a window of %" G_GINT64_FORMAT
                               " tokens, not %" G_GINT64_FORMAT,
                               info->name, info->window, needs->window);
    return NULL;
}

/* A need that nobody has confirmed, as the end of a sentence; or NULL. */
static const char *find_doubt(const ModelInfo *info, const ModelNeeds *needs)
{
    if (needs->vision && info->vision == SUPPORT_UNKNOWN)
        return "; whether it can see images is unknown";
    if (needs->window && !info->window)
        return "; whether its window is large enough is unknown";
    return NULL;
}

static gboolean is_better(const ModelInfo *a, const ModelInfo *b, const ModelNeeds *needs)
{
    if (!find_doubt(a, needs) != !find_doubt(b, needs))
        return !find_doubt(a, needs);
    if (a->priced != b->priced)
        return a->priced;
    return a->input_price * input_weight + a->output_price <
           b->input_price * input_weight + b->output_price;
}

/* Every model that the settings name. */
static GPtrArray *configured_names(const Settings *settings)
{
    static const char *const roles[] = { "name", "escalation", "planning", "worker", "summary" };
    g_autofree char **described = settings_names(settings, "model");
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (char **name = described; *name; name++)
        g_ptr_array_add(names, *name);
    for (gsize i = 0; i < G_N_ELEMENTS(roles); i++) {
        const char *name = settings_text(settings, "model", roles[i], NULL);
        if (name)
            string_list_add_once(names, name);
    }
    return names;
}

/* Adds to `lacks` why each other model is out. */
static Model *find_cheapest(const Settings *settings, const ModelNeeds *needs, Cancel *cancel,
                            GString *lacks)
{
    g_autoptr(GPtrArray) names = configured_names(settings);
    Model *best = NULL;

    for (guint i = 0; i < names->len; i++) {
        g_autoptr(Model) model = model_open(settings, names->pdata[i], NULL);
        if (!model)
            continue;
        model_describe(model, cancel);
        g_autofree char *lack = find_lack(model_info(model), needs);
        if (lack && !strstr(lacks->str, lack))
            g_string_append_printf(lacks, "; %s", lack);
        if (!lack && (!best || is_better(model_info(model), model_info(best), needs))) {
            model_free(best);
            best = g_steal_pointer(&model);
        }
    }
    return best;
}

static char *explain(const char *lead, const ModelInfo *info, const char *verdict,
                     const ModelNeeds *needs)
{
    const char *doubt = find_doubt(info, needs);

    return g_strconcat(lead, *lead ? ". " : "", *info->name ? info->name : "The server's model",
                       verdict, doubt ? doubt : "", ".", NULL);
}

Model *model_route(const Settings *settings, const char *wanted, const ModelNeeds *needs,
                   Cancel *cancel, char **why, GError **error)
{
    g_autoptr(Model) first = model_open(settings, wanted, error);

    if (!first)
        return NULL;
    if (needs->window || needs->tools || needs->vision)
        model_describe(first, cancel);
    g_autofree char *lack = find_lack(model_info(first), needs);
    if (!lack) {
        *why = explain("", model_info(first),
                       wanted ? " was asked for" : " is the model in the settings", needs);
        return g_steal_pointer(&first);
    }
    g_autoptr(GString) lacks = g_string_new(lack);
    g_autoptr(Model) best = find_cheapest(settings, needs, cancel, lacks);
    if (!cancel_allows(cancel, error))
        return NULL;
    if (!best) {
        error_set(error, BELAY_ERROR_USAGE,
                  "No model meets the task's needs: %s. Name another, add it to your settings as "
                  "[model NAME], or ask for less in the card.",
                  lacks->str);
        return NULL;
    }
    *why = explain(lacks->str, model_info(best),
                   model_info(best)->priced ? " is the cheapest model that meets the needs"
                                            : " meets the needs, at an unknown price",
                   needs);
    return g_steal_pointer(&best);
}
