#include "core/sandbox/image/pin.h"

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/sandbox/image/source.h"

#define FORMAT 1
#define PIN_FILE "pin.json"

static char *part_path(const char *sandbox_folder, const char *name)
{
    return g_build_filename(sandbox_folder, PIN_FOLDER, name, NULL);
}

void pin_free(Pin *pin)
{
    g_clear_pointer(&pin->image, stored_image_free);
    g_strfreev(pin->environment);
    g_free(pin->setup);
    g_free(pin->path);
    g_free(pin);
}

static gboolean save(const Pin *pin, GError **error)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    g_autofree char *folder = g_path_get_dirname(pin->path);

    json_set_number(json, "format", FORMAT);
    json_set_string(json, "name", pin->name);
    json_set_string(json, "id", pin->image->id);
    json_set_strv(json, "environment", pin->environment);
    json_set_string(json, "setup", pin->setup);
    g_autofree char *text = json_print(json);
    return paths_make_folder(folder, error) &&
           g_file_set_contents_full(pin->path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    error);
}

static void take_stored(Pin *pin, const cJSON *stored)
{
    pin->environment = json_strv(stored, "environment");
    pin->setup = g_strdup(json_string(stored, "setup", NULL));
}

/* What was installed on one image means nothing on another. */
static gboolean begin_anew(Pin *pin, const SandboxSpec *spec, const Recipe *recipe,
                           const char *sandbox_folder, GError **error)
{
    g_autofree char *layer = part_path(sandbox_folder, PIN_LAYER);

    for (guint i = 0; i < recipe->ignored->len; i++)
        sandbox_progress(spec, "In devcontainer.json, %s", (const char *)recipe->ignored->pdata[i]);
    if (g_file_test(layer, G_FILE_TEST_EXISTS))
        sandbox_progress(spec, "This is not the image that the session had before, so what its "
                               "commands installed there is gone.");
    pin->environment = recipe_environment(recipe, pin->image->environment);
    pin->setup = g_strdup(recipe->setup);
    return paths_remove_tree(layer, error) && save(pin, error);
}

Pin *pin_obtain(const SandboxSpec *spec, const char *sandbox_folder, Cancel *cancel, GError **error)
{
    g_autoptr(Pin) pin = g_new(Pin, 1);

    *pin = (Pin){ .path = part_path(sandbox_folder, PIN_FILE), .name = spec->place->name };
    g_autoptr(cJSON) stored = json_load(pin->path, NULL);
    const char *id = json_is(stored, "name", pin->name) ? json_string(stored, "id", NULL) : NULL;

    if (json_int(stored, "format", 0) > FORMAT) {
        error_set(error, BELAY_ERROR_STORAGE, "%s is from a newer belay. Update belay.", pin->path);
        return NULL;
    }
    /* A folder is the user's to mend, and is cheap to look at again. */
    pin->image = g_str_has_prefix(pin->name, "dir:") ? NULL : store_find(id);
    if (pin->image) {
        take_stored(pin, stored);
        return g_steal_pointer(&pin);
    }
    g_autoptr(Recipe) recipe = recipe_read(spec->project, pin->name, error);
    pin->image = recipe ? image_get(spec, recipe, cancel, error) : NULL;
    if (!pin->image)
        return NULL;
    if (g_strcmp0(pin->image->id, id) == 0)
        take_stored(pin, stored);
    else if (!begin_anew(pin, spec, recipe, sandbox_folder, error))
        return NULL;
    return g_steal_pointer(&pin);
}

gboolean pin_finish_setup(Pin *pin, GError **error)
{
    g_clear_pointer(&pin->setup, g_free);
    return save(pin, error);
}

static gboolean copy_part(const char *from, const char *to, const char *name, GError **error)
{
    g_autofree char *source = part_path(from, name), *folder = part_path(to, NULL);

    if (!g_file_test(source, G_FILE_TEST_EXISTS))
        return TRUE;
    if (!paths_make_folder(folder, error))
        return FALSE;
    /* A layer has whiteouts and extended attributes, which only --archive keeps. */
    g_autoptr(ChildResult) result = child_run(
        &(ChildSpec){ .argv = CHILD_ARGV("cp", "--archive", "--reflink=auto", source, folder) },
        NULL, error);
    return result && child_check(result, error);
}

gboolean pin_copy(const char *from, const char *to, GError **error)
{
    return copy_part(from, to, PIN_LAYER, error) && copy_part(from, to, PIN_FILE, error);
}

char *pin_read_id(const char *sandbox_folder)
{
    g_autofree char *path = part_path(sandbox_folder, PIN_FILE);
    g_autoptr(cJSON) stored = json_load(path, NULL);

    return g_strdup(json_string(stored, "id", NULL));
}
