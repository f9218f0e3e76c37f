/* Finds the user's compilers and interpreters outside the system folders. */
#include <stdlib.h>

#include "core/sandbox/allowlist.h"

/* Looked for in HOME, and around each folder on PATH. */
static const char *const known_folders[] = {
    ".cargo",
    ".rustup",
    ".pyenv",
    ".nvm",
    ".volta",
    ".fnm",
    ".bun",
    ".deno",
    ".rbenv",
    ".rvm",
    ".gem",
    ".asdf",
    ".sdkman",
    ".m2",
    ".gradle",
    ".ghcup",
    ".cabal",
    ".stack",
    ".opam",
    ".elan",
    ".dotnet",
    ".linuxbrew",
    ".local/lib",
    ".local/pipx",
    ".local/share/pipx",
    ".local/share/uv/tools",
    ".local/share/mise",
    ".local/share/fnm",
    ".local/share/pnpm",
    ".local/share/gem",
    ".local/share/virtualenvs",
    ".cache/pypoetry/virtualenvs",
};

const char *const toolchain_variables[] = {
    "CARGO_HOME",  "RUSTUP_HOME",      "PYENV_ROOT",  "NVM_DIR",       "VOLTA_HOME",   "PNPM_HOME",
    "BUN_INSTALL", "RBENV_ROOT",       "GEM_HOME",    "ASDF_DATA_DIR", "SDKMAN_DIR",   "JAVA_HOME",
    "GOROOT",      "GRADLE_USER_HOME", "DOTNET_ROOT", "VIRTUAL_ENV",   "CONDA_PREFIX", NULL,
};

static const char *const credential_files[] = {
    "credentials",
    "credentials.toml",
    "credentials.json",
    "auth.json",
    "auth.toml",
    "settings.xml",
    "settings-security.xml",
    "gradle.properties",

    ".npmrc",
    ".netrc",
    ".pypirc",
    ".condarc",
    ".env",
};

/* What a bin folder's programs expect beside it. */
static const char *const prefix_parts[] = { "lib", "lib64", "libexec", "include", "pyvenv.cfg" };
/* A prefix with one of these is one toolchain, to be shown whole. */
static const char *const prefix_marks[] = { "pyvenv.cfg", "conda-meta", "lib/node_modules",
                                            "pkg/tool", "lib/jrt-fs.jar" };

static gboolean exists(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* PATH may name HOME or /tmp, and commands must not get to read those whole. */
gboolean allowlist_is_too_wide(const Allowlist *allowlist, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *home = realpath(allowlist->home, NULL);
    g_autofree char *local = g_build_filename(home ? home : allowlist->home, ".local", NULL);
    g_autofree char *cache = g_build_filename(home ? home : allowlist->home, ".cache", NULL);

    return !real || path_below(local, real) || path_below(cache, real) ||
           path_below(allowlist->project->root, real) || path_below("/tmp", real) ||
           path_below("/var/tmp", real) || path_below("/run", real);
}

static void allow(Allowlist *allowlist, AllowedKind kind, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    const AllowedPath *allowed =
        allowlist_is_too_wide(allowlist, path) ? NULL : allowlist_add(allowlist, kind, path);

    for (gsize i = 0; allowed && i < G_N_ELEMENTS(credential_files); i++) {
        /* A toolchain's may not be there yet: `cargo login` can come in mid-session. */
        if (kind == ALLOWED_TOOLCHAIN)
            g_ptr_array_add(allowlist->hidden,
                            g_build_filename(allowed->real, credential_files[i], NULL));
        else
            allowlist_hide(allowlist, allowed->real, credential_files[i]);
    }
}

static void allow_known_around(Allowlist *allowlist, const char *entry)
{
    g_autofree char *closed = g_strconcat(entry, "/", NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(known_folders); i++) {
        g_autofree char *mark = g_strconcat("/", known_folders[i], "/", NULL);
        const char *place = strstr(closed, mark);
        if (place) {
            g_autofree char *folder = g_strndup(closed, place - closed + 1);
            allow(allowlist, ALLOWED_TOOLCHAIN, folder, known_folders[i]);
        }
    }
}

static void allow_path_entry(Allowlist *allowlist, const char *entry)
{
    g_autofree char *prefix = g_path_get_dirname(entry);

    allow_known_around(allowlist, entry);
    if (g_str_has_suffix(entry, "/bin") && !g_str_equal(prefix, allowlist->home)) {
        for (gsize i = 0; i < G_N_ELEMENTS(prefix_marks); i++)
            if (exists(prefix, prefix_marks[i]))
                allow(allowlist, ALLOWED_FOLDER, prefix, NULL);
        for (gsize i = 0; i < G_N_ELEMENTS(prefix_parts); i++)
            allow(allowlist, ALLOWED_FOLDER, prefix, prefix_parts[i]);
    }
    allow(allowlist, ALLOWED_FOLDER, entry, NULL);
}

/* A virtual environment links to the Python that made it, which need not be on PATH. A project can
 * hold any pyvenv.cfg, so the folder counts only if it is Python's own. */
static void allow_python_of(Allowlist *allowlist, const char *environment)
{
    g_autofree char *file = g_build_filename(environment, "pyvenv.cfg", NULL);
    g_autofree char *text = NULL;

    if (!g_file_test(file, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(file, &text, NULL, NULL))
        return;
    g_auto(GStrv) parts = g_regex_split_simple("^home *= *(/.*)/bin/?\\s*$", text,
                                               G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    if (!parts[0] || !parts[1])
        return;
    g_autofree char *lib = g_build_filename(parts[1], "lib", NULL);
    g_autofree char *bin = g_canonicalize_filename("bin", parts[1]);
    g_autoptr(GDir) folder = g_dir_open(lib, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *library = g_build_filename(lib, name, NULL);
        if (g_str_has_prefix(name, "py") && exists(library, "os.py"))
            allow_path_entry(allowlist, bin);
    }
}

static void allow_pythons(Allowlist *allowlist)
{
    static const char *const names[] = { ".venv", "venv", "env" };
    const char *const folders[] = { allowlist->project->root, allowlist->project->start };

    if (g_getenv("VIRTUAL_ENV"))
        allow_python_of(allowlist, g_getenv("VIRTUAL_ENV"));
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++)
        for (gsize n = 0; n < G_N_ELEMENTS(names); n++) {
            g_autofree char *environment = g_build_filename(folders[i], names[n], NULL);
            allow_python_of(allowlist, environment);
        }
}

void allowlist_add_toolchains(Allowlist *allowlist)
{
    const char *path = g_getenv("PATH");
    g_auto(GStrv) entries = g_strsplit(path ? path : "", ":", -1);

    for (gsize i = 0; i < G_N_ELEMENTS(known_folders); i++)
        allow(allowlist, ALLOWED_TOOLCHAIN, allowlist->home, known_folders[i]);
    for (const char *const *name = toolchain_variables; *name; name++)
        if (g_getenv(*name))
            allow(allowlist, ALLOWED_TOOLCHAIN, g_getenv(*name), NULL);
    for (char **entry = entries; *entry; entry++)
        if (g_path_is_absolute(*entry)) {
            g_autofree char *clean = g_canonicalize_filename(*entry, NULL);
            g_autofree char *prefix = g_path_get_dirname(clean);
            allow_path_entry(allowlist, clean);
            allow_python_of(allowlist, prefix);
        }
    allow_pythons(allowlist);
}
