#include "core/proof/proof.h"

#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/proof/extra-runs.h"
#include "core/proof/old-content.h"
#include "core/proof/probe-set.h"
#include "core/workspace/upstream.h"

enum {
    MAX_RUNS = 3,
    SLOW_CHECKS_MS = 60000,
    MAX_SPOILT_RUNS = 3, /* By edits that the user took back, or that left the source as it was. */
    MAX_LISTED = 2000,
};

typedef enum {
    STAGE_PROBES,  /* The new content, with probes. */
    STAGE_START,   /* The starting content, with probes in the tests that did not run just now. */
    STAGE_BEFORE,  /* The old source, with the new tests if there are any. */
    STAGE_CONFIRM, /* That a failure there is no accident. */
    STAGE_DONE,
} Stage;

struct Proof {
    Agent *agent;
    Change *change;
    char *revision, *start;
    char **commands;
    OldSource old;
    gboolean has_upstream; /* A rebase or a merge brought part of the change. */

    Stage stage;
    guint runs, spoilt_runs;
    gint64 elapsed_ms;
    gboolean is_moot;

    ProbeSet *now, *then;
    GPtrArray *take_probes; /* Those of `commands` that passed with probes; NULL-terminated. */
    gboolean knows_lines, knows_tests;
    RunResult before;
    gboolean was_seen_failing; /* The old content, by a run that is not yet confirmed. */
    GPtrArray *why;
    char *output; /* Of a run that failed with probes. */
};

Proof *proof_new(Agent *agent)
{
    g_autoptr(Proof) proof = g_new(Proof, 1);

    *proof = (Proof){ .agent = agent,
                      .commands = card_open_commands(agent->state->card),
                      .take_probes = g_ptr_array_new_null_terminated(0, NULL, TRUE),
                      .before = RUN_UNKNOWN,
                      .why = g_ptr_array_new_with_free_func(g_free) };
    if (!*proof->commands || !(proof->revision = g_strdup(agent_view_revision(agent, NULL))))
        return NULL;
    for (char **command = proof->commands; *command; command++)
        if (!json_true(evidence_find(agent->state->evidence, *command, proof->revision, FALSE),
                       "ok"))
            return NULL;
    proof->start = workspace_start_revision(agent->ws);
    proof->change = agent_view_change(agent, NULL);
    return proof->change && proof->change->files->len ? g_steal_pointer(&proof) : NULL;
}

void proof_free(Proof *proof)
{
    g_clear_pointer(&proof->change, change_unref);
    g_clear_pointer(&proof->now, probe_set_free);
    g_clear_pointer(&proof->then, probe_set_free);
    old_source_clear(&proof->old);
    g_ptr_array_unref(proof->take_probes);
    g_ptr_array_unref(proof->why);
    g_strfreev(proof->commands);
    g_free(proof->revision);
    g_free(proof->start);
    g_free(proof->output);
    g_free(proof);
}

const cJSON *proof_find_earlier(const Proof *proof)
{
    const State *state = proof->agent->state;
    const cJSON *earlier = evidence_proof(state->evidence, state->card, proof->revision);

    return evidence_proof_covers(earlier, proof->change) ? earlier : NULL;
}

const char *proof_reason_to_wait(const Proof *proof)
{
    Agent *agent = proof->agent;
    gint64 ms = 0;

    for (char **command = proof->commands; *command; command++)
        ms += json_int(evidence_find(agent->state->evidence, *command, proof->revision, FALSE),
                       "ms", 0);
    if (ms >= SLOW_CHECKS_MS && !settings_is(agent->settings, "proof", "mode", "always"))
        return "The checks take over a minute, so belay makes no extra run unasked.";
    return extra_runs_risk(agent);
}

G_GNUC_PRINTF(2, 3) static void say_why(Proof *proof, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_ptr_array_add(proof->why, g_strdup_vprintf(format, args));
    va_end(args);
}

/* Running */

static const CommandResult *last_result(const SideOutcome *outcome)
{
    return outcome->results->pdata[outcome->results->len - 1];
}

/* NULL if the run tells nothing. The stage is then still to do, unless the proof has ended.
 * `content` begins a sentence: "With probes,". */
