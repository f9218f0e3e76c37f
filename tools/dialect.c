#include "tools/dialect.h"

#include "core/base/text.h"
#include "tools/diff-forms.h"

enum {
    /* A timeout from here up is more likely to be milliseconds than nearly three hours. */
    LEAST_TIMEOUT_MS = 10000,
    TASK_ID_BYTES = 32,
};

/* In both tables, other names are in lower case and without _ or -, as plain_name() makes them. */
static const struct {
    const char *tool, *others;
} tools[] = {
    { "run_command", "bash shell sh exec execute run terminal execcommand executebash localshell "
                     "executecommand shellcommand runshellcommand runterminalcmd runinterminal "
                     "container.exec" },
    { "outline", "" },
    { "read_file",
      "read view cat open openfile viewfile notebookread readmanyfiles readmultiplefiles" },
    { "write_file", "write create createfile writetofile savefile" },
    { "edit_file", "edit multiedit replace strreplace searchreplace replacestringinfile applypatch "
                   "replaceinfile patch strreplaceeditor strreplacebasededittool fileeditor" },
    { "list_directory", "ls list listdir listfiles printtree" },
    { "search_files", "grep rg ripgrep search grepsearch grepfiles searchfilecontent glob find "
                      "findfiles filesearch" },
    { "plan", "todowrite writetodos updateplan" },
    { "fetch_url", "fetch webfetch" },
    { "search_web", "websearch googlewebsearch" },
    { "remember", "savememory" },
    { "delegate", "task agent" },
    { "job", "bashoutput killshell killbash" },
};

/* An argument without a name of belay's changes nothing about a call, and is dropped. A row without
 * tools holds for all. */
static const struct {
    const char *tools, *argument, *others;
} arguments[] = {
    { "run_command", "command", "cmd script" },
    { "run_command", "workdir", "cwd dir directory dirpath workingdirectory" },
    { "run_command", "background", "runinbackground isbackground" },
    { "run_command", "timeout_ms", "" },
    { "run_command", NULL, "login yieldtimems maxoutputtokens securityrisk" },
    { "read_file", "offset", "startline linestart start startlineoneindexed" },
    { "read_file", "end_line", "lineend end endlineoneindexedinclusive" },
    { "read_file", "limit", "maxlines numlines" },
    { "read_file", "paths", "include files filepaths" },
    { "write_file", "content", "contents text filetext" },
    { "edit_file", "old_string", "oldstr oldtext old search" },
    { "edit_file", "new_string", "newstr newtext new replace" },
    { "edit_file", "replace_all", "allowmultiple" },
    { "edit_file", "patch", "input patchtext diff" },
    { "edit_file", NULL, "instruction" },
    { "search_files", "pattern", "query regex" },
    { "search_files", "glob", "include includepattern filepattern" },
    { "search_files", "ignore_case", "i caseinsensitive" },
    { "search_files", "files_only", "l fileswithmatches namesonly" },
    { "search_files", "context", "c contextlines" },
    { "search_files", "before", "b" },
    { "search_files", "after", "a" },
    { "search_files", "limit", "headlimit maxresults" },
    { "search_files", "literal", "fixedstrings" },
    { "search_files", NULL, "n linenumbers" },
    { "plan", "tasks", "todos plan" },
    { "fetch_url", NULL, "prompt" },
    { "job", "id", "bashid shellid jobid" },
    { "delegate", NULL, "subagenttype" },
    { "read_file write_file edit_file list_directory search_files outline", "path",
      "filepath file filename targetfile absolutepath dir directory dirpath "
      "targetdirectory notebookpath" },
    { NULL, NULL, "description explanation justification reason summary thought" },
};

static char *plain_name(const char *name)
{
    GString *plain = g_string_new(NULL);

    for (; *name; name++)
        if (!strchr("_- ", *name))
            g_string_append_c(plain, g_ascii_tolower(*name));
    return g_string_free(plain, FALSE);
}

