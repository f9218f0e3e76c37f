/* Tools that a server will not take. They are left out, so that one tool cannot end a session. */
#pragma once
#include "core/model/failure.h"

/* Adds to `refused`, a set of names that it owns, the tools that the failure is about, and tells
 * the listener. FALSE when it is about none. */
gboolean refused_tools_learn(GHashTable *refused, const ModelRequest *request,
                             const Failure *failure, const ModelListener *listener);
gboolean refused_tools_explain(const ModelRequest *request,
                               const Failure *failure); /* Only looks. */
/* The request's other tools, each a ToolSpec. */
GArray *refused_tools_leave_out(GHashTable *refused, const ModelRequest *request);