static SideOutcome *run(Proof *proof, char *const *commands, SideRun side, const char *content,
                        Cancel *cancel)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SideOutcome) outcome = extra_run(proof->agent, commands, side, cancel, &error);

    if (cancel_is_raised(cancel))
        return NULL;
    if (!outcome) {
        say_why(proof, "%s", error->message);
        proof->stage = STAGE_DONE;
        return NULL;
    }
    if (outcome->moved || !g_str_equal(outcome->revision, proof->revision)) {
        proof->is_moot = ++proof->spoilt_runs == MAX_SPOILT_RUNS;
        return NULL;
    }
    proof->runs++;
    for (guint i = 0; i < outcome->results->len; i++)
        proof->elapsed_ms += ((const CommandResult *)outcome->results->pdata[i])->elapsed_ms;
    if (run_result_of(last_result(outcome)) == RUN_UNKNOWN) {
        g_autofree char *end = extra_run_describe_end(last_result(outcome));

        say_why(proof, "%s the check %s.", content, end);
    }
    return g_steal_pointer(&outcome);
}

static gboolean all_passed(const SideOutcome *outcome)
{
    for (guint i = 0; i < outcome->results->len; i++)
        if (run_result_of(outcome->results->pdata[i]) != RUN_PASSED)
            return FALSE;
    return TRUE;
}

static gboolean read_marks(Proof *proof, ProbeSet *set, const SideOutcome *outcome)
{
    g_autoptr(GError) error = NULL;

    if (!probe_set_read(set, proof->agent->ws, all_passed(outcome), &error))
        say_why(proof, "%s", error->message);
    return !error;
}

static gboolean all_take_probes(const Proof *proof)
{
    return proof->take_probes->len == g_strv_length(proof->commands);
}

static gboolean any_ran(const ProbeSet *set)
{
    return probes_count_ran(set->statements) || probes_count_ran(set->tests);
}

/* The new content */

static void sort_by_result(Proof *proof, const SideOutcome *outcome)
{
    for (guint i = 0; i < outcome->results->len; i++) {
        const CommandResult *result = outcome->results->pdata[i];
        g_autofree char *name = text_headline(proof->commands[i], 60);

        if (run_result_of(result) == RUN_PASSED)
            g_ptr_array_add(proof->take_probes, proof->commands[i]);
        if (run_result_of(result) != RUN_FAILED)
            continue;
        say_why(proof, "With probes, `%s` fails: it is flaky, or refuses them as a linter would.",
                name);
        if (!proof->output)
            proof->output = extra_run_output(proof->agent, result);
    }
}

static void run_probes(Proof *proof, Cancel *cancel)
{
    Agent *agent = proof->agent;

    if (!proof->now) {
        g_autoptr(Commits) commits = agent_view_commits(agent, NULL);

        locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
        g_autoptr(Change) upstream = upstream_change(commits);
        proof->has_upstream = upstream && upstream->files->len;
        old_source_clear(&proof->old);
        proof->old = old_content_with_new_tests(agent->ws, proof->change);
        proof->now =
            probe_set_for_change(agent->ws, proof->change, upstream, proof->commands, cancel);
        locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
        return;
    }
    if (!g_hash_table_size(proof->now->files)) {
        for (char **command = proof->commands; *command; command++)
            g_ptr_array_add(proof->take_probes, *command);
        proof->knows_lines = TRUE;
        proof->stage = STAGE_BEFORE;
        return;
    }
    g_autoptr(SideOutcome) outcome =
        run(proof, proof->commands, (SideRun){ .laid = proof->now->files }, "With probes,", cancel);
    if (!outcome)
        return;
    sort_by_result(proof, outcome);
    if (run_result_of(last_result(outcome)) == RUN_UNKNOWN) {
        proof->stage = STAGE_DONE; /* The other runs would be as slow. */
        return;
    }
    /* A check that takes no probes, such as a linter, leaves the lines known, provided that another
     * check ran a probe. */
    proof->knows_lines = proof->take_probes->len && read_marks(proof, proof->now, outcome) &&
                         (all_take_probes(proof) || any_ran(proof->now));
    proof->stage = proof->knows_lines && proof->now->tests->len ? STAGE_START : STAGE_BEFORE;
}

/* The starting content */

/* Probes can make a check fail but never pass, so only a pass settles anything. */
static void weigh_start(Proof *proof, const SideOutcome *outcome)
{
    gboolean passed = all_passed(outcome);

    if (run_result_of(last_result(outcome)) == RUN_UNKNOWN) {
        proof->stage = STAGE_DONE;
    } else if (!proof->old.files && passed && all_take_probes(proof)) {
        proof->before = RUN_PASSED;
        proof->stage = STAGE_DONE;
    } else {
        proof->was_seen_failing = !proof->old.files && !passed;
        proof->stage = STAGE_BEFORE;
    }
}

