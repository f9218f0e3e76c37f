#include "tui/screen/parts/status.h"

#include "core/base/clock.h"
#include "core/base/text.h"

enum {
    POINT_CHARACTERS = 120
};

static const char *const kept_types[] = {
    "ready", "status", "context", "change", "queue", "jobs", "plan", "review", "end", NULL,
};

static void point_clear(gpointer point)
{
    g_free(((RewindPoint *)point)->text);
}

Status *status_new(void)
{
    Status *status = g_new0(Status, 1);

    status->latest =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete);
    status->points = g_array_new(FALSE, FALSE, sizeof(RewindPoint));
    g_array_set_clear_func(status->points, point_clear);
    return status;
}

void status_free(Status *status)
{
    g_hash_table_unref(status->latest);
    g_array_unref(status->points);
    g_free(status->outcome);
    g_free(status->last_reply);
    g_free(status);
}

static void add_point(Status *status, const char *text, gboolean is_message)
{
    RewindPoint point = { status->step, text_headline(text, POINT_CHARACTERS), is_message };

    g_array_append_val(status->points, point);
}

static void on_user(Status *status, const cJSON *event)
{
    status->has_spoken |= status_is_ready(status);
    if (json_true(event, "steering"))
        return;
    status->first_time = json_int(event, "time", 0);
    text_assign(&status->outcome, NULL);
    add_point(status, json_string(event, "text", ""), TRUE);
}

static void on_reply(Status *status, const cJSON *event)
{
    status->step = json_int(event, "step", status->step);
    if (!json_get(event, "worker") && !text_is_blank(json_string(event, "text", NULL)))
        text_assign(&status->last_reply, json_string(event, "text", NULL));
}

static void on_call(Status *status, const cJSON *event)
{
    const GArray *points = status->points;
    const RewindPoint *last =
        points->len ? &g_array_index(points, RewindPoint, points->len - 1) : NULL;
    g_autofree char *text =
        g_strconcat(json_string(event, "name", ""), " ", json_string(event, "subject", ""), NULL);

    status->step = json_int(event, "step", status->step);
    if (!last || last->step != status->step)
        add_point(status, text, FALSE);
}

static void on_undo(Status *status, const cJSON *event)
{
    gint64 step = json_int(event, "step", 0);

    text_assign(&status->outcome, NULL);
    for (guint i = status->points->len; i-- > 0 && json_true(event, "conversation");) {
        const RewindPoint *point = &g_array_index(status->points, RewindPoint, i);

        if (point->step + point->is_message > step)
            g_array_remove_index(status->points, i);
    }
}

static void on_retry(Status *status, const cJSON *event)
{
    status->retry_time = json_int(event, "time", 0) + json_int(event, "wait_ms", 0);
}

static void take_outcome(Status *status, const cJSON *event)
{
    text_assign(&status->outcome,
                json_true(event, "ranked") ? "ranked" : json_string(event, "status", NULL));
    g_hash_table_insert(status->latest, g_strdup("outcome"), cJSON_Duplicate(event, TRUE));
}

static void on_end(Status *status, const cJSON *event)
{
    status->retry_time = 0;
    take_outcome(status, event);
    if (!status_is_ready(status) && status->first_time)
        status->turn_ms = json_int(event, "time", 0) - status->first_time;
}

/* The pass is known, and the screen shows it while its proof is made. */
static void on_status(Status *status, const cJSON *event)
{
    if (json_is(event, "status", "proving"))
        text_assign(&status->outcome, json_string(event, "detail", NULL));
    if (!json_get(event, "worker") &&
        (json_get(event, "until") || json_get(status_latest(status, "status"), "until")))
        status->retry_time = json_int(event, "until", 0);
}

/* The answer to "verify". That to "show" has a status too, which is no news. */
static void on_done(Status *status, const cJSON *event)
{
    if (json_string(event, "status", NULL) && !json_get(event, "session"))
        take_outcome(status, event);
}

static const struct {
    const char *type;
    void (*fold)(Status *status, const cJSON *event);
} folds[] = {
    { "user", on_user }, { "reply", on_reply }, { "call", on_call }, { "undo", on_undo },
    { "end", on_end },   { "retry", on_retry }, { "done", on_done }, { "status", on_status },
};

