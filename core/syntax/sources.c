#include "core/syntax/sources.h"

#include "core/base/child.h"
#include "core/base/products.h"
#include "core/base/text.h"

#define MAX_LISTING_BYTES (16 << 20)
#define MAX_FOR_TASK 200
#define LISTING_LIMIT_MS 2000

/* The names of the files that are not ignored, each ended by a NUL. */
static GString *list_files(const Project *project, Cancel *cancel)
{
    g_autofree const char **dependencies = product_dependency_names();
    g_autofree char *names = g_strjoinv(",", (char **)dependencies);
    g_autofree char *glob = g_strconcat("!{", names, "}", NULL);
    const char *argv[] = { "rg",  "--files",       "--null", "--no-config", "--no-require-git",
                           "-j1", "--no-messages", "-g",     glob,          NULL };
    ChildSpec spec = { .argv = argv, .folder = project->root, .err = CHILD_NULL };
    ChildRun run = { .timeout_ms = LISTING_LIMIT_MS,
                     .max_output_bytes = MAX_LISTING_BYTES,
                     .cancel = cancel };
    g_autoptr(ChildResult) result = child_run(&spec, &run, NULL);

    return result ? g_string_new_len(result->out->str, (gssize)result->out->len)
                  : g_string_new(NULL);
}

gboolean sources_is_secondary(const char *path)
{
    static const char *const marks[] = { "test",     "spec.",       "example", "vendor/", "bench",
                                         "fixtures", "third_party", "docs/",   "deps/",   ".min." };

    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
        for (const char *at = path; (at = strstr(at, marks[i])); at++)
            if (at == path || !g_ascii_isalpha(at[-1]) || *at == '.')
                return TRUE;
    return FALSE;
}

gboolean sources_is_code(const char *path)
{
    static const char others[] = " md markdown rst txt adoc org tex pdf doc docx rtf log patch "
                                 "diff po pot mo json jsonl yaml"
                                 " yml toml ini cfg conf properties xml plist lock sum mod csv tsv "
                                 "xls xlsx parquet db sqlite"
                                 " dat bin snap golden out expected map ipynb png jpg jpeg gif "
                                 "webp ico svg bmp mp3 mp4 wav ogg"
                                 " webm ttf otf woff woff2 eot zip gz tgz xz bz2 zst tar jar whl "
                                 "so a dll exe wasm pem key crt"
                                 " p12 env tfvars tfstate ";
    const char *dot = strrchr(path, '.');

    if (!dot || strchr(dot, '/') || product_is_file(path))
        return FALSE;
    g_autofree char *lower = g_ascii_strdown(dot + 1, -1),
                    *word = g_strconcat(" ", lower, " ", NULL);
    return !strstr(others, word);
}

gboolean sources_is_guide(const char *path)
{
    static const char *const names[] = {
        "Makefile",       "GNUmakefile",
        "justfile",       "CMakeLists.txt",
        "pyproject.toml", "requirements.txt",
        "tox.ini",        "package.json",
        "Cargo.toml",     "go.mod",
        "pom.xml",        "Gemfile",
        "composer.json",  NULL,
    };

    return g_strv_contains(names, path);
}

/* Prefixes each path with a byte by which it sorts. */
static GPtrArray *choose_files(const GString *names, const TaskWords *task)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *end = names->str + names->len;
    guint for_task = 0;

    for (const char *name = names->str; name + strlen(name) < end; name += strlen(name) + 1) {
        const char *last = strrchr(name, '/');
        gboolean is_wanted =
            for_task < MAX_FOR_TASK && task_words_occur_in(task, last ? last : name);
        int depth = 2;

        if ((!is_wanted && !sources_is_code(name) && !sources_is_guide(name)) || strchr(name, '\n'))
            continue;
        for_task += is_wanted;
        for (const char *at = name; *at && depth < 32; at++)
            depth += *at == '/';
        g_ptr_array_add(
            ranked,
            g_strdup_printf("%c%s", is_wanted ? 1 : depth + 32 * sources_is_secondary(name), name));
    }
    g_ptr_array_sort(ranked, text_compare);
    for (guint i = 0; i < MIN(ranked->len, SOURCES_MAX); i++)
        g_ptr_array_add(paths, g_strdup((char *)ranked->pdata[i] + 1));
    return paths;
}

GPtrArray *sources_list(const Project *project, const TaskWords *task, Cancel *cancel)
{
    g_autoptr(GString) names = list_files(project, cancel);

    return choose_files(names, task);
}
