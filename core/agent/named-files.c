#include "core/agent/named-files.h"

#include "core/agent/context.h"
#include "core/agent/view.h"
#include "core/base/string-list.h"
#include "core/base/text.h"

enum {
    MAX_NAMES = 24, /* That are looked up. */
    MAX_FILES = 4,
    MAX_LISTED = 40,           /* Names in a folder. */
    MAX_BYTES = 12000,         /* Of all files together. */
    MAX_MESSAGE_BYTES = 16000, /* A longer message is a pasted log, whose names mean little. */
};

/* Words with a dot or a slash inside, or a slash at the end. One in a sentence such as "Do not open
 * x.csv" is left out, wherever else it stands, and so is one after an @, which is attached anyway.
 */
static GPtrArray *find_names(const char *text, GPtrArray *unwanted)
{
    g_autoptr(GRegex) word = g_regex_new(
        "(?<![\\w./@:-])(@?)((?:\\.{0,2}/)?[\\w-]+(?:(?:[./][\\w-]+)+/?|/))", 0, 0, NULL);
    g_auto(GStrv) sentences = g_regex_split_simple("[.!?](?=\\s)|\\n\\s*\\n", text, 0, 0);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (char **sentence = sentences; *sentence; sentence++) {
        gboolean forbids =
            g_regex_match_simple("\\b(not|never|no|avoid|without|except|ignore|skip)\\b|n['’]t\\b",
                                 *sentence, G_REGEX_CASELESS, 0);
        g_autoptr(GMatchInfo) match = NULL;

        for (g_regex_match(word, *sentence, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *at = g_match_info_fetch(match, 1);
            g_autofree char *name = g_match_info_fetch(match, 2);
            GPtrArray *list = forbids || *at ? unwanted : names;
            if (!string_list_has(list, name))
                g_ptr_array_add(list, g_steal_pointer(&name));
        }
    }
    for (guint i = names->len; i-- > 0;)
        if (string_list_has(unwanted, names->pdata[i]))
            g_ptr_array_remove_index(names, i);
    return names;
}

/* A hook may forbid a read, and it runs only for a call. */
static gboolean has_hook_before_tools(const Settings *settings)
{
    g_auto(GStrv) hooks = settings_names(settings, "hook");

    for (char **name = hooks; *name; name++) {
        g_autofree char *group = g_strconcat("hook ", *name, NULL);
        if (settings_is(settings, group, "when", "before_tool"))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_free_to_read(Agent *agent, const char *tool, const char *name)
{
    g_autofree char *resolved = workspace_resolve(agent->ws, name, NULL);
    g_autoptr(Gate) gate = NULL;

    return resolved && policy_judge_tool(agent->policy, tool, TOOL_READS, resolved, &gate, NULL) &&
           !gate;
}

static char *read_text(Agent *agent, const char *name, gsize max_bytes)
{
    if (!is_free_to_read(agent, "read_file", name))
        return NULL;
    g_autoptr(GBytes) content = workspace_read(agent->ws, name, max_bytes, NULL);
    gsize size = 0;
    const char *bytes = content ? g_bytes_get_data(content, &size) : NULL;
    return size && g_utf8_validate_len(bytes, size, NULL) ? g_strndup(bytes, size) : NULL;
}

typedef struct {
    Agent *agent;
    GPtrArray *names;    /* Those in the message that it does not rule out. */
    GPtrArray *unwanted; /* Those that it does. */
    GString *text;       /* What the model is shown. */
    GPtrArray *files;    /* NamedFile, as they are shown. */
    GPtrArray *shown;    /* The paths of files. */
    gsize room;
} Attacher;

static void attacher_free(Attacher *attacher)
{
    g_ptr_array_unref(attacher->names);
    g_ptr_array_unref(attacher->unwanted);
    g_string_free(attacher->text, TRUE);
    g_ptr_array_unref(attacher->files);
    g_ptr_array_unref(attacher->shown);
    g_free(attacher);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attacher, attacher_free)

static void attach(Attacher *attacher, const char *kind, const char *name, const char *text)
{
    g_autofree char *masked = policy_mask(attacher->agent->policy, text);

    g_string_append_printf(attacher->text, "\n\n[belay] The %s %s:\n%s", kind, name, masked);
    attacher->room -= MIN(strlen(masked), attacher->room);
}

static void file_free(gpointer data)
{
    NamedFile *file = data;

    g_free(file->path);
    g_free(file->text);
    g_free(file);
}

static void add_file(Attacher *attacher, const char *name, const char *text, gboolean is_in_folder)
{
    NamedFile *file = g_new(NamedFile, 1);

    *file = (NamedFile){ g_strdup(name), text ? policy_mask(attacher->agent->policy, text) : NULL,
                         is_in_folder };
    g_ptr_array_add(attacher->files, file);
}

static void attach_file(Attacher *attacher, const char *name, gboolean is_in_folder)
{
    if (attacher->shown->len == MAX_FILES || string_list_has(attacher->shown, name))
        return;
    g_autofree char *text = read_text(attacher->agent, name, attacher->room);
    if (!text)
        return;
    attach(attacher, "file", name, text);
    add_file(attacher, name, text, is_in_folder);
    g_ptr_array_add(attacher->shown, g_strdup(name));
}

/* A sample of a folder's files could pass for all of them, so they are shown only if they are few.
 */
static void attach_folder(Attacher *attacher, const char *folder)
{
    g_autoptr(GPtrArray) names = is_free_to_read(attacher->agent, "list_directory", folder)
                                     ? workspace_list(attacher->agent->ws, folder, NULL)
                                     : NULL;

    if (!names || !names->len || names->len > MAX_LISTED)
        return;
    g_autofree char *list = text_join(names, "\n");
    if (strlen(list) > attacher->room || !g_utf8_validate(list, -1, NULL))
        return;
    attach(attacher, "folder", folder, list);
    if (attacher->unwanted->len || attacher->shown->len + names->len > MAX_FILES)
        return;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (*(const char *)names->pdata[i] != '.')
            attach_file(attacher, path, TRUE);
    }
}

/* Adds the name if nothing has it yet. FALSE if something has, and it is not shown. */
static gboolean account_for(Attacher *attacher, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder =
        g_str_has_suffix(name, "/") ? g_strdup(name) : g_strconcat(name, "/", NULL);

    for (guint i = 0; i < attacher->shown->len; i++)
        if (g_str_equal(attacher->shown->pdata[i], name) ||
            g_str_has_prefix(attacher->shown->pdata[i], folder))
            return TRUE;
    if (!is_free_to_read(attacher->agent, "read_file", name))
        return FALSE;
    g_autoptr(GBytes) content = workspace_read(attacher->agent->ws, name, 1, &error);
    if (!error_is(error, BELAY_ERROR_NOT_FOUND))
        return FALSE;
    add_file(attacher, name, NULL, FALSE);
    return TRUE;
}

/* Reads what the message names. NULL if it names nothing, or nothing may be shown. */
static Attacher *gather(Actor *lead, const char *message)
{
    Agent *agent = lead->agent;

    if (strlen(message) > MAX_MESSAGE_BYTES || has_hook_before_tools(agent->settings) ||
        !settings_switch(agent->settings, "agent", "show_named_files", TRUE))
        return NULL;
    g_autoptr(Attacher) attacher = g_new(Attacher, 1);
    GPtrArray *unwanted = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *names = find_names(message, unwanted);

    *attacher = (Attacher){
        .agent = agent,
        .names = names,
        .unwanted = unwanted,
        .text = g_string_new(NULL),
        .files = g_ptr_array_new_with_free_func(file_free),
        .shown = g_ptr_array_new_with_free_func(g_free),
        .room = MIN(context_room(lead), MAX_BYTES),
    };
    if (!names->len || !agent_view_refresh(agent, NULL))
        return NULL;
    for (guint i = 0; i < MIN(names->len, MAX_NAMES); i++)
        attach_file(attacher, names->pdata[i], FALSE);
    for (guint i = 0; i < MIN(names->len, MAX_NAMES); i++)
        attach_folder(attacher, names->pdata[i]);
    return g_steal_pointer(&attacher);
}

void named_files_attach(Actor *lead, cJSON *event)
{
    g_autoptr(Attacher) attacher = gather(lead, json_string(event, "text", ""));

    if (attacher && attacher->text->len)
        json_set_printf(event, "attached", "%s%s", json_string(event, "attached", ""),
                        attacher->text->str);
}

GPtrArray *named_files_read(Actor *lead, const char *message)
{
    g_autoptr(Attacher) attacher = gather(lead, message);

    if (!attacher || attacher->names->len > MAX_NAMES)
        return NULL;
    for (guint i = 0; i < attacher->names->len; i++)
        if (!account_for(attacher, attacher->names->pdata[i]))
            return NULL;
    return g_ptr_array_ref(attacher->files);
}