static void run_start(Proof *proof, Cancel *cancel)
{
    Agent *agent = proof->agent;

    if (!proof->then) {
        locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
        proof->then = probe_set_for_start(agent->ws, proof->change, proof->now);
        locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    }
    /* Where every old test still runs, none can be lost. */
    if (!proof->then->tests->len) {
        proof->knows_tests = TRUE;
        proof->stage = STAGE_BEFORE;
        return;
    }
    SideRun side = { .from_start = TRUE, .laid = proof->then->files };
    g_autoptr(SideOutcome) outcome =
        run(proof, (char **)proof->take_probes->pdata, side, "On the starting content,", cancel);
    if (!outcome)
        return;
    /* Even a run that hung tells of the tests whose probes it reached. */
    proof->knows_tests =
        read_marks(proof, proof->then, outcome) &&
        (run_result_of(last_result(outcome)) != RUN_UNKNOWN || any_ran(proof->then));
    weigh_start(proof, outcome);
}

/* The old source */

static gboolean failed_as_baseline(const Proof *proof)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, proof->agent->state->evidence)
        if (json_is(row, "type", "baseline") && json_is(row, "start", proof->start) &&
            json_is(row, "result", "failed") &&
            g_strv_contains((const char **)proof->commands, json_string(row, "command", "")))
            return TRUE;
    return FALSE;
}

static SideOutcome *run_old(Proof *proof, Cancel *cancel)
{
    g_autoptr(LaidFiles) files =
        proof->old.files ? g_hash_table_ref(proof->old.files) : old_content_whole(proof->change);
    SideRun side = { .stops_at_failure = TRUE, .from_start = !proof->old.files, .laid = files };

    return run(proof, proof->commands, side, "On the old source,", cancel);
}

static void conclude(Proof *proof, RunResult before)
{
    const char *doubt = before == RUN_PASSED ? proof->old.pass_doubt : NULL;

    if (before == RUN_PASSED && proof->was_seen_failing)
        doubt = "The check is flaky: on the old source it both failed and passed.";
    if (before == RUN_FAILED && proof->has_upstream)
        doubt = "The check fails on the old source, but what mends that may be in the commits "
                "that the rebase or merge brought.";
    if (doubt)
        say_why(proof, "%s", doubt);
    proof->before = doubt ? RUN_UNKNOWN : before;
    proof->stage = STAGE_DONE;
}

static void run_before(Proof *proof, Cancel *cancel)
{
    if (proof->old.doubt) {
        say_why(proof, "%s", proof->old.doubt);
        conclude(proof, RUN_UNKNOWN);
        return;
    }
    /* Only tests changed, so the check itself ran on the old source. */
    if (proof->old.files && !g_hash_table_size(proof->old.files)) {
        conclude(proof, RUN_PASSED);
        return;
    }
    proof->was_seen_failing |= !proof->old.files && failed_as_baseline(proof);
    g_autoptr(SideOutcome) outcome = run_old(proof, cancel);
    if (!outcome)
        return;
    RunResult result = run_result_of(last_result(outcome));
    gboolean is_settled = proof->was_seen_failing && all_take_probes(proof);

    if (result != RUN_FAILED || is_settled || proof->runs == MAX_RUNS) {
        conclude(proof, result);
    } else {
        proof->was_seen_failing = TRUE;
        proof->stage = STAGE_CONFIRM;
    }
}

/* Where the new content failed with probes, the question is whether it fails without them too. */
static void run_confirm(Proof *proof, Cancel *cancel)
{
    gboolean doubts_new = !all_take_probes(proof);
    g_autoptr(SideOutcome) outcome =
        doubts_new ? run(proof, proof->commands, (SideRun){ .stops_at_failure = TRUE },
                         "When it was run again,", cancel)
                   : run_old(proof, cancel);

    if (!outcome)
        return;
    RunResult result = run_result_of(last_result(outcome));
    if (doubts_new && result == RUN_FAILED)
        say_why(proof, "The check is flaky: on the new content it both passed and failed.");
    conclude(proof, !doubts_new ? result : result == RUN_PASSED ? RUN_FAILED : RUN_UNKNOWN);
}

