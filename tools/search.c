/* search_files: ripgrep in the view, less the files that the model may not read unasked. */
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "tools/files.h"

/* Between a line's path, number and text, since a colon could be part of the path. After it comes
 * a colon for a match, or a dash for a line of context. */
#define SEPARATOR "\x1f"

enum {
    OUTPUT_BYTES = 1 << 20,
    FOOTER_BYTES = 400,
    MAX_CONTEXT_LINES = 200,
    RIPGREP_TROUBLE = 2,
};

typedef struct {
    guint shown, unshown; /* Matches. */
    gboolean full;
    GPtrArray *withheld; /* Paths. */
} SearchTally;

static void append_quoted(GString *command, const char *option, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);

    g_string_append_printf(command, " %s%s", option, quoted);
}

static void append_context(GString *command, const cJSON *args, const char *option, const char *key)
{
    gint64 lines = json_int(args, key, json_int(args, "context", 0));

    if (lines > 0)
        g_string_append_printf(command, " %s=%d", option, (int)MIN(lines, MAX_CONTEXT_LINES));
}

static CommandResult *run_ripgrep(Call *call, const FileTarget *target, GError **error)
{
    static const struct {
        const char *key, *option;
    } switches[] = {
        { "ignore_case", " --ignore-case" },
        { "literal", " --fixed-strings" },
        { "multiline", " --multiline --multiline-dotall" },
    };
    const char *glob = json_string(call->args, "glob", "");
    const char *pattern = json_string(call->args, "pattern", "");
    const char *type = json_string(call->args, "type", "");
    g_autofree char *path = files_path_for_command(call->env->project, target->resolved);
    g_autoptr(GString) text =
        g_string_new("set -o pipefail; rg --no-config --no-require-git --hidden --crlf --sort=path "
                     "--with-filename --line-number --max-columns=300 --max-columns-preview");

    append_quoted(text, "--field-match-separator=", SEPARATOR ":");
    append_quoted(text, "--field-context-separator=", SEPARATOR "-");
    append_context(text, call->args, "--before-context", "before");
    append_context(text, call->args, "--after-context", "after");
    for (gsize i = 0; i < G_N_ELEMENTS(switches); i++)
        if (json_true(call->args, switches[i].key))
            g_string_append(text, switches[i].option);
    if (*type)
        append_quoted(text, "--type=", type);
    if (*glob)
        append_quoted(text, "--glob=", g_str_has_prefix(glob, "./") ? glob + 2 : glob);
    append_quoted(text, "--glob=", "!.git");
    if (json_true(call->args, "files_only"))
        g_string_append(text, *pattern ? " --files-with-matches" : " --files");
    if (*pattern || !json_true(call->args, "files_only"))
        append_quoted(text, "--regexp=", pattern);
    append_quoted(text, "-- ", path);
    g_string_append_printf(text, " | head -c %d", OUTPUT_BYTES);
    return files_command(call, text->str, NULL, error);
}

static gboolean may_show(const Call *call, const FileTarget *target, const char *path)
{
    g_autofree char *resolved = workspace_resolve(call->env->workspace, path, NULL);
    g_autoptr(Gate) gate = NULL;

    return resolved &&
           (g_str_equal(resolved, target->resolved) ||
            (policy_judge_tool(call->env->policy, "read_file", TOOL_READS, resolved, &gate, NULL) &&
             !gate));
}

static void show_matches(Call *call, const FileTarget *target, const char *output,
                         SearchTally *tally)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    gboolean files_only = json_true(call->args, "files_only"), allowed = FALSE, gap = FALSE;
    gint64 limit = json_int(call->args, "limit", 0);
    g_autofree char *file = NULL;

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(g_strchomp(*line), SEPARATOR, 3);
        gap |= g_str_equal(*line, "--") && call->text->len;
        if (g_strv_length(fields) < (files_only ? 1 : 3))
            continue;
        const char *path = g_str_has_prefix(fields[0], "./") ? fields[0] + 2 : fields[0];
        gboolean is_match = files_only || *fields[1] == ':';
        tally->full |= call->text->len + strlen(*line) + FOOTER_BYTES > call->room ||
                       (limit > 0 && tally->shown >= limit && (is_match || gap));
        if (tally->full) {
            tally->unshown += is_match;
            continue;
        }
        if (g_strcmp0(file, path) != 0) {
            text_assign(&file, path);
            allowed = may_show(call, target, path);
            if (!allowed)
                g_ptr_array_add(tally->withheld, g_strdup(path));
        }
        if (!allowed)
            continue;
        g_string_append_printf(call->text, "%s%s%s%s\n", gap ? "--\n" : "", path,
                               files_only ? "" : fields[1], files_only ? "" : fields[2]);
        tally->shown += is_match;
        gap = FALSE;
    }
}