/* Whether `name` is `own`, which may be NULL, or one of `others`, however it is spelled. */
static gboolean is_called(const char *name, const char *own, const char *others)
{
    g_autofree char *plain = plain_name(name), *plain_own = own ? plain_name(own) : NULL;
    g_auto(GStrv) names = g_strsplit(others, " ", -1);

    return g_strcmp0(plain, plain_own) == 0 || g_strv_contains((const char **)names, plain);
}

static cJSON *take(cJSON *args, const char *key)
{
    return cJSON_DetachItemFromObjectCaseSensitive(args, key);
}

/* Where both names are given, the other one stays, and the model is told that it is unknown. */
static void rename_arguments(const char *tool, cJSON *args)
{
    for (cJSON *item = cJSON_IsObject(args) ? args->child : NULL, *next; item; item = next) {
        next = item->next;
        for (gsize i = 0; i < G_N_ELEMENTS(arguments); i++) {
            const char *own = arguments[i].argument;

            if ((arguments[i].tools && !strstr(arguments[i].tools, tool)) ||
                !is_called(item->string, own, arguments[i].others))
                continue;
            if (!own)
                cJSON_Delete(cJSON_DetachItemViaPointer(args, item));
            else if (!json_get(args, own))
                json_set_take(args, own, cJSON_DetachItemViaPointer(args, item));
            break;
        }
    }
}

/* Models also write numbers as strings. */
static gint64 number_of(const cJSON *value)
{
    if (cJSON_IsString(value))
        return CLAMP(g_ascii_strtoll(value->valuestring, NULL, 10), -1, G_MAXINT);
    return cJSON_IsNumber(value) ? value->valueint : 0;
}

/* Commands */

/* ["bash", "-lc", SCRIPT] is SCRIPT, and any other list is a program with its arguments. */
static void join_command(cJSON *args)
{
    g_auto(GStrv) words = json_strv(args, "command");
    g_autoptr(GString) command = g_string_new(NULL);

    if (!*words || (int)g_strv_length(words) != cJSON_GetArraySize(json_get(args, "command")))
        return;
    if (g_strv_length(words) == 3 && g_regex_match_simple("(^|/)(ba|z)?sh$", words[0], 0, 0) &&
        g_regex_match_simple("^-l?c$", words[1], 0, 0)) {
        json_set_string(args, "command", words[2]);
        return;
    }
    for (char **word = words; *word; word++) {
        g_autofree char *quoted = words[1] ? text_shell_word(*word) : g_strdup(*word);
        g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
    }
    json_set_string(args, "command", command->str);
}

/* The folder goes into the command's text, where the rules and the user see it. */
static void enter_workdir(cJSON *args)
{
    const char *command = json_string(args, "command", NULL);

    if (!command || !json_string(args, "workdir", NULL))
        return;
    g_autoptr(cJSON) workdir = take(args, "workdir");
    const char *folder = workdir->valuestring;
    g_autofree char *quoted = text_shell_word(folder);
    if (*folder && !g_str_equal(folder, "."))
        json_set_printf(args, "command", "cd %s%s%s%s", *folder == '-' ? "./" : "", quoted,
                        strpbrk(command, ";&|\n#") ? " || exit\n" : " && ", command);
}

static void read_timeout(const char *name, cJSON *args, GString *remarks)
{
    g_autoptr(cJSON) given_ms = take(args, "timeout_ms");
    gint64 timeout = number_of(json_get(args, "timeout")), ms = number_of(given_ms);

    if (ms <= 0 && timeout >= (g_str_equal(name, "Bash") ? 1000 : LEAST_TIMEOUT_MS)) {
        ms = timeout;
        g_string_append_printf(
            remarks, "\n[timeout counts seconds, so %d was taken as milliseconds.]", (int)timeout);
    }
    gint64 seconds = (ms + 999) / 1000;
    if (ms > 0)
        json_set_number(args, "timeout", (double)seconds);
}

