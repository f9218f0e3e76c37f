/* The tools of a session, and which of them each actor is offered. */
#pragma once
#include "core/agent/actor.h"

/* Starts nothing: skills and MCP servers are found before the first request. */
Toolset *toolset_new(const Toolbox *toolbox, const ToolEnv *env);
void toolset_free(Toolset *toolset);

const ToolEnv *toolset_env(const Toolset *toolset);
/* Sets `can_ask`. The lead has the tool once its tools are renewed. */
void toolset_allow_questions(Toolset *toolset);
/* What the sources of tools add to the system prompt. */
const GString *toolset_instructions(const Toolset *toolset);

/* Finds the tools that this actor is offered, once. Needs the view. */
void actor_equip(Actor *actor);
/* Offers the lead the tools that have changed since, as an MCP server's can. Needs the view. */
void actor_renew_tools(Actor *actor);
/* See Toolbox.translate. */
const char *toolset_translate(const Toolset *toolset, const char *name, cJSON *args,
                              GString *remarks);
const Tool *actor_find_tool(const Actor *actor, const char *name);
