#include "core/agent/toolset.h"

struct Toolset {
    const Toolbox *toolbox;
    ToolEnv env;
    GPtrArray *tools;         /* Tool; NULL until the sources are open. */
    GPtrArray *source_tools;  /* For each source, the array of its tools. */
    GPtrArray *source_states; /* In the order of the toolbox's sources. */
    GString *instructions;
    gboolean env_has_changed; /* Since the lead's tools were last renewed. */
};

Toolset *toolset_new(const Toolbox *toolbox, const ToolEnv *env)
{
    Toolset *toolset = g_new0(Toolset, 1);

    toolset->toolbox = toolbox;
    toolset->env = *env;
    toolset->source_states = g_ptr_array_new();
    toolset->source_tools = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    toolset->instructions = g_string_new(NULL);
    return toolset;
}

void toolset_free(Toolset *toolset)
{
    for (guint i = 0; i < toolset->source_states->len; i++) {
        const ToolSource *source = toolset->toolbox->sources[i];
        if (source->close)
            source->close(toolset->source_states->pdata[i]);
    }
    g_ptr_array_unref(toolset->source_states);
    g_ptr_array_unref(toolset->source_tools);
    g_clear_pointer(&toolset->tools, g_ptr_array_unref);
    g_string_free(toolset->instructions, TRUE);
    g_free(toolset);
}

const ToolEnv *toolset_env(const Toolset *toolset)
{
    return &toolset->env;
}

const GString *toolset_instructions(const Toolset *toolset)
{
    return toolset->instructions;
}

const char *toolset_translate(const Toolset *toolset, const char *name, cJSON *args,
                              GString *remarks)
{
    return toolset->toolbox->translate(name, args, remarks);
}

static void gather_tools(Agent *agent, const GPtrArray *warnings)
{
    Toolset *toolset = agent->tools;

    g_clear_pointer(&toolset->tools, g_ptr_array_unref);
    toolset->tools = g_ptr_array_new();
    for (const Tool *const *tool = toolset->toolbox->tools; *tool; tool++)
        g_ptr_array_add(toolset->tools, (gpointer)*tool);
    for (guint i = 0; i < toolset->source_tools->len; i++)
        g_ptr_array_extend(toolset->tools, toolset->source_tools->pdata[i], NULL, NULL);
    for (guint i = 0; i < warnings->len; i++)
        agent_notice(agent, "warning", "%s", (const char *)warnings->pdata[i]);
}

static void open_sources(Agent *agent)
{
    Toolset *toolset = agent->tools;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

    /* An MCP server may take long to start. */
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    for (const ToolSource *const *source = toolset->toolbox->sources; *source; source++) {
        GPtrArray *tools = g_ptr_array_new();

        g_ptr_array_add(toolset->source_tools, tools);
        g_ptr_array_add(toolset->source_states,
                        (*source)->open(&toolset->env, tools, toolset->instructions, warnings));
    }
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    gather_tools(agent, warnings);
}

void toolset_allow_questions(Toolset *toolset)
{
    toolset->env.can_ask = toolset->env_has_changed = TRUE;
}

static gboolean is_offered(const Actor *actor, const Tool *tool)
{
    if (tool->lead_only && actor->role != ACTOR_LEAD)
        return FALSE;
    if (actor->role == ACTOR_RESEARCHER && tool->effect != TOOL_READS &&
        tool->effect != TOOL_FETCHES)
        return FALSE;
    return !tool->usable || tool->usable(&actor->agent->tools->env);
}

void actor_equip(Actor *actor)
{
    Toolset *toolset = actor->agent->tools;

    if (actor->tools)
        return;
    if (!toolset->tools)
        open_sources(actor->agent);
    g_assert(toolset->tools);
    actor->tools = g_ptr_array_new();
    actor->specs = g_array_new(FALSE, FALSE, sizeof(ToolSpec));
    for (guint i = 0; i < toolset->tools->len; i++) {
        const Tool *tool = toolset->tools->pdata[i];
        ToolSpec spec = { tool->name, tool->description, tool->schema };

        if (tool->unconfined_description && !workspace_confines(toolset->env.workspace))
            spec.description = tool->unconfined_description;
        if (is_offered(actor, tool)) {
            g_ptr_array_add(actor->tools, (gpointer)tool);
            g_array_append_val(actor->specs, spec);
        }
    }
}

static void equip_again(Actor *actor)
{
    g_clear_pointer(&actor->tools, g_ptr_array_unref);
    g_clear_pointer(&actor->specs, g_array_unref);
    actor_equip(actor);
    g_clear_pointer(&actor->system, g_free); /* Its size counts the tools. */
}

void actor_renew_tools(Actor *actor)
{
    Agent *agent = actor->agent;
    Toolset *toolset = agent->tools;

    for (guint i = 0; actor->role == ACTOR_LEAD && i < toolset->source_states->len; i++) {
        const ToolSource *source = toolset->toolbox->sources[i];
        gpointer state = toolset->source_states->pdata[i];

        if (!source->has_changed || !state)
            continue;
        locks_begin_wait(agent->locks, WAIT_OUTSIDE);
        gboolean changed = source->has_changed(state);
        locks_end_wait(agent->locks, WAIT_OUTSIDE);
        if (!changed)
            continue;
        g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_set_size(toolset->source_tools->pdata[i], 0);
        source->offer(state, toolset->source_tools->pdata[i], warnings);
        gather_tools(agent, warnings);
        equip_again(actor);
    }
    if (actor->role == ACTOR_LEAD && toolset->env_has_changed) {
        toolset->env_has_changed = FALSE;
        equip_again(actor);
    }
}

const Tool *actor_find_tool(const Actor *actor, const char *name)
{
    for (guint i = 0; i < actor->tools->len; i++)
        if (g_str_equal(((const Tool *)actor->tools->pdata[i])->name, name))
            return actor->tools->pdata[i];
    return NULL;
}
