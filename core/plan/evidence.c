#include "core/plan/evidence.h"

#include "core/base/text.h"
#include "core/protocol/figures.h"
#include "core/protocol/proof-words.h"

const char *evidence_verdict_name(Verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_NONE] = "none",
        [VERDICT_PASSED] = "passed",
        [VERDICT_NEEDS_REVIEW] = "needs_review",
        [VERDICT_UNCHECKED] = "unchecked",
        [VERDICT_STALE] = "stale",
        [VERDICT_FAILED] = "failed",
    };

    return names[verdict];
}

const char *verdict_status(Verdict verdict)
{
    static const char *const statuses[] = { [VERDICT_NONE] = "finished",
                                            [VERDICT_PASSED] = "verified",
                                            [VERDICT_NEEDS_REVIEW] = "needs_review" };

    return verdict <= VERDICT_NEEDS_REVIEW ? statuses[verdict] : "failed";
}

void evidence_add(cJSON *evidence, const cJSON *event)
{
    cJSON *copy = cJSON_Duplicate(event, TRUE);

    cJSON_DeleteItemFromObjectCaseSensitive(copy, "output");
    cJSON_DeleteItemFromObjectCaseSensitive(copy, "hidden_output");
    cJSON_AddItemToArray(evidence, copy);
}

const cJSON *evidence_find(const cJSON *evidence, const char *command, const char *revision,
                           gboolean original_tests)
{
    const cJSON *result, *newest = NULL;

    cJSON_ArrayForEach (result, evidence)
        if (json_is(result, "type", "check") && json_is(result, "command", command) &&
            (!revision || json_is(result, "revision", revision)) &&
            json_true(result, "original_tests") == original_tests)
            newest = result;
    return newest;
}

/* A later try that found out less takes nothing back. */
static gboolean tells_less(const cJSON *later, const cJSON *earlier)
{
    return earlier &&
           ((json_get(later, "partial") && !json_get(earlier, "partial")) ||
            (cJSON_GetArraySize(json_get(earlier, "lost_tests")) && !json_get(later, "tests")));
}

const cJSON *evidence_proof(const cJSON *evidence, const Card *card, const char *revision)
{
    g_auto(GStrv) commands = card_open_commands(card);
    const cJSON *proof, *best = NULL;

    cJSON_ArrayForEach (proof, evidence) {
        if (!revision || !json_is(proof, "type", "proof") || !json_is(proof, "revision", revision))
            continue;
        g_auto(GStrv) proven = json_strv(proof, "checks");
        if (g_strv_equal((const char **)proven, (const char **)commands) &&
            !tells_less(proof, best))
            best = proof;
    }
    return best;
}

gboolean evidence_proof_covers(const cJSON *proof, const Change *change)
{
    const cJSON *paths = json_get(proof, "paths"), *path;
    guint found = 0;

    /* Both are sorted by path. */
    cJSON_ArrayForEach (path, paths)
        found += found < change->files->len &&
                 g_strcmp0(cJSON_GetStringValue(path),
                           ((const ChangeFile *)change->files->pdata[found])->path) == 0;
    return proof && found == change->files->len;
}

static const char *describe_failure(const cJSON *evidence, const char *command,
                                    const char *revision)
{
    const cJSON *row, *baseline = NULL;

    cJSON_ArrayForEach (row, evidence)
        if (json_is(row, "type", "baseline") && json_is(row, "command", command) &&
            json_is(row, "revision", revision))
            baseline = row;
    if (json_is(baseline, "result", "failed"))
        return "fails on this revision, and failed before the change too";
    return json_is(baseline, "result", "passed")
               ? "fails on this revision, but passed before the change"
               : "fails on this revision";
}

GPtrArray *evidence_test_files(const Change *change)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; change && i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        if (!file->touches_tests || file->inline_tests)
            continue;
        g_ptr_array_add(paths, g_strdup(file->old_path));
        if (file->status == FILE_RENAMED)
            g_ptr_array_add(paths, g_strdup(file->path));
    }
    return paths;
}

/* Results go by a check's text, which a command of the model's or an earlier card may share. */
static gboolean is_result_of(const cJSON *result, const Check *check)
{
    return json_is(result, "kind", check_kind_name(check->kind)) &&
           (check->kind != CHECK_HIDDEN ||
            (json_is(result, "run", check->command) && json_is(result, "hidden", check->folder)));
}