static void weigh_blind_spot(Proof *proof)
{
    const char *blind_spot = extra_runs_blind_spot(proof->agent);
    gboolean lacks_lines = proof->knows_lines &&
                           probes_count_ran(proof->now->statements) < proof->now->statements->len;

    if (blind_spot && (proof->before == RUN_PASSED || lacks_lines))
        say_why(proof, "%s", blind_spot);
    if (blind_spot && proof->before == RUN_PASSED)
        proof->before = RUN_UNKNOWN;
}

ProofState proof_advance(Proof *proof, Cancel *cancel)
{
    static void (*const stages[])(Proof *, Cancel *) = { [STAGE_PROBES] = run_probes,
                                                         [STAGE_START] = run_start,
                                                         [STAGE_BEFORE] = run_before,
                                                         [STAGE_CONFIRM] = run_confirm };
    g_auto(GStrv) commands = card_open_commands(proof->agent->state->card);

    if (proof->is_moot ||
        g_strcmp0(agent_view_revision(proof->agent, NULL), proof->revision) != 0 ||
        !g_strv_equal((const char **)commands, (const char **)proof->commands))
        return PROOF_IS_MOOT;
    if (proof->stage != STAGE_DONE) {
        stages[proof->stage](proof, cancel);
        return PROOF_GOES_ON;
    }
    weigh_blind_spot(proof);
    return PROOF_IS_DONE;
}

/* The event */

static void set_lines(const Proof *proof, cJSON *event)
{
    const GArray *probes = proof->now->statements;
    guint ran = probes_count_ran(probes), lines = all_take_probes(proof) ? probes->len : ran;
    guint unknown = proof->now->unknown_lines + probes->len - lines;
    cJSON *not_run = json_get(event, "not_run");

    if (unknown && !lines)
        return;
    json_set_number(event, "lines", lines);
    json_set_number(event, "ran", ran);
    if (unknown)
        json_set_number(event, "unknown_lines", unknown);
    for (guint i = 0, listed = 0; i < probes->len && listed < MIN(lines - ran, MAX_LISTED); i++) {
        const PlacedProbe *probe = &g_array_index(probes, PlacedProbe, i);

        if (probe->ran)
            continue;
        cJSON *place = json_append_object(not_run);
        json_set_string(place, "path", probe->path);
        json_set_number(place, "line", probe->line);
        listed++;
    }
    if (lines && !any_ran(proof->now))
        json_append_string(json_get(event, "why"),
                           "No probe ran at all: the check does not build or run this code, or "
                           "runs it where a probe cannot write, as in a container.");
}

static void set_tests(const Proof *proof, cJSON *event)
{
    const GArray *tests = proof->then->tests;

    json_set_number(event, "tests", probes_count_ran(proof->now->tests));
    for (guint i = 0, listed = 0; i < tests->len && listed < MAX_LISTED; i++) {
        const PlacedProbe *test = &g_array_index(tests, PlacedProbe, i);
        g_autofree char *name = test->ran ? g_strconcat(test->path, "::", test->name, NULL) : NULL;

        if (name && ++listed)
            json_append_string(json_get(event, "lost_tests"), name);
    }
}

cJSON *proof_event(const Proof *proof, const char *partial, const char *why)
{
    cJSON *event = json_typed("proof");

    json_set_string(event, "revision", proof->revision);
    cJSON *paths = cJSON_AddArrayToObject(event, "paths");
    for (guint i = 0; i < proof->change->files->len; i++)
        json_append_string(paths, ((const ChangeFile *)proof->change->files->pdata[i])->path);
    json_set_strv(event, "checks", proof->commands);
    json_set_string(event, "before", run_result_name(proof->before));
    json_set_bool(event, "new_tests", proof->old.files != NULL);
    json_set_take(event, "not_run", cJSON_CreateArray());
    json_set_take(event, "lost_tests", cJSON_CreateArray());
    json_set_strings(event, "why", proof->why);
    if (why)
        json_append_string(json_get(event, "why"), why);
    if (proof->knows_lines && proof->has_upstream)
        json_append_string(json_get(event, "why"),
                           "Lines that came with the rebase or merge are not counted.");
    if (proof->knows_lines)
        set_lines(proof, event);
    for (guint i = 0; proof->knows_lines && i < proof->now->gaps->len; i++)
        json_append_string(json_get(event, "why"), proof->now->gaps->pdata[i]);
    if (proof->knows_tests)
        set_tests(proof, event);
    json_set_string(event, "partial", partial);
    json_set_string(event, "output", proof->output);
    json_set_number(event, "runs", proof->runs);
    json_set_number(event, "ms", (double)proof->elapsed_ms);
    return event;
}
