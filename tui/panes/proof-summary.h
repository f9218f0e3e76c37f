/* A "proof" event in a few coloured words. */
#pragma once
#include "core/base/json.h"
#include "tui/draw/styled.h"

/* "failed before · 41 of 44 changed lines ran"; or, `is_short`, "failed before · 41/44 ran". */
void proof_summary_add(Styled *out, const cJSON *proof, gboolean is_short);
