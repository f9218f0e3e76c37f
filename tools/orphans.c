#include "tools/orphans.h"

#include "core/agent/reply-check.h"
#include "core/syntax/syntax.h"

enum {
    MAX_FILE_BYTES = 128 * 1024, /* A larger one is not worth parsing twice. */
    SEARCH_MS = 5000,
    MAX_NAMES = 3,
    MIN_NAME_BYTES = 3,
    MAX_LINES = 8, /* A name that is on more lines is probably also someone else's. */
};

static GPtrArray *definitions_in(const char *path, GBytes *text)
{
    g_autoptr(SyntaxTree) tree = syntax_parse(path, text);

    return tree ? syntax_definitions(tree) : NULL;
}

static gboolean has_name(gconstpointer definition, gconstpointer name)
{
    return g_str_equal(((const Definition *)definition)->name, name);
}

static gboolean may_show(const Call *call, const char *path)
{
    g_autofree char *resolved = workspace_resolve(call->env->workspace, path, NULL);
    g_autoptr(Gate) gate = NULL;

    return resolved &&
           policy_judge_tool(call->env->policy, "read_file", TOOL_READS, resolved, &gate, NULL) &&
           !gate;
}

static gboolean is_plain_name(const char *name)
{
    return !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

/* The name that is new at the same place among the definitions; else NULL. */
static const char *find_new_name(GPtrArray *old, const GPtrArray *now, guint index)
{
    const char *name = old->len == now->len ? ((const Definition *)now->pdata[index])->name : NULL;

    return name && !g_ptr_array_find_with_equal_func(old, name, has_name, NULL) ? name : NULL;
}

static void report_uses(Call *call, const char *name, const char *new_name, const char *extension)
{
    g_autofree char *glob = g_strconcat("*", extension, NULL);
    g_autofree char *quoted_glob = g_shell_quote(glob), *quoted_name = g_shell_quote(name);
    g_autofree char *command = g_strdup_printf(
        "rg --no-config --no-require-git --line-number --max-columns=200 --word-regexp "
        "--fixed-strings --glob=%s --regexp=%s . | head -n %d | sort -t: -k1,1 -k2n",
        quoted_glob, quoted_name, MAX_LINES + 1);
    const Command search = { .text = command, .timeout_ms = SEARCH_MS, .uses_own_programs = TRUE };
    g_autoptr(CommandResult) result = call_run(call, &search, RUN_QUIETLY, NULL);
    g_auto(GStrv) lines = g_strsplit(result ? g_strchomp(result->out) : "", "\n", -1);
    g_autoptr(GString) uses = g_string_new(NULL), files = g_string_new(NULL);

    if (g_strv_length(lines) > MAX_LINES)
        return;
    for (char **line = lines; *line; line++) {
        const char *use = g_str_has_prefix(*line, "./") ? *line + 2 : *line;
        g_autofree char *path = g_strndup(use, strcspn(use, ":"));

        if (!g_str_has_suffix(path, extension) || !may_show(call, path))
            continue;
        g_autofree char *quoted = g_shell_quote(path);
        g_string_append_printf(uses, "\n%s", use);
        if (!g_str_has_suffix(files->str, quoted))
            g_string_append_printf(files, " %s", quoted);
    }
    if (!uses->len)
        return;
    g_string_append_printf(call->text,
                           "\nThis file no longer defines %s, but these lines still name it:%s",
                           name, uses->str);
    if (new_name && is_plain_name(name) && is_plain_name(new_name)) {
        g_string_append_printf(call->text,
                               "\nIf all of them meant it, rename them with run_command: "
                               "sed -i -- 's/\\<%s\\>/%s/g'%s",
                               name, new_name, files->str);
        reply_check_expect_call(call->actor);
    }
}

void orphans_report(Call *call, const char *path, GBytes *before, GBytes *after)
{
    const char *extension = strrchr(path, '.');
    guint reported = 0;

    if (!before || !extension || g_bytes_get_size(before) > MAX_FILE_BYTES ||
        g_path_is_absolute(path))
        return;
    g_autoptr(GPtrArray) old = definitions_in(path, before);
    g_autoptr(GPtrArray) now = old && old->len ? definitions_in(path, after) : NULL;

    for (guint i = 0; now && i < old->len && reported < MAX_NAMES; i++) {
        const char *name = ((const Definition *)old->pdata[i])->name;
        guint first = i;

        g_ptr_array_find_with_equal_func(old, name, has_name, &first);
        if (first < i || strlen(name) < MIN_NAME_BYTES ||
            g_ptr_array_find_with_equal_func(now, name, has_name, NULL))
            continue;
        report_uses(call, name, find_new_name(old, now, i), extension);
        reported++;
    }
}