/* A command that is nothing but apply_patch, with the patch as a here-document or as one word. */
static gboolean take_patch(cJSON *args)
{
    g_autoptr(GRegex) form = g_regex_new(
        "\\A\\s*(?:cd ([\\w./-]+|'[^']*'|\"[^\"$`]*\") *(?:&&|\\|\\| exit\\n)\\s*)?apply_?patch *"
        "(?:<<-? *['\"]?(\\w+)['\"]? *\\n(.*)\\n\\2|('.*'|\".*\"))\\s*\\z",
        G_REGEX_DOTALL, 0, NULL);
    g_autofree char *command = g_utf8_make_valid(json_string(args, "command", ""), -1);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(form, command, 0, &match))
        return FALSE;
    g_autofree char *quoted_folder = g_match_info_fetch(match, 1);
    g_autofree char *word = g_match_info_fetch(match, 4);
    g_autofree char *folder = g_shell_unquote(quoted_folder, NULL);
    g_autofree char *patch =
        word && *word ? g_shell_unquote(word, NULL) : g_match_info_fetch(match, 3);
    if (!patch || !folder)
        return FALSE;
    while (args->child)
        cJSON_Delete(cJSON_DetachItemViaPointer(args, args->child));
    json_set_string(args, "patch", patch);
    json_set_string(args, "workdir", *folder ? folder : NULL);
    return TRUE;
}

/* Files */

/* One tool of Anthropic's does the work of three, by its "command". */
static const char *editor_tool(cJSON *args)
{
    const char *tool = json_is(args, "command", "view")          ? "read_file"
                       : json_is(args, "command", "create")      ? "write_file"
                       : json_is(args, "command", "str_replace") ? "edit_file"
                                                                 : NULL;

    if (tool)
        cJSON_Delete(take(args, "command"));
    return tool ? tool : "edit_file";
}

static void read_range(cJSON *args)
{
    g_autoptr(cJSON) range =
        cJSON_GetArraySize(json_get(args, "view_range")) == 2 ? take(args, "view_range") : NULL;
    g_autoptr(cJSON) end = take(args, "end_line");

    json_set_copy(args, "offset", cJSON_GetArrayItem(range, 0));
    gint64 first = MAX(number_of(json_get(args, "offset")), 1);
    gint64 last = number_of(range ? cJSON_GetArrayItem(range, 1) : end);
    if (last >= first)
        json_set_number(args, "limit", (double)(last - first + 1));
}

/* Of several files, the first stands as the call's subject. */
static void shape_read(cJSON *args)
{
    read_range(args);
    if (!json_get(args, "path"))
        json_set_copy(args, "path", cJSON_GetArrayItem(json_get(args, "paths"), 0));
}

static void read_diff_forms(cJSON *args)
{
    const char *given = json_string(args, "patch", "");
    g_autofree char *patch = diff_forms_unified_as_patch(given);
    cJSON *edits = json_get(args, "edits") ? NULL : diff_forms_blocks_as_edits(given);

    if (edits) {
        cJSON_Delete(take(args, "patch"));
        json_set_take(args, "edits", edits);
    } else if (patch) {
        json_set_string(args, "patch", patch);
    }
}

/* A patch and a list of edits stand in for the arguments that edit_file otherwise needs. */
static void shape_edit(cJSON *args)
{
    read_diff_forms(args);
    const char *patch = json_string(args, "patch", NULL);
    const char *heading = patch ? strstr(patch, " File: ") : NULL;
    cJSON *edits = json_get(args, "edits"), *edit;

    cJSON_ArrayForEach (edit, edits)
        rename_arguments("edit_file", edit);
    if (patch)
        json_set_printf(args, "path", "%.*s", heading ? (int)strcspn(heading + 7, "\r\n") : 0,
                        heading ? heading + 7 : "");
    if ((patch || edits) && !json_get(args, "old_string")) {
        json_set_string(args, "old_string", "");
        json_set_string(args, "new_string", "");
    }
}

