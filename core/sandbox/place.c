#include "core/sandbox/place.h"

#include "core/base/error.h"

/* The keys under [sandbox], which are also the names of the options. */
static const char *const keys[] = { [PLACE_IMAGE] = "image", [PLACE_REMOTE] = "remote" };
static const char *const path_prefixes[] = { "dir:", "tar:", "dockerfile:" };

static Place *place_new_take(PlaceKind kind, char *name, gboolean by_option)
{
    return g_memdup2(&(Place){ kind, name, by_option }, sizeof(Place));
}

void place_free(Place *place)
{
    g_free(place->name);
    g_free(place);
}

static char *with_absolute_path(const char *name, const char *base)
{
    for (gsize i = 0; i < G_N_ELEMENTS(path_prefixes); i++) {
        gsize length = strlen(path_prefixes[i]);

        if (g_ascii_strncasecmp(name, path_prefixes[i], length) != 0 || !name[length])
            continue;
        const char *path = name + length;
        /* A shell leaves a tilde alone in the middle of a word. */
        g_autofree char *absolute = g_str_has_prefix(path, "~/")
                                        ? g_canonicalize_filename(path + 2, g_get_home_dir())
                                        : g_canonicalize_filename(path, base);
        return g_strconcat(path_prefixes[i], absolute, NULL);
    }
    return g_strdup(name);
}

/* An empty option counts, since it is how to ask for this machine despite the settings. */
static Origin rank(const Settings *settings, PlaceKind kind)
{
    Origin origin = settings_origin(settings, "sandbox", keys[kind]);

    return origin == ORIGIN_OPTION || settings_text(settings, "sandbox", keys[kind], NULL)
               ? origin
               : ORIGIN_NONE;
}

Place *place_from_settings(const Project *project, const Settings *settings, GError **error)
{
    const char *image = settings_text(settings, "sandbox", "image", NULL);
    const char *remote = settings_text(settings, "sandbox", "remote", NULL);
    Origin of_image = rank(settings, PLACE_IMAGE), of_remote = rank(settings, PLACE_REMOTE);
    gboolean by_option = MAX(of_image, of_remote) == ORIGIN_OPTION;

    if (image && remote && of_image == of_remote) {
        error_set(error, BELAY_ERROR_USAGE,
                  "%s name two places, and commands run in one. Leave one of them out.",
                  by_option ? "--image and --remote" : "[sandbox] image and remote");
        return NULL;
    }
    if (remote && of_remote >= of_image)
        return place_new_take(PLACE_REMOTE, g_strdup(remote), by_option);
    if (!image || of_remote > of_image)
        return place_new_take(PLACE_HERE, NULL, by_option);
    return place_new_take(PLACE_IMAGE,
                          with_absolute_path(image, by_option ? project->start : project->root),
                          by_option);
}

gboolean place_equal(const Place *place, const Place *other)
{
    return place->kind == other->kind && g_strcmp0(place->name, other->name) == 0;
}

char *place_in_words(const Place *place)
{
    if (place->kind == PLACE_HERE)
        return g_strdup("on this machine");
    return g_strconcat(place->kind == PLACE_IMAGE ? "in the image " : "on ", place->name, NULL);
}

cJSON *place_to_json(const Place *place)
{
    if (place->kind == PLACE_HERE)
        return NULL;
    cJSON *json = cJSON_CreateObject();

    json_set_string(json, keys[place->kind], place->name);
    json_set_bool(json, "by_option", place->by_option);
    return json;
}

Place *place_from_json(const cJSON *json)
{
    if (!json)
        return place_new_take(PLACE_HERE, NULL, FALSE);
    PlaceKind kind = json_get(json, keys[PLACE_IMAGE]) ? PLACE_IMAGE : PLACE_REMOTE;

    return place_new_take(kind, g_strdup(json_string(json, keys[kind], "")),
                          json_true(json, "by_option"));
}
