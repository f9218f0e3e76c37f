#include "core/agent/named-files.h"

#include "core/agent/context.h"
#include "core/agent/view.h"

enum {
    MAX_NAMES = 24, /* That are looked up. */
    MAX_FILES = 4,
    MAX_BYTES = 12000,         /* Of all files together. */
    MAX_MESSAGE_BYTES = 16000, /* A longer message is a pasted log, whose names mean little. */
};

static gboolean has(const GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, NULL);
}

/* Words with a dot or a slash inside. One in a sentence such as "Do not open x.csv" is left out,
 * wherever else it stands, and so is one after an @, which is attached anyway. */
static GPtrArray *find_names(const char *text)
{
    g_autoptr(GRegex) word =
        g_regex_new("(?<![\\w./@:-])(@?)((?:\\.{0,2}/)?[\\w-]+(?:[./][\\w-]+)+)", 0, 0, NULL);
    g_auto(GStrv) sentences = g_regex_split_simple("[.!?](?=\\s)|\\n\\s*\\n", text, 0, 0);
    g_autoptr(GPtrArray) unwanted = g_ptr_array_new_with_free_func(g_free);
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
            if (!has(list, name))
                g_ptr_array_add(list, g_steal_pointer(&name));
        }
    }
    for (guint i = names->len; i-- > 0;)
        if (has(unwanted, names->pdata[i]))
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

static char *read_text(Agent *agent, const char *name, gsize max_bytes)
{
    g_autofree char *resolved = workspace_resolve(agent->ws, name, NULL);
    g_autoptr(Gate) gate = NULL;

    if (!resolved ||
        !policy_judge_tool(agent->policy, "read_file", TOOL_READS, resolved, &gate, NULL) || gate)
        return NULL;
    g_autoptr(GBytes) content = workspace_read(agent->ws, name, max_bytes, NULL);
    gsize size = 0;
    const char *bytes = content ? g_bytes_get_data(content, &size) : NULL;
    if (!size || !g_utf8_validate_len(bytes, size, NULL))
        return NULL;
    g_autofree char *text = g_strndup(bytes, size);
    return policy_mask(agent->policy, text);
}

void named_files_attach(Actor *lead, cJSON *event)
{
    Agent *agent = lead->agent;
    const char *message = json_string(event, "text", "");
    gsize room = MIN(context_room(lead), MAX_BYTES);
    guint shown = 0;

    if (strlen(message) > MAX_MESSAGE_BYTES || has_hook_before_tools(agent->settings) ||
        !settings_switch(agent->settings, "agent", "show_named_files", TRUE))
        return;
    g_autoptr(GPtrArray) names = find_names(message);
    if (!names->len || !agent_view_refresh(agent, NULL))
        return;
    for (guint i = 0; i < MIN(names->len, MAX_NAMES) && shown < MAX_FILES && room; i++) {
        const char *name = names->pdata[i];
        g_autofree char *text = read_text(agent, name, room);
        if (!text)
            continue;
        json_set_printf(event, "attached", "%s\n\n[belay] The file %s:\n%s",
                        json_string(event, "attached", ""), name, text);
        room -= MIN(strlen(text), room);
        shown++;
    }
}
