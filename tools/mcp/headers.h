/* The HTTP headers that repeat parts of a request, from revision 2026-07-28 on. Pure. */
#pragma once
#include "core/base/json.h"

/* Adds "NAME: VALUE", with the value in base64 where a header could not hold it. */
void mcp_headers_add(GStrvBuilder *headers, const char *name, const char *value);
/* Adds a header for each argument that the tool's schema marks with "x-mcp-header". */
void mcp_headers_add_arguments(GStrvBuilder *headers, const cJSON *schema, const cJSON *arguments);
/* Whether all the marks in a schema follow the rules. A tool with one that does not is dropped. */
gboolean mcp_headers_marks_are_valid(const cJSON *schema);
