#include "core/policy/trust.h"

#include "core/base/error.h"
#include "core/base/fault.h"
#include "core/base/paths.h"
#include "core/base/plain-file.h"
#include "core/base/string-list.h"
#include "core/base/text.h"
#include "core/sandbox/image/recipe.h"

/* The record is this and a digest. One in another version matches nothing, so belay asks again. */
#define RECORD_NAME "belay trust "
#define RECORD_PREFIX RECORD_NAME "1 "

/* The two have a record each. So a devcontainer.json that nobody uses can change, and the settings
 * stay trusted. */
typedef enum {
    PART_SETTINGS,
    PART_IMAGE,
} TrustPart;

static GPtrArray *list_names(const Project *project, TrustPart part)
{
    if (part == PART_IMAGE)
        return recipe_files_of_project(project);
    GPtrArray *names = g_ptr_array_new();

    g_ptr_array_add(names, ".belay/config");
    g_ptr_array_add(names, ".mcp.json");
    return names;
}

/* NULL with no error where there is no such file. */
static char *read_file(const Project *project, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(project->root, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS) ? plain_file_load(path, error) : NULL;
}

/* NULL with no error where there is nothing to trust. */
static char *make_record(const Project *project, TrustPart part, GError **error)
{
    g_autoptr(GPtrArray) names = list_names(project, part);
    g_autoptr(GString) all = g_string_new(NULL);

    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GError) cause = NULL;
        g_autofree char *text = read_file(project, names->pdata[i], &cause);

        if (cause) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        if (text)
            g_string_append_printf(all, "%s %zu\n%s", (const char *)names->pdata[i], strlen(text),
                                   text);
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all->str, -1);
    return all->len ? g_strconcat(RECORD_PREFIX, digest, "\n", NULL) : NULL;
}

static char *record_path(const Project *project, TrustPart part)
{
    return g_build_filename(project->state_dir, part == PART_IMAGE ? "trust-image" : "trust", NULL);
}

static Trust state_of(const Project *project, TrustPart part)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *record = make_record(project, part, &error);
    g_autofree char *path = record_path(project, part);
    g_autofree char *stored = NULL;

    if (!record)
        return error ? TRUST_MISSING : TRUST_NOTHING_TO_TRUST;
    g_file_get_contents(path, &stored, NULL, NULL);
    return g_strcmp0(stored, record) == 0 ? TRUST_GIVEN : TRUST_MISSING;
}

Trust trust_state(const Project *project)
{
    return state_of(project, PART_SETTINGS);
}

Trust trust_state_of_all(const Project *project)
{
    Trust settings = state_of(project, PART_SETTINGS), image = state_of(project, PART_IMAGE);

    return settings == TRUST_NOTHING_TO_TRUST || image == TRUST_MISSING ? image : settings;
}

gboolean trust_covers_image(const Project *project, const GPtrArray *files)
{
    g_autoptr(GPtrArray) names = list_names(project, PART_IMAGE);

    for (guint i = 0; i < files->len; i++)
        if (!string_list_has(names, files->pdata[i]))
            return FALSE;
    return state_of(project, PART_IMAGE) == TRUST_GIVEN;
}

char *trust_describe(const Project *project)
{
    g_autoptr(GPtrArray) names = list_names(project, PART_SETTINGS);
    g_autoptr(GPtrArray) of_images = list_names(project, PART_IMAGE);
    GString *out = g_string_new(NULL);

    g_ptr_array_extend(names, of_images, NULL, NULL);
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = read_file(project, names->pdata[i], &error);

        if (!text && !error)
            continue;
        g_auto(GStrv) lines = g_strsplit(text ? g_strchomp(text) : error->message, "\n", -1);
        g_autofree char *name = text_printable(names->pdata[i]);
        g_string_append_printf(out, "## %s\n\n", name);
        /* Indented, since the content could close a fence; and with nothing in it hidden. */
        for (char **line = lines; *line; line++) {
            g_autofree char *shown = text_printable(g_strchomp(*line));
            g_string_append_printf(out, "    %s\n", shown);
        }
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, FALSE);
}

static gboolean grant(const Project *project, TrustPart part, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *record = make_record(project, part, &cause);
    g_autofree char *path = record_path(project, part);

    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    g_autofree char *stored = text_load(path, NULL);
    if (stored && g_str_has_prefix(stored, RECORD_NAME) && !g_str_has_prefix(stored, RECORD_PREFIX))
        return error_set(
            error, BELAY_ERROR_STORAGE,
            "%s is from a newer belay. Use that one, or run `belay trust --revoke` first.", path);
    return !record ||
           (fault_allows("trust", error) && paths_make_folder(project->state_dir, error) &&
            g_file_set_contents(path, record, -1, error));
}

gboolean trust_grant(const Project *project, GError **error)
{
    return grant(project, PART_SETTINGS, error) && grant(project, PART_IMAGE, error);
}

gboolean trust_revoke(const Project *project, GError **error)
{
    g_autofree char *settings = record_path(project, PART_SETTINGS);
    g_autofree char *image = record_path(project, PART_IMAGE);

    return paths_remove_tree(settings, error) && paths_remove_tree(image, error);
}
