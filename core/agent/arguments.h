/* Reads a call's arguments against its tool's schema. */
#pragma once
#include "core/agent/tool.h"

/* `args` is what the model wrote, and is mended in place: nulls are dropped, and a number, a switch
 * or a list that came as a string, as small models send them, is converted. An unknown argument is
 * an error if the tool changes something, and else a sentence in `remarks`. An MCP server judges
 * its own. An error says what the tool takes. */
gboolean arguments_read(const Tool *tool, cJSON *args, GString *remarks, GError **error);
/* Adds to the error that nothing was done, and what the tool takes. */
void arguments_explain(const Tool *tool, GError *error);
