/* What the two ways to run SWE-bench share. */
#pragma once
#include "core/bench/suite.h"

#define SWEBENCH_SOURCE "SWE-bench/SWE-bench_Lite from huggingface.co, as JSON or JSON Lines"
#define SWEBENCH_SUBMISSIONS "predictions.jsonl"

/* `record` has "instance_id" and "problem_statement". */
void swebench_add_task(GPtrArray *tasks, const cJSON *record);
/* Makes the trial's change its submission, and returns that patch. Borrowed. */
const char *swebench_predict(Trial *trial);
