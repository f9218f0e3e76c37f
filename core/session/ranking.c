#include "core/session/ranking.h"

#include "core/base/text.h"
#include "core/protocol/sentence.h"

enum {
    REASON_CHARACTERS = 200,
};

/* Each measure is lower for the better try. What is unknown lies between good and bad. */

static double by_status(const cJSON *try)
{
    static const struct {
        const char *status;
        double place;
    } places[] = { { "verified", 0 }, { "finished", 0 }, { "waiting", 1 },    { "needs_review", 1 },
                   { "failed", 2 },   { "budget", 3 },   { "interrupted", 3 } };

    for (gsize i = 0; i < G_N_ELEMENTS(places); i++)
        if (json_is(try, "status", places[i].status))
            return places[i].place;
    return 4;
}

static double by_checks(const cJSON *try)
{
    return -json_number(try, "passed", 0);
}

static double by_having_a_change(const cJSON *try)
{
    return json_int(try, "files", 0) == 0 && !json_get(try, "commits");
}

/* Failures are counted, and not passes, or a try would lose a place by writing tests. */
static double by_rivals(const cJSON *try)
{
    const cJSON *rival;
    double misses = 0;

    cJSON_ArrayForEach (rival, json_get(try, "rivals"))
        misses += json_true(rival, "unknown") ? 0.5 : json_number(rival, "failed", 0);
    return misses;
}

static double by_failing_before(const cJSON *try)
{
    const cJSON *proof = json_get(try, "proof");

    return json_is(proof, "before", "failed") ? 0 : json_is(proof, "before", "passed") ? 1 : 0.5;
}

static double by_lines_not_run(const cJSON *try)
{
    const cJSON *proof = json_get(try, "proof");

    return json_get(proof, "ran") ? json_number(proof, "lines", 0) - json_number(proof, "ran", 0)
                                  : 0.5;
}

static double by_source_size(const cJSON *try)
{
    return json_number(try, "source_lines", 0);
}

static double by_whole_size(const cJSON *try)
{
    return json_number(try, "added", 0) + json_number(try, "removed", 0);
}

typedef struct {
    double (*measure)(const cJSON *try);
    const char *name;
} Criterion;

static const Criterion criteria[] = {
    { by_status, "how it ended" },
    { by_checks, "your checks" },
    { by_having_a_change, "having a change" },
    { by_rivals, "the other tries' tests" },
    { by_failing_before, "proof" },
    { by_lines_not_run, "proof" },
    { by_source_size, "size" },
    { by_whole_size, "size" },
};

/* The first in which they differ; or NULL. */
static const Criterion *find_difference(const cJSON *a, const cJSON *b)
{
    for (gsize i = 0; i < G_N_ELEMENTS(criteria); i++)
        if (criteria[i].measure(a) != criteria[i].measure(b))
            return &criteria[i];
    return NULL;
}

static int compare(gconstpointer first, gconstpointer second)
{
    const cJSON *a = *(const cJSON *const *)first, *b = *(const cJSON *const *)second;
    const Criterion *criterion = find_difference(a, b);

    return !criterion ? 0 : criterion->measure(a) < criterion->measure(b) ? -1 : 1;
}

/* Words */

static void add_sentence(GString *why, const char *text)
{
    if (!text || text_is_blank(text))
        return;
    g_string_append_printf(why, "%s%c%s%s", why->len ? " " : "", g_ascii_toupper(*text), text + 1,
                           g_str_has_suffix(text, ".") ? "" : ".");
}

static void add_ending(GString *why, const cJSON *try)
{
    g_autofree char *reason = text_headline(json_string(try, "reason", ""), REASON_CHARACTERS);

    if (json_is(try, "status", "verified"))
        add_sentence(why, "Your checks passed");
    else if (json_is(try, "status", "finished") && !json_int(try, "checks", 0))
        add_sentence(why, "No check is set, so nothing is verified");
    else if (g_ascii_islower(*reason)) /* It may begin with a command, which keeps its case. */
        g_string_append_printf(why, "%sIt ended as %s: %s%s", why->len ? " " : "",
                               json_string(try, "status", ""), reason,
                               g_str_has_suffix(reason, ".") ? "" : ".");
    else
        add_sentence(why, *reason ? reason : json_string(try, "status", ""));
}

