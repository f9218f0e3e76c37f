/* One field of an elicitation's form: a property of its schema, with its name as the key. Pure. */
#pragma once
#include "core/base/json.h"

/* Its name, what it is for, and its default. */
char *mcp_field_describe(const cJSON *field);
/* The answers to offer, as strings; empty for free text. */
GPtrArray *mcp_field_choices(const cJSON *field);
/* The value that a person means by `typed`. The error says what the field takes. */
cJSON *mcp_field_read(const cJSON *field, const char *typed, GError **error);