static void shape_search(const char *name, cJSON *args)
{
    if (is_called(name, NULL, "glob find findfiles filesearch") && !json_get(args, "glob")) {
        json_set_take(args, "glob", take(args, "pattern"));
        json_set_string(args, "pattern", "");
        json_set_bool(args, "files_only", TRUE);
    }
    if (cJSON_IsBool(json_get(args, "case_sensitive"))) {
        g_autoptr(cJSON) sensitive = take(args, "case_sensitive");
        json_set_bool(args, "ignore_case", cJSON_IsFalse(sensitive));
    }
    if (json_is(args, "output_mode", "files_with_matches"))
        json_set_bool(args, "files_only", TRUE);
    if (json_is(args, "output_mode", "files_with_matches") ||
        json_is(args, "output_mode", "content"))
        cJSON_Delete(take(args, "output_mode"));
}

/* Plans and workers */

/* A list without ids is sent whole each time, so a task is known again by its title. */
static void shape_task(cJSON *task)
{
    static const char *const titles[] = { "content", "step", "description" };
    static const struct {
        const char *status, *others;
    } statuses[] = {
        { "todo", "pending notstarted open" },
        { "doing", "inprogress active started" },
        { "done", "completed complete finished" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(titles) && !json_get(task, "title"); i++)
        json_set_take(task, "title", take(task, titles[i]));
    for (gsize i = 0; i < G_N_ELEMENTS(statuses); i++)
        if (is_called(json_string(task, "status", "?"), statuses[i].status, statuses[i].others))
            json_set_string(task, "status", statuses[i].status);
    const char *title = json_string(task, "title", NULL);
    if (!title || json_get(task, "id"))
        return;
    g_autofree char *id = g_strcanon(g_ascii_strdown(title, -1), G_CSET_a_2_z G_CSET_DIGITS, '-');
    if (strlen(id) <= TASK_ID_BYTES && g_str_is_ascii(title))
        json_set_string(task, "id", id);
    else
        json_set_printf(task, "id", "%.*s-%04x", TASK_ID_BYTES - 5, id, g_str_hash(title) & 0xffff);
}

static void shape_plan(cJSON *args)
{
    cJSON *tasks = json_get(args, "tasks"), *task;

    cJSON_ArrayForEach (task, tasks)
        if (cJSON_IsObject(task))
            shape_task(task);
}

static const char *find_tool(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(tools); i++)
        if (is_called(name, tools[i].tool, tools[i].others))
            return tools[i].tool;
    return NULL;
}

const char *dialect_translate(const char *name, cJSON *args, GString *remarks)
{
    static const char *const prefixes[] = { "functions.", "default_api:", "default_api.", "mcp__",
                                            "repo_browser." };

    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++)
        name += g_str_has_prefix(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    const char *tool = find_tool(name);
    if (!tool)
        return name;
    if (g_str_equal(tool, "edit_file"))
        tool = editor_tool(args);
    rename_arguments(tool, args);

    if (g_str_equal(tool, "run_command")) {
        join_command(args);
        enter_workdir(args);
        if (take_patch(args))
            tool = "edit_file";
        read_timeout(name, args, remarks);
    }
    if (g_str_equal(tool, "read_file"))
        shape_read(args);
    else if (g_str_equal(tool, "edit_file"))
        shape_edit(args);
    else if (g_str_equal(tool, "search_files"))
        shape_search(name, args);
    else if (g_str_equal(tool, "plan"))
        shape_plan(args);
    else if (is_called(name, NULL, "killshell killbash"))
        json_set_bool(args, "stop", TRUE);
    else if (g_str_equal(tool, "delegate") && json_get(args, "prompt") &&
             !json_get(args, "workers"))
        json_set_take(json_append_object(cJSON_AddArrayToObject(args, "workers")), "task",
                      take(args, "prompt"));
    return tool;
}
