/* Models are trained on the tools of other harnesses, and call those. This turns such a call into
 * the one that belay offers, before any rule, hook or event sees it. No request names these forms.
 * Pure. */
#pragma once
#include "core/base/json.h"

/* Rewrites `args`, an object, and returns the name of the tool that is meant. That is `name` itself
 * when it is no known name. What the model should know of a guess goes into `remarks`. */
const char *dialect_translate(const char *name, cJSON *args, GString *remarks);
