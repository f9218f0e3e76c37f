/* Judges the dangers that were found in a command. For core/policy alone. */
#pragma once
#include "core/policy/findings.h"
#include "core/policy/judgement.h"

/* Adds a cause for each that no rule waives, with the user's files that it would remove. */
void judge_findings(Judgement *judgement, const Findings *findings, const Reach *reach);
