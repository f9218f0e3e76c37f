/* What the results of checks prove about a revision. Evidence is an array of "check", "baseline"
 * and "proof" events, oldest first, without their output. */
#pragma once
#include "core/plan/card.h"
#include "core/protocol/change.h"

/* From the least to the most pressing; several checks give the most pressing of theirs. */
typedef enum {
    VERDICT_NONE, /* The user set no check. */
    VERDICT_PASSED,
    VERDICT_NEEDS_REVIEW,
    VERDICT_UNCHECKED,
    VERDICT_STALE,
    VERDICT_FAILED,
} Verdict;

const char *evidence_verdict_name(Verdict verdict);
const char *verdict_status(Verdict verdict); /* As a turn that ends with it. */

void evidence_add(cJSON *evidence, const cJSON *event);
/* The newest result of a check, on `revision` or, for NULL, on any. */
const cJSON *evidence_find(const cJSON *evidence, const char *command, const char *revision,
                           gboolean original_tests);

/* The proof that holds for `revision` (may be NULL) and the card's commands; or NULL. */
const cJSON *evidence_proof(const cJSON *evidence, const Card *card, const char *revision);
/* Whether it (may be NULL) is about all of `change`, which grows when an accept is taken back. */
gboolean evidence_proof_covers(const cJSON *proof, const Change *change);

/* The paths in `change` whose user's versions the checks must also pass with. */
GPtrArray *evidence_test_files(const Change *change);

/* `revision` NULL: it has moved since any check. `state` and `why` are for the person. */
Verdict evidence_judge_check(const cJSON *evidence, const Check *check, const char *revision,
                             const Change *change, const char **state);
Verdict evidence_judge(const cJSON *evidence, const Card *card, const char *revision,
                       const Change *change, char **why);
/* What to call a session that ended with the status `ended`, now that its checks give `verdict`.
 * "verified" lasts only as long as they pass on its content, and is then "stale". */
const char *evidence_status(const char *ended, Verdict verdict);
