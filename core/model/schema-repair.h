/* Servers refuse a whole request over one tool's schema, even one that JSON Schema allows. */
#pragma once
#include "core/base/json.h"

/* The schema of a tool's arguments in a form that servers take. It allows all that the original
 * allows, and perhaps more: the tool itself has the last word. */
cJSON *schema_for_server(const char *text);
