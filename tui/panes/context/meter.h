/* A "context" event as a meter. The event may be NULL, before the first one. */
#pragma once
#include "core/base/json.h"
#include "tui/widgets/scroller.h"

/* One row: the bar, and as many of the figures as fit. */
void meter_draw(const cJSON *context, Canvas *canvas);
/* The bar, and every figure with its meaning. */
void meter_lay_out(const cJSON *context, Layout *layout);
