/* A "proof" event in words. Each result is the caller's to g_free(). */
#pragma once
#include "core/base/json.h"

#define PROOF_NAMES_IN_A_REASON 3

typedef enum {
    PROOF_STRONG,
    PROOF_UNKNOWN,
    PROOF_WEAK, /* It is known to prove less than it could. */
} ProofStrength;

/* The parts of the summary. NULL where a part has nothing to say. */
typedef char *ProofPart(const cJSON *proof, ProofStrength *strength);
ProofPart proof_words_lost, proof_words_before, proof_words_lines;

/* "failed before · 41 of 44 changed lines ran" */
char *proof_words_summary(const cJSON *proof);
/* "2 tests that ran before no longer run: a, b", with at most `max` names; or NULL. */
char *proof_words_name_lost(const cJSON *proof, guint max);
/* "a.c:3, 7, 9", with at most `max` numbers in all; or NULL. */
char *proof_words_not_run(const cJSON *proof, guint max);
/* Lines on what did not run, and on why anything is unknown. May be empty. */
char *proof_words_details(const cJSON *proof);
