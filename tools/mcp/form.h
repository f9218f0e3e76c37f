/* One field of an elicitation's form: a property of its schema, with its name as the key. Pure. */
#pragma once
#include "core/base/json.h"

/* Its name, what it is for, and its default. */
char *mcp_field_describe(const cJSON *field);
/* Its default as a person would type it; NULL if it has none, or an empty one. */
char *mcp_field_default(const cJSON *field);
/* The answers to offer, as strings. The default is first, where Enter takes it. */
GPtrArray *mcp_field_choices(const cJSON *field);
/* Whether any text or number may be typed, as it has no fixed options. */
gboolean mcp_field_is_free(const cJSON *field);
/* The value that a person means by `typed`. The error says what the field takes. */
cJSON *mcp_field_read(const cJSON *field, const char *typed, GError **error);