static const char *name_of(const cJSON *appraisals, const char *session)
{
    const cJSON *try;

    cJSON_ArrayForEach (try, appraisals)
        if (json_is(try, "session", session))
            return json_string(try, "name", session);
    return session;
}

/* Only where it says more than the names of the rivals do. */
static void add_failure_count(GString *why, const cJSON *try)
{
    const cJSON *rival;
    gint64 tests = 0, rivals = 0;

    cJSON_ArrayForEach (rival, json_get(try, "rivals")) {
        tests += json_int(rival, "failed", 0);
        rivals += json_int(rival, "failed", 0) > 0;
    }
    if (tests > rivals)
        g_string_append_printf(why, " That counts as %" G_GINT64_FORMAT " failures.", tests);
}

static void add_rivals(GString *why, const cJSON *try, const cJSON *appraisals)
{
    static const char *const verbs[] = { "Fails with", "Passes with", "Not known with" };

    for (gsize kind = 0; kind < G_N_ELEMENTS(verbs); kind++) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        const cJSON *rival;

        cJSON_ArrayForEach (rival, json_get(try, "rivals"))
            if (kind == (json_true(rival, "unknown") ? 2u : !json_int(rival, "failed", 0)))
                g_ptr_array_add(names,
                                (gpointer)name_of(appraisals, json_string(rival, "session", "")));
        g_autofree char *list = text_join(names, ", ");
        if (names->len)
            g_string_append_printf(why, " %s the new tests of %s.", verbs[kind], list);
    }
    add_failure_count(why, try);
    add_sentence(why, json_string(try, "not_compared", NULL));
}

static void add_size(GString *why, const cJSON *try)
{
    double files = json_number(try, "files", -1);
    const char *commits = json_string(try, "commits", NULL);

    if (files == 0)
        add_sentence(why, commits ? "It changed no file" : "It changed nothing");
    else if (files > 0)
        g_string_append_printf(why, " +%.0f -%.0f in %.0f file%s.", json_number(try, "added", 0),
                               json_number(try, "removed", 0), files, files == 1 ? "" : "s");
    if (commits)
        g_string_append_printf(why, " To take: %s.", commits);
}

static char *explain(const GPtrArray *order, guint place, const cJSON *appraisals)
{
    const cJSON *try = order->pdata[place], *proof = json_get(try, "proof");
    g_autofree char *proven = proof ? event_sentence(proof, FALSE) : NULL;
    GString *why = g_string_new(NULL);

    if (order->len > 1) {
        const cJSON *other = order->pdata[place ? place - 1 : 1];
        const Criterion *criterion = find_difference(try, other);
        const char *name = json_string(other, "name", "");

        if (criterion)
            g_string_printf(why, "%s %s on %s.", place ? "Behind" : "Ahead of", name,
                            criterion->name);
        else
            g_string_printf(why, "Level with %s.", name);
    }
    add_ending(why, try);
    add_rivals(why, try, appraisals);
    add_sentence(why, proven ? g_strdelimit(proven, "\n", '\0') : NULL);
    add_size(why, try);
    return g_string_free(why, FALSE);
}

cJSON *ranking_make(const cJSON *appraisals)
{
    static const char *const kept[] = { "session", "name", "model", "status" };
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    cJSON *event = json_typed("tries"), *ranking = cJSON_AddArrayToObject(event, "ranking"), *try;

    cJSON_ArrayForEach (try, appraisals)
        g_ptr_array_add(order, try);
    g_ptr_array_sort(order, compare);
    for (guint place = 0; place < order->len; place++) {
        g_autofree char *why = explain(order, place, appraisals);
        cJSON *row = json_append_object(ranking);

        for (gsize i = 0; i < G_N_ELEMENTS(kept); i++)
            json_set_copy(row, kept[i], json_get(order->pdata[place], kept[i]));
        json_set_string(row, "why", why);
    }
    return event;
}
