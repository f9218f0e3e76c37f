/* What this machine's sandbox does besides when the session's place is an image. Until the image
 * has started, the sandbox only shows the view and runs belay's own programs. */
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/sandbox/image/source.h"
#include "core/sandbox/local-private.h"
#include "core/sandbox/probe.h"

#define TITLE_CHARACTERS 28

struct LocalImage {
    const SandboxSpec *spec;
    Pin *pin;        /* NULL until it has started. */
    char *titles[2]; /* For a copy, and for an overlay. */
    char *label, *briefing;
};

/* "python:3.12" for "docker.io/library/python:3.12", and "root" for "dir:/srv/root". */
static char *short_name(const char *name)
{
    g_autofree char *last = g_filename_display_basename(name);

    return text_headline(last, TITLE_CHARACTERS);
}

LocalImage *local_image_new(const SandboxSpec *spec)
{
    LocalImage *image = g_new0(LocalImage, 1);
    g_autofree char *name = short_name(spec->place->name);

    image->spec = spec;
    image->titles[FALSE] = g_strdup_printf("image %s, copy", name);
    image->titles[TRUE] = g_strdup_printf("image %s", name);
    return image;
}

void local_image_free(LocalImage *image)
{
    g_clear_pointer(&image->pin, pin_free);
    g_free(image->titles[FALSE]);
    g_free(image->titles[TRUE]);
    g_free(image->label);
    g_free(image->briefing);
    g_free(image);
}

static gboolean check_confinement(const SandboxProbe *probe, GError **error)
{
    return probe->confinement == CONFINE_BUBBLEWRAP ||
           error_set(error, BELAY_ERROR_SANDBOX, "An image needs bubblewrap. %s %s", probe->why,
                     probe->remedy);
}

static gboolean start(LocalSandbox *sandbox, Cancel *cancel, GError **error)
{
    LocalImage *image = sandbox->image;
    g_autoptr(Pin) pin = check_confinement(sandbox->probe, error)
                             ? pin_obtain(image->spec, sandbox->folder, cancel, error)
                             : NULL;

    if (!pin)
        return FALSE;
    local_sandbox_set_root_take(sandbox, box_root_new(sandbox, image->spec->settings, pin));
    if (!local_sandbox_try_shell(sandbox, cancel, error)) {
        local_sandbox_set_root_take(sandbox, NULL);
        return FALSE;
    }
    image->pin = g_steal_pointer(&pin);
    image->briefing = g_strconcat(
        "Commands run as root in a container image. What you install there lasts for this "
        "session, and is no part of your change.",
        g_str_has_suffix(sandbox->root->shell, "/bash") ? "" : " It has no bash: write for sh.",
        NULL);
    return TRUE;
}

gboolean local_image_start(gpointer place, Cancel *cancel, GError **error)
{
    LocalSandbox *sandbox = place;
    g_autoptr(GError) cause = NULL;

    if (!sandbox->image || sandbox->image->pin || start(sandbox, cancel, &cause))
        return TRUE;
    return cancel_allows(cancel, error) &&
           error_set(error, BELAY_ERROR_SANDBOX, "The image %s cannot start. %s",
                     sandbox->image->spec->place->name, cause ? cause->message : "");
}

void local_image_before_check(const LocalSandbox *sandbox)
{
    LocalImage *image = sandbox->image;

    if (!image || !image->pin)
        return;
    g_free(image->label);
    image->label = g_strdup_printf(
        "the image %s (%.*s)%s", image->pin->name, IMAGE_SHORT_ID, image->pin->image->id,
        box_root_is_changed(sandbox) ? " as this session changed it" : "");
}

static const LocalImage *image_of(gconstpointer place)
{
    return ((const LocalSandbox *)place)->image;
}

const char *local_image_title(gconstpointer place, gboolean overlay)
{
    return image_of(place)->titles[overlay != FALSE];
}

const char *local_image_label(gconstpointer place)
{
    return image_of(place)->label;
}

const char *local_image_briefing(gconstpointer place)
{
    return image_of(place)->briefing;
}

const char *local_image_setup(gconstpointer place)
{
    return image_of(place)->pin ? image_of(place)->pin->setup : NULL;
}

gboolean local_image_finish_setup(gpointer place, GError **error)
{
    return pin_finish_setup(image_of(place)->pin, error);
}

gboolean local_image_bequeath(gpointer place, const char *folder, GError **error)
{
    return pin_copy(((const LocalSandbox *)place)->folder, folder, error);
}

gboolean local_image_examine(const SandboxSpec *spec, GString *detail, GString *fix)
{
    g_autoptr(SandboxProbe) probe = sandbox_probe(spec->project, spec->settings);
    g_autoptr(GError) error = NULL;
    g_autoptr(Recipe) recipe = check_confinement(probe, &error)
                                   ? recipe_read(spec->project, spec->place->name, &error)
                                   : NULL;

    if (!recipe || !image_can_be_had(spec, recipe, &error)) {
        g_string_assign(fix, error ? error->message : "");
        return FALSE;
    }
    g_string_append(detail, " Only a session starts it.");
    for (guint i = 0; i < recipe->ignored->len; i++)
        g_string_append_printf(detail, " %s", (const char *)recipe->ignored->pdata[i]);
    return TRUE;
}
