/* Commands on how the agent works: its mode, plan, budget, facts, model and jobs. */
#pragma once
#include "tui/screen/parts/parts.h"

void command_mode(AppParts *parts, const char *arguments);
void command_next_mode(AppParts *parts);
void command_plan(AppParts *parts, const char *arguments);
void command_by_task(AppParts *parts, const char *arguments);
void command_budget(AppParts *parts, const char *arguments);
void command_raise_budget(AppParts *parts, const char *reason); /* That of the "end" event. */
void command_fact(AppParts *parts, const char *arguments);
void command_model(AppParts *parts, const char *arguments);
void command_jobs(AppParts *parts, const char *arguments);
