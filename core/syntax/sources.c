#include "core/syntax/sources.h"

#include "core/base/child.h"
#include "core/base/text.h"
#include "core/syntax/grammar.h"

#define MAX_LISTING_BYTES (16 << 20)
#define LISTING_LIMIT_MS 2000

/* The names of the files that are not ignored, each ended by a NUL. */
static GString *list_files(const Project *project, Cancel *cancel)
{
    const char *argv[] = { "rg",  "--files",       "--null", "--no-config",   "--no-require-git",
                           "-j1", "--no-messages", "-g",     "!node_modules", NULL };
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

/* Prefixes each path with a byte by which it sorts: the project's own code first, shallow first. */
static GPtrArray *choose_files(const GString *names)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *end = names->str + names->len;

    for (const char *name = names->str; name + strlen(name) < end; name += strlen(name) + 1) {
        const Language *language = strchr(name, '.') ? language_find(name) : NULL;
        int depth = 1;

        if (!language || g_str_equal(language->name, "json") || strchr(name, '\n'))
            continue;
        for (const char *at = name; *at && depth < 32; at++)
            depth += *at == '/';
        g_ptr_array_add(ranked,
                        g_strdup_printf("%c%s", depth + 32 * sources_is_secondary(name), name));
    }
    g_ptr_array_sort(ranked, text_compare);
    for (guint i = 0; i < MIN(ranked->len, SOURCES_MAX); i++)
        g_ptr_array_add(paths, g_strdup((char *)ranked->pdata[i] + 1));
    return paths;
}

GPtrArray *sources_list(const Project *project, Cancel *cancel)
{
    g_autoptr(GString) names = list_files(project, cancel);

    return choose_files(names);
}