Verdict evidence_judge_check(const cJSON *evidence, const Check *check, const char *revision,
                             const Change *change, const char **state)
{
    g_autoptr(GPtrArray) tests = evidence_test_files(change);
    const cJSON *result = revision ? evidence_find(evidence, check->text, revision, FALSE) : NULL;

    if (!is_result_of(result, check))
        result = NULL;
    if (!result && check->kind == CHECK_SENTENCE) {
        *state = "waits for your sign-off";
        return VERDICT_NEEDS_REVIEW;
    }
    if (!result) {
        gboolean ran = evidence_find(evidence, check->text, NULL, FALSE) != NULL;
        *state = ran ? "ran on other content" : "has not run";
        return ran ? VERDICT_STALE : VERDICT_UNCHECKED;
    }
    if (!json_true(result, "ok")) {
        *state = json_get(result, "lacked") ? "passes only with what an accept does not give"
                                            : describe_failure(evidence, check->text, revision);
        return VERDICT_FAILED;
    }
    if (json_get(result, "doubt")) {
        *state = "passed, but that may not hold for your files";
        return VERDICT_NEEDS_REVIEW;
    }
    if (check_command_line(check) && tests->len) {
        const cJSON *original = evidence_find(evidence, check->text, revision, TRUE);
        if (json_get(original, "doubt")) {
            *state = "passed with your own tests, but that may not hold for your files";
            return VERDICT_NEEDS_REVIEW;
        }
        if (!json_true(original, "ok")) {
            *state = original ? "passes only with the agent's edits to tests"
                              : "has not run with your own tests";
            return original ? VERDICT_NEEDS_REVIEW : VERDICT_UNCHECKED;
        }
    }
    *state = check->kind == CHECK_SENTENCE ? "is signed off" : "passed on this revision";
    return VERDICT_PASSED;
}

static Verdict weigh_proof(const cJSON *proof, Verdict verdict, char **why)
{
    g_autofree char *lost = proof_words_name_lost(proof, PROOF_NAMES_IN_A_REASON);

    if (!lost || (verdict != VERDICT_PASSED && verdict != VERDICT_NEEDS_REVIEW))
        return verdict;
    g_autofree char *other = *why;
    *why = verdict == VERDICT_PASSED ? g_strdup(lost) : g_strconcat(other, "; ", lost, NULL);
    return VERDICT_NEEDS_REVIEW;
}

Verdict evidence_judge(const cJSON *evidence, const Card *card, const char *revision,
                       const Change *change, char **why)
{
    Verdict worst = VERDICT_NONE;
    const char *place = NULL;

    *why = g_strdup("no check is set");
    for (guint i = 0; i < card->checks->len; i++) {
        const Check *check = card->checks->pdata[i];
        const char *state;
        Verdict verdict = evidence_judge_check(evidence, check, revision, change, &state);
        const cJSON *result =
            revision ? evidence_find(evidence, check->text, revision, FALSE) : NULL;

        place = json_string(result, "place", place);
        if (verdict <= worst)
            continue;
        g_autofree char *name = text_headline(check->text, CHECK_NAME_CHARACTERS);
        const char *cause = json_string(result, "lacked", json_string(result, "doubt", NULL));
        worst = verdict;
        g_free(*why);
        *why = verdict == VERDICT_PASSED && card->checks->len > 1
                   ? g_strdup_printf("%u checks passed on this revision", card->checks->len)
                   : g_strdup_printf(check_command_line(check) ? "%s %s%s%s" : "\"%s\" %s%s%s",
                                     name, state, cause ? ": " : "", cause ? cause : "");
    }
    if (place && worst == VERDICT_PASSED) {
        g_autofree char *passed = *why;
        *why = g_strdup_printf("%s, using %s", passed, place);
    }
    return weigh_proof(evidence_proof(evidence, card, revision), worst, why);
}

const char *evidence_status(const char *ended, Verdict verdict)
{
    if (!g_str_equal(ended, "verified"))
        return ended;
    return verdict == VERDICT_STALE || verdict == VERDICT_UNCHECKED ? "stale"
                                                                    : verdict_status(verdict);
}
