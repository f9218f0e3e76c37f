/* What the agent of each task does now, while a session works by task. */
#pragma once
#include "core/base/json.h"

typedef struct Activities Activities;

Activities *activities_new(void);
void activities_free(Activities *activities);

/* Takes "child", "child_event" and "end". */
void activities_fold(Activities *activities, const cJSON *event);
/* A few words; NULL for a task that no agent is on. */
char *activities_describe(const Activities *activities, const cJSON *task);
