#include "core/sandbox/apparmor.h"

#include "core/base/paths.h"
#include "core/base/text.h"

#define PACKAGED_RUNNER "/usr/libexec/belay/belay-runner"

/* A profile names one path, so each other copy of belay gets a profile of its own. */
static char *profile_name(const char *runner)
{
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA1, runner, -1);

    return g_str_equal(runner, PACKAGED_RUNNER) ? g_strdup("belay")
                                                : g_strdup_printf("belay-%.8s", id);
}

/* AppArmor reads the path as a pattern. */
static char *escape_path(const char *path)
{
    GString *escaped = g_string_new(NULL);

    for (; *path; path++) {
        if (strchr("*?[]{}^\"\\", *path))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *path);
    }
    return g_string_free(escaped, FALSE);
}

char *apparmor_install_command(const char *runner, GError **error)
{
    g_autofree char *file = paths_data("core/sandbox/apparmor-profile.in");
    g_autofree char *template = text_load(file, error);

    if (!template)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(template, "\n", -1);
    g_autoptr(GString) profile = g_string_new(NULL);
    g_autofree char *name = profile_name(runner);
    g_autofree char *path = escape_path(runner);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) && **line != '#')
            g_string_append_printf(profile, "%s%s", profile->len ? " " : "", *line);
    g_string_replace(profile, "@NAME@", name, 1);
    g_string_replace(profile, "@RUNNER@", path, 1);
    g_autofree char *quoted = g_shell_quote(profile->str);
    return g_strdup_printf(
        "printf '%%s\\n' %s | sudo tee /etc/apparmor.d/%s && sudo apparmor_parser "
        "-r /etc/apparmor.d/%s",
        quoted, name, name);
}
