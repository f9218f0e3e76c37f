/* Puts tries in order, and says why. Any thread. */
#pragma once
#include "core/base/json.h"

/* Each of `appraisals` is as in appraisal.h, with "session", "name" and perhaps "model" added. One
 * that could not be made has only a "status" and a "reason" besides. Equal tries keep their order.
 * Returns the "tries" event. */
cJSON *ranking_make(const cJSON *appraisals);
