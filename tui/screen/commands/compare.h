/* A box with the ranking of some tries, and the changes of two of them side by side. */
#pragma once
#include "tui/screen/parts/parts.h"

extern const BoxOps compare_box;

/* `ranking` is from try_choice_list(), with each try's "change" as JSON. */
void compare_open(AppParts *parts, const cJSON *ranking);
