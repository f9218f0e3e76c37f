/* Which of its tools a model is told of. Each one takes room in the window, and is one more way for
 * a weak model to go wrong. */
#pragma once
#include "core/agent/actor.h"

ToolRank tool_list_choose(const Actor *actor,
                          gint64 window);    /* The last rank that it should be told of now. */
GArray *tool_list_specs(const Actor *actor); /* Each a ToolSpec, up to its `listed_tools`. */
/* Whether the model or its window now calls for the other length of list. A plan that appears is no
 * reason, since a new list would empty the server's cache. */
gboolean tool_list_is_outdated(const Actor *actor, gint64 window);
