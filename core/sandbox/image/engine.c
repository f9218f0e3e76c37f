#include "core/sandbox/image/engine.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/sandbox/image/layers.h"

#define SKOPEO "skopeo"

static const char *const programs[] = { "docker", "podman", SKOPEO };

/* One engine's try at one recipe. */
typedef struct {
    ImageTransfer *transfer;
    const Recipe *recipe;
    const char *engine;
    const cJSON *inspected; /* What the engine says of the image. */
    const char *address;    /* For skopeo: the image by its digest. */
} Attempt;

GPtrArray *engines_for(const Settings *settings, const Recipe *recipe, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    const char *wanted = settings_text(settings, "sandbox", "engine", "auto");
    gboolean takes_any = !g_ascii_strcasecmp(wanted, "auto");
    gboolean builds = recipe->kind == RECIPE_DOCKERFILE;

    for (gsize i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *path = g_find_program_in_path(programs[i]);

        if (path && (takes_any || !g_ascii_strcasecmp(wanted, programs[i])) &&
            !(builds && g_str_equal(programs[i], SKOPEO)))
            g_ptr_array_add(found, (gpointer)programs[i]);
    }
    if (found->len)
        return g_steal_pointer(&found);
    error_set(error, BELAY_ERROR_SANDBOX, "%s. Install one%s, or give dir:PATH or tar:PATH.",
              builds ? "A Dockerfile needs docker or podman"
                     : "An image's name needs docker, podman or skopeo",
              takes_any ? "" : " that [sandbox] engine allows");
    return NULL;
}

/* Docker and podman */

static gboolean export_root(gpointer data, const char *root, G_GNUC_UNUSED const char *scratch,
                            char ***environment, GError **error)
{
    const Attempt *attempt = data;
    const char *engine = attempt->engine, *id = json_string(attempt->inspected, "Id", "");

    transfer_begin(attempt->transfer, "Unpacking %s", attempt->recipe->source);
    /* The container never starts, so the image need not have this command. */
    g_autoptr(GString) made =
        transfer_ask(attempt->transfer, CHILD_ARGV(engine, "create", id, "true"), error);
    if (!made)
        return FALSE;
    const char *container = g_strstrip(made->str);
    gboolean ok = transfer_unpack_output(attempt->transfer, CHILD_ARGV(engine, "export", container),
                                         root, error);
    /* The container is removed even after a cancel, so this transfer has none. */
    g_autoptr(GString) removed = transfer_ask(&(ImageTransfer){ .spec = attempt->transfer->spec },
                                              CHILD_ARGV(engine, "rm", "-v", container), NULL);
    if (!removed)
        transfer_begin(attempt->transfer, "%s still has the container %s", engine, container);
    *environment = json_strv(json_get(attempt->inspected, "Config"), "Env");
    return ok;
}

static StoredImage *take_from_engine(Attempt *attempt, const char *name, GError **error)
{
    g_autoptr(GString) answer = transfer_ask(
        attempt->transfer, CHILD_ARGV(attempt->engine, "image", "inspect", name), error);

    if (!answer)
        return NULL;
    g_autoptr(cJSON) json = json_parse(answer->str, -1, NULL);
    attempt->inspected = cJSON_GetArrayItem(json, 0);
    const char *id = json_string(attempt->inspected, "Id", "");
    return store_obtain(g_str_has_prefix(id, "sha256:") ? id + strlen("sha256:") : id, export_root,
                        attempt, attempt->transfer->cancel, error);
}

static StoredImage *pull(Attempt *attempt, GError **error)
{
    const char *name = attempt->recipe->source;

    transfer_begin(attempt->transfer, "Pulling %s with %s", name, attempt->engine);
    return transfer_follow(attempt->transfer, CHILD_ARGV(attempt->engine, "pull", name), error)
               ? take_from_engine(attempt, name, error)
               : NULL;
}

/* Each new session builds, and the engine's own cache makes that quick. */
static StoredImage *build(Attempt *attempt, GError **error)
{
    const Recipe *recipe = attempt->recipe;
    g_autofree char *folder = g_dir_make_tmp("belay-build-XXXXXX", error);

    if (!folder)
        return NULL;
    g_autofree char *id_file = g_build_filename(folder, "id", NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, attempt->engine, "build", "--iidfile", id_file, "-f",
                            recipe->source, NULL);
    for (guint i = 0; i < recipe->build_options->len; i++)
        g_strv_builder_add(words, recipe->build_options->pdata[i]);
    g_strv_builder_add(words, recipe->context);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    transfer_begin(attempt->transfer, "Building %s with %s", recipe->source, attempt->engine);
    g_autofree char *id = transfer_follow(attempt->transfer, (const char *const *)argv, error)
                              ? text_load(id_file, error)
                              : NULL;
    paths_remove_tree(folder, NULL);
    return id ? take_from_engine(attempt, g_strstrip(id), error) : NULL;
}

