/* JSON Schemas, in the narrow form that servers can enforce while they generate. */
#pragma once
#include "core/base/json.h"

cJSON *schema_parse(const char *text); /* What is no object becomes the schema of no arguments. */

/* Whether it uses only what strict modes know, and lists the members of every object. */
gboolean schema_can_be_strict(const cJSON *schema);
guint schema_count_optional(const cJSON *schema);
guint schema_count_optional_in_arrays(const cJSON *schema);

/* Forbids other members. With `require_all`, optional members become required but nullable. */
void schema_close(cJSON *schema, gboolean require_all);
/* Undoes that in a value: removes the nulls that stand for optional members, and says whether
 * there were any. `schema` is as it was before. */
gboolean schema_drop_nulls(const cJSON *schema, cJSON *value);