void status_fold(Status *status, const cJSON *event, gint64 now_ms)
{
    const char *type = json_string(event, "type", "");
    gboolean was_busy = status_is_busy(status), was_ready = status_is_ready(status);

    for (gsize i = 0; i < G_N_ELEMENTS(folds); i++)
        if (g_str_equal(type, folds[i].type))
            folds[i].fold(status, event);
    if (g_strv_contains(kept_types, type) && !json_get(event, "worker"))
        g_hash_table_insert(status->latest, g_strdup(type), cJSON_Duplicate(event, TRUE));
    if (was_busy)
        status->turn_ms = now_ms - status->turn_began_ms;
    else
        status->turn_began_ms = now_ms;
    /* A turn that is under way when the screen attaches began at its message. */
    if (status->just_attached && status_is_busy(status) && status->first_time) {
        status->turn_ms = MAX(clock_wall_ms() - status->first_time, 0);
        status->turn_began_ms = now_ms - status->turn_ms;
    }
    status->just_attached = !was_ready && status_is_ready(status);
}

const cJSON *status_latest(const Status *status, const char *type)
{
    return g_hash_table_lookup(status->latest, type);
}

const char *status_text(const Status *status, const char *type, const char *key)
{
    return json_string(status_latest(status, type), key, "");
}

gint64 status_number(const Status *status, const char *type, const char *key)
{
    return json_int(status_latest(status, type), key, 0);
}

gboolean status_is_ready(const Status *status)
{
    return status_latest(status, "ready") != NULL;
}

gboolean status_is_busy(const Status *status)
{
    const cJSON *latest = status_latest(status, "status");

    return latest && !json_is(latest, "status", "idle") && !status_is_proving(status);
}

gboolean status_is_proving(const Status *status)
{
    return json_is(status_latest(status, "status"), "status", "proving");
}

gboolean status_has_work(const Status *status)
{
    return status_is_busy(status) ||
           (status_number(status, "queue", "through") && !status->outcome);
}

gint64 status_retry_left_ms(const Status *status)
{
    return status_is_busy(status) ? MAX(status->retry_time - clock_wall_ms(), 0) : 0;
}

const char *status_word(const Status *status)
{
    const char *evidence = status_text(status, "change", "evidence");

    if (status_is_busy(status))
        return status_text(status, "status", "status");
    if (!status->outcome)
        return status_is_ready(status) ? "ready" : "starting";
    /* A verdict holds only for the content that it was given on, so the evidence has the last word.
     * Only a hook fails a turn whose checks pass. */
    const char *const verdicts[] = { "verified", "finished", "needs_review", "failed", NULL };
    if (!g_strv_contains(verdicts, status->outcome))
        return status->outcome;
    if (*status_text(status, "change", "conflicts"))
        return "conflict"; /* No verdict makes it fit to accept. */
    /* Once all is reviewed, nothing depends on a pass that has gone stale. */
    if (g_str_equal(evidence, "stale") && *status_text(status, "change", "reviewed"))
        return status_text(status, "change", "reviewed");
    if (g_str_equal(evidence, "stale") || g_str_equal(evidence, "failed") ||
        (g_str_equal(evidence, "needs_review") && g_str_equal(status->outcome, "verified")))
        return evidence;
    /* The checks know nothing of the plan. */
    if (g_str_equal(status->outcome, "needs_review") &&
        (json_true(status_latest(status, "outcome"), "by_plan") || status_is_proving(status)))
        return status->outcome;
    return g_str_equal(evidence, "passed") && !g_str_equal(status->outcome, "failed")
               ? "verified"
               : status->outcome;
}

const cJSON *status_commits(const Status *status)
{
    return json_get(status_latest(status, "change"), "commits");
}

char *status_pending(const Status *status)
{
    int files = (int)status_number(status, "change", "files");
    const char *commits = json_string(status_commits(status), "summary", NULL);

    if (commits)
        return g_strdup_printf("%s %s for review", commits,
                               g_regex_match_simple("^(an|1) ", commits, 0, 0) ? "waits" : "wait");
    return files ? g_strdup_printf("%d %s for review", files,
                                   files == 1 ? "file waits" : "files wait")
                 : NULL;
}