/* skopeo */

static gboolean copy_layers(gpointer data, const char *root, const char *scratch,
                            char ***environment, GError **error)
{
    const Attempt *attempt = data;
    g_autofree char *layout = g_strconcat("oci:", scratch, ":image", NULL);

    return transfer_follow(attempt->transfer, CHILD_ARGV(SKOPEO, "copy", attempt->address, layout),
                           error) &&
           layers_unpack(attempt->transfer, scratch, root, environment, error);
}

/* Without its tag and its digest. A colon before the last slash is that of a port. */
static char *repository_of(const char *name)
{
    char *repository = g_strndup(name, strcspn(name, "@"));
    char *tag = strrchr(repository, ':');

    if (tag && !strchr(tag, '/'))
        *tag = '\0';
    return repository;
}

/* The id is the manifest's digest, which covers every layer. So no registry can put its own files
 * under the id of another's image. */
static StoredImage *pull_with_skopeo(Attempt *attempt, GError **error)
{
    const char *name = attempt->recipe->source, *digest = strchr(name, '@');
    g_autofree char *repository = repository_of(name);
    /* skopeo refuses a tag beside a digest. */
    g_autofree char *asked = g_strconcat("docker://", digest ? repository : name, digest, NULL);

    transfer_begin(attempt->transfer, "Pulling %s with " SKOPEO, name);
    g_autoptr(GString) manifest =
        transfer_ask(attempt->transfer, CHILD_ARGV(SKOPEO, "inspect", "--raw", asked), error);
    if (!manifest)
        return NULL;
    g_autofree char *id =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, manifest->str, (gssize)manifest->len);
    g_autofree char *address = g_strconcat("docker://", repository, "@sha256:", id, NULL);

    attempt->address = address;
    StoredImage *image = store_obtain(id, copy_layers, attempt, attempt->transfer->cancel, error);
    if (image)
        store_remember_id(name, id);
    return image;
}

/* With no XDG_RUNTIME_DIR, as under cron or su, skopeo looks for logins in /run/containers, and
 * fails if root's podman has closed that folder. Another folder lets it go on to those in HOME. */
static GStrv environment_for_skopeo(void)
{
    g_autofree char *logins = g_strdup_printf("/run/containers/%u/auth.json", getuid());
    g_autofree char *state = paths_state(NULL);

    return access(logins, R_OK) == 0
               ? g_get_environ()
               : g_environ_setenv(g_get_environ(), "XDG_RUNTIME_DIR", state, FALSE);
}

/* Choosing */

static StoredImage *find_without_network(Attempt *attempt)
{
    const char *name = attempt->recipe->source;

    if (!g_str_equal(attempt->engine, SKOPEO))
        return take_from_engine(attempt, name, NULL);
    g_autofree char *id = store_recall_id(name);
    return store_find(id);
}

static StoredImage *fetch(Attempt *attempt, GError **error)
{
    if (attempt->recipe->kind == RECIPE_DOCKERFILE)
        return build(attempt, error);
    if (!g_str_equal(attempt->engine, SKOPEO))
        return pull(attempt, error);
    g_auto(GStrv) environment = attempt->transfer->environment = environment_for_skopeo();
    StoredImage *image = pull_with_skopeo(attempt, error);

    attempt->transfer->environment = NULL;
    return image;
}

StoredImage *engine_get(ImageTransfer *transfer, const Recipe *recipe, GError **error)
{
    g_autoptr(GPtrArray) engines = engines_for(transfer->spec->settings, recipe, error);
    g_autoptr(GString) causes = g_string_new(NULL);
    StoredImage *image = NULL;

    if (!engines)
        return NULL;
    /* An image that the user built with one engine must not be pulled by another. */
    for (guint i = 0; recipe->kind == RECIPE_NAME && !image && i < engines->len; i++)
        image = find_without_network(&(Attempt){ transfer, recipe, .engine = engines->pdata[i] });
    for (guint i = 0; !image && i < engines->len && !cancel_is_raised(transfer->cancel); i++) {
        g_autoptr(GError) cause = NULL;

        image = fetch(&(Attempt){ transfer, recipe, .engine = engines->pdata[i] }, &cause);
        if (cause)
            g_string_append_printf(causes, "%s%s", causes->len ? "\n" : "", cause->message);
    }
    if (!image && cancel_allows(transfer->cancel, error))
        error_set(error, BELAY_ERROR_SANDBOX, "%s", causes->str);
    return image;
}
