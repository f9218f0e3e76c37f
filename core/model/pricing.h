/* What a request cost. */
#pragma once
#include "core/model/info.h"
#include "core/model/request.h"

/* Sets the cost, unless the server gave one, or the prices or the counts are unknown. */
void pricing_apply(const ModelInfo *info, Usage *usage);
