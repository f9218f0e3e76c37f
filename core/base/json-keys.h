/* Keys of a JSON file that a person wrote, in whatever letter case. */
#pragma once
#include "core/base/json.h"

/* Gives each key of `object` the spelling that it has in `names`, which spaces separate. A key that
 * is already spelled so stays the one that counts. `object` may be NULL, or no object. */
void json_respell_keys(cJSON *object, const char *names);
