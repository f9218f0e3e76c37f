/* The list of a provider's models, for `belay models` and the screen. */
#include "core/model/catalogue.h"
#include "core/model/local-models.h"
#include "core/model/model.h"

enum {
    MAX_PROBED = 64, /* A longer list is a router's, which loads nothing. */
};

static GPtrArray *list_embedded(void)
{
    g_autoptr(GPtrArray) models = local_models();
    GPtrArray *listings = g_ptr_array_new_with_free_func((GDestroyNotify)listing_free);

    for (guint i = 0; i < models->len; i++) {
        const LocalModel *model = models->pdata[i];
        Listing *listing = listing_new("local", model->name);
        listing->info.window = model->window;
        listing->info.tools = SUPPORT_YES;
        listing->info.vision = SUPPORT_NO;
        g_ptr_array_add(listings, listing);
    }
    return listings;
}

/* A server may take names that it does not list. */
static void add_chosen(GPtrArray *listings, const Provider *provider, const char *name)
{
    for (guint i = 0; name && i < listings->len; i++)
        if (g_str_equal(((const Listing *)listings->pdata[i])->info.name, name))
            return;
    if (name)
        g_ptr_array_add(listings, listing_new(provider->name, name));
}

GPtrArray *model_list(const Settings *settings, Cancel *cancel, GError **error)
{
    const char *name = settings_text(settings, "model", "name", NULL);
    g_autoptr(Provider) provider = provider_open(settings, name, &name, error);

    if (!provider || !provider_read_key(provider, cancel, error))
        return NULL;
    GPtrArray *listings =
        provider->is_embedded ? list_embedded() : catalogue_ask(provider, NULL, cancel, error);
    if (!listings)
        return NULL;
    /* A name from the settings belongs to another provider if an option chose this one. */
    if (settings_origin(settings, "model", "name") >=
        MAX(settings_origin(settings, "model", "provider"),
            settings_origin(settings, "model", "base_url")))
        add_chosen(listings, provider, name);
    for (guint i = 0; i < listings->len; i++) {
        Listing *listing = listings->pdata[i];
        if (!listing->loaded_window && listings->len <= MAX_PROBED)
            catalogue_probe(provider, listing, FALSE, NULL, cancel);
        catalogue_complete(provider, settings, listing);
    }
    return listings;
}

void model_info_fill_row(const ModelInfo *info, cJSON *row)
{
    json_set_string(row, "provider", info->provider);
    json_set_string(row, "name", info->name);
    json_set_number(row, "window", (double)info->window);
    if (info->priced) {
        json_set_number(row, "input_price", info->input_price);
        json_set_number(row, "output_price", info->output_price);
    }
}