static void report(Call *call, const FileTarget *target, const CommandResult *result)
{
    g_autoptr(GPtrArray) withheld = g_ptr_array_new_with_free_func(g_free);
    SearchTally tally = { .withheld = withheld };
    gboolean files_only = json_true(call->args, "files_only");

    show_matches(call, target, result->out, &tally);
    guint found = tally.shown + tally.unshown;
    const char *or_more = strlen(result->out) >= OUTPUT_BYTES ? " or more" : "";
    if (tally.unshown)
        g_string_append_printf(call->text,
                               "[%u%s further %s are not shown. Narrow the pattern, "
                               "the path or the glob.]\n",
                               tally.unshown, or_more, files_only ? "files" : "matching lines");
    if (withheld->len) {
        g_autofree char *list = text_join(withheld, ", ");
        g_string_append_printf(call->text, "[Left out, as reading them needs approval: %s]\n",
                               list);
    } else if (found == 0) {
        g_string_append(call->text, strstr(result->out, "binary file matches")
                                        ? "The file matches, but it is binary.\n"
                                        : "No matches. Files that git ignores are searched only "
                                          "where path names them.\n");
    }
    if (result->exit_code == RIPGREP_TROUBLE)
        g_string_append_printf(call->text, "[The search was not complete: %s]\n", result->err);
    json_set_printf(call->result, "summary", "%u%s %s%s", found, or_more,
                    files_only ? "file" : "match",
                    found == 1   ? ""
                    : files_only ? "s"
                                 : "es");
}

/* ripgrep would wait for ever on a FIFO that it is given by name. */
static gboolean is_searchable(Workspace *ws, const FileTarget *target, GError **error)
{
    g_autoptr(GPtrArray) names = workspace_list(ws, target->given, NULL);
    int fd = names ? -1 : workspace_open_file(ws, target->given, error);

    if (fd >= 0)
        close(fd);
    return names || fd >= 0;
}

static gboolean search_target(Call *call, const FileTarget *target, GError **error)
{
    if (!is_searchable(call->env->workspace, target, error))
        return FALSE;
    g_autoptr(CommandResult) result = run_ripgrep(call, target, error);
    if (!result)
        return FALSE;
    if (result->end != COMMAND_EXITED)
        return error_set(error, BELAY_ERROR_FAILED,
                         "The search took too long or too much. Narrow the path or the glob.");
    if (result->exit_code == SHELL_EXIT_NOT_FOUND)
        return error_set(error, BELAY_ERROR_FAILED,
                         "ripgrep (rg) is not installed. Use grep -rn with run_command.");
    if (result->exit_code == RIPGREP_TROUBLE && !*result->out && strstr(result->err, "regex"))
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "%s\npattern is a regular expression for one line: put \\ before ( [ { "
                         ". * + ? | to match them as they are.",
                         g_strchomp(result->err));
    report(call, target, result);
    return TRUE;
}

static gboolean search_run(Call *call, GError **error)
{
    return files_run(call, search_target, error);
}

const Tool tool_search = {
    .name = "search_files",
    .description = "Find lines that match a regex. glob filters files, as in *.py.",
    .schema = "{\"type\":\"object\",\"required\":[\"pattern\"],\"properties\":{"
              "\"pattern\":{\"type\":\"string\"},\"path\":{\"type\":\"string\"},"
              "\"glob\":{\"type\":\"string\"},\"context\":{\"type\":\"integer\"},"
              "\"ignore_case\":{\"type\":\"boolean\"},\"files_only\":{\"type\":\"boolean\"}}}",
    .unadvertised = "{\"before\":\"integer\",\"after\":\"integer\",\"limit\":\"integer\","
                    "\"literal\":\"boolean\",\"multiline\":\"boolean\",\"type\":\"string\"}",
    .effect = TOOL_READS,
    .subject = "pattern",
    .run = search_run,
};
