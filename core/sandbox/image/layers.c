#include "core/sandbox/image/layers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/sandbox/resolve.h"
#include "core/sandbox/runner-client.h"

enum {
    MAX_JSON_BYTES = 16 << 20,
    MAX_INDEX_DEPTH = 4,
    MAX_LAYERS = 500,
};

/* The files of one image, from the folder. */
typedef struct {
    int folder;
    char *config;
    GPtrArray *layers;
} ImageFiles;

static void listing_clear(ImageFiles *listing)
{
    fd_clear(&listing->folder);
    g_free(listing->config);
    g_ptr_array_unref(listing->layers);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ImageFiles, listing_clear)

static gboolean has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;

    return lstat(path, &status) == 0;
}

gboolean layers_are_in(const char *folder)
{
    return (has(folder, "oci-layout") || has(folder, "manifest.json")) && !has(folder, "bin");
}

static int open_part(const ImageFiles *listing, const char *path, GError **error)
{
    int fd = open_in_root(listing->folder, path, O_RDONLY | O_NONBLOCK);

    if (fd < 0)
        error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot read its part \"%.200s\"", path);
    return fd;
}

static cJSON *load_part(const ImageFiles *listing, const char *path, GError **error)
{
    int fd = open_part(listing, path, error);

    if (fd < 0)
        return NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    gsize length = file ? g_mapped_file_get_length(file) : 0;
    g_autofree char *text = length && length <= MAX_JSON_BYTES
                                ? g_strndup(g_mapped_file_get_contents(file), length)
                                : NULL;
    cJSON *json = text ? json_parse(text, -1, NULL) : NULL;

    close(fd);
    if (!json)
        error_set(error, BELAY_ERROR_SANDBOX, "Its part \"%.200s\" is not JSON of up to 16 MiB.",
                  path);
    return json;
}

static char *blob_path(const cJSON *descriptor)
{
    return g_strdelimit(g_strconcat("blobs/", json_string(descriptor, "digest", ""), NULL), ":",
                        '/');
}

/* As Go names it, which is how images do. */
static const char *processor(void)
{
    static const char *const names[][2] = {
        { "x86_64", "amd64" }, { "aarch64", "arm64" }, { "i686", "386" }, { "armv7l", "arm" }
    };
    struct utsname system;

    uname(&system);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(system.machine, names[i][0]))
            return names[i][1];
    return g_intern_string(system.machine);
}

static const cJSON *choose_manifest(const cJSON *index)
{
    const cJSON *entry;

    cJSON_ArrayForEach (entry, json_get(index, "manifests")) {
        const cJSON *platform = json_get(entry, "platform");

        if (!platform ||
            (json_is(platform, "os", "linux") && json_is(platform, "architecture", processor())))
            return entry;
    }
    return NULL;
}

static gboolean list_oci(ImageFiles *listing, const char *path, int depth, GError **error)
{
    g_autoptr(cJSON) json = load_part(listing, path, error);
    const cJSON *layer, *chosen = choose_manifest(json);

    if (!json)
        return FALSE;
    if (chosen && depth < MAX_INDEX_DEPTH) {
        g_autofree char *next = blob_path(chosen);
        return list_oci(listing, next, depth + 1, error);
    }
    if (!json_get(json, "config"))
        return error_set(error, BELAY_ERROR_SANDBOX, "It holds no image for Linux on %s.",
                         processor());
    listing->config = blob_path(json_get(json, "config"));
    cJSON_ArrayForEach (layer, json_get(json, "layers"))
        g_ptr_array_add(listing->layers, blob_path(layer));
    return TRUE;
}

static gboolean list_docker(ImageFiles *listing, GError **error)
{
    g_autoptr(cJSON) json = load_part(listing, "manifest.json", error);
    const cJSON *first = cJSON_GetArrayItem(json, 0);
    g_auto(GStrv) layers = json_strv(first, "Layers");

    listing->config = g_strdup(json_string(first, "Config", ""));
    for (char **layer = layers; *layer; layer++)
        g_ptr_array_add(listing->layers, g_strdup(*layer));
    return json != NULL;
}

static gboolean unpack_each(ImageTransfer *transfer, const ImageFiles *listing, const char *root,
                            GError **error)
{
    if (listing->layers->len > MAX_LAYERS)
        return error_set(error, BELAY_ERROR_SANDBOX, "It has more than %d layers.", MAX_LAYERS);
    for (guint i = 0; i < listing->layers->len; i++) {
        int fd = open_part(listing, listing->layers->pdata[i], error);

        transfer_begin(transfer, "Unpacking layer %u of %u", i + 1, listing->layers->len);
        gboolean ok = fd >= 0 && transfer_unpack(transfer, fd, root, UNPACK_LAYER, error);
        fd_clear(&fd);
        if (!ok)
            return FALSE;
    }
    return TRUE;
}

gboolean layers_unpack(ImageTransfer *transfer, const char *folder, const char *root,
                       char ***environment, GError **error)
{
    g_auto(ImageFiles) listing = { .folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC),
                                   .layers = g_ptr_array_new_with_free_func(g_free) };
    gboolean is_listed = has(folder, "manifest.json") ? list_docker(&listing, error)
                                                      : list_oci(&listing, "index.json", 0, error);
    g_autoptr(cJSON) config = is_listed ? load_part(&listing, listing.config, error) : NULL;

    if (!config)
        return FALSE;
    *environment = json_strv(json_get(config, "config"), "Env");
    return unpack_each(transfer, &listing, root, error);
}
