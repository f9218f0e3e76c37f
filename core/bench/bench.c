#include "core/bench/bench.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "core/base/error.h"
#include "core/base/mailbox.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/bench/report.h"
#include "core/bench/results.h"
#include "core/bench/roster.h"
#include "core/bench/trial.h"
#include "core/model/model.h"

#define MAX_JOBS 64
/* So many tasks in a row without a fair try mean that the rest would get none either. */
#define MAX_ERRORS_IN_A_ROW 3

/* One thread, which takes task after task. */
typedef struct {
    Bench *bench;
    GThread *thread;
    char *place;
    const Task *task; /* Under the lock, like `step`. */
    gint64 step;
    const char *news; /* Likewise: what it does before its first step; or NULL. */
} BenchThread;

struct Bench {
    BenchOptions options;
    Settings *settings;
    Roster *roster;
    char *scratch;
    int claim; /* Locks `scratch`. */
    Cancel *cancel;
    Mailbox *events;
    GThread *thread;
    BenchThread jobs[MAX_JOBS];

    GMutex lock; /* For the rest, and the roster's results. */
    guint total, taken, errors_in_a_row;
    GError *error;
};

static Trial trial_for(Bench *bench, const Task *task)
{
    return (Trial){ .suite = bench->roster->suite,
                    .options = &bench->options,
                    .task = task,
                    .cancel = bench->cancel,
                    .secrets = bench->roster->secrets };
}

/* Under the lock. */
static void send_progress(Bench *bench)
{
    cJSON *event = json_typed("progress");
    g_autoptr(GString) text = g_string_new(NULL);
    const cJSON *result;
    guint done = 0, passed = 0;

    cJSON_ArrayForEach (result, bench->roster->results) {
        done++;
        passed += json_true(result, "passed");
    }
    g_string_printf(text, "%u of %u done, %u passed", done, bench->total, passed);
    for (const BenchThread *job = bench->jobs; job < bench->jobs + bench->options.jobs; job++)
        if (job->task && job->news)
            g_string_append_printf(text, " · %s: %s", job->task->id, job->news);
        else if (job->task)
            g_string_append_printf(text, " · %s step %" G_GINT64_FORMAT, job->task->id,
                                   job->step + 1);
    json_set_number(event, "done", done);
    json_set_number(event, "passed", passed);
    json_set_number(event, "total", bench->total);
    json_set_string(event, "text", text->str);
    mailbox_push(bench->events, event);
}

static void on_step(gpointer data, gint64 step)
{
    BenchThread *job = data;

    g_mutex_lock(&job->bench->lock);
    job->step = step;
    send_progress(job->bench);
    g_mutex_unlock(&job->bench->lock);
}

static void on_progress(gpointer data, const char *text)
{
    BenchThread *job = data;

    g_mutex_lock(&job->bench->lock);
    job->news = text + strspn(text, " ");
    send_progress(job->bench);
    job->news = NULL;
    g_mutex_unlock(&job->bench->lock);
}

static const Task *take_task(BenchThread *job)
{
    Bench *bench = job->bench;
    const GPtrArray *todo = bench->roster->todo;

    g_mutex_lock(&bench->lock);
    gboolean goes_on = bench->taken < todo->len && !cancel_is_raised(bench->cancel);
    const Task *task = job->task = goes_on ? todo->pdata[bench->taken++] : NULL;
    job->step = 0;
    if (task)
        send_progress(bench);
    g_mutex_unlock(&bench->lock);
    return task;
}

static gboolean record(Bench *bench, Trial *trial, GError **error)
{
    const cJSON *result = trial->result;
    gboolean is_error = json_is(result, "verdict", grade_name(GRADE_ERROR));

    roster_stamp(trial->task, trial->result);
    if ((trial->log && !results_save_log(bench->roster->out, trial->task->id, trial->log, error)) ||
        !results_save(bench->roster->out, result, trial->trace, trial->patch, error))
        return FALSE;
    cJSON *event = cJSON_Duplicate(result, TRUE);
    g_autofree char *text = report_task(result);
    cJSON_DeleteItemFromObjectCaseSensitive(event, "submission");

    g_mutex_lock(&bench->lock);
    cJSON_AddItemToArray(bench->roster->results, cJSON_Duplicate(event, TRUE));
    json_set_string(event, "text", text);
    mailbox_push(bench->events, event);
    bench->errors_in_a_row = is_error ? bench->errors_in_a_row + 1 : 0;
    gboolean hopeless = bench->errors_in_a_row >= MIN(MAX_ERRORS_IN_A_ROW, bench->total);
    g_mutex_unlock(&bench->lock);
    return !hopeless ||
           error_set(error,
                     json_is(result, "status", "error") ? BELAY_ERROR_SERVER : BELAY_ERROR_FAILED,
                     "%s", json_string(result, "detail", ""));
}

static gpointer run_job(gpointer data)
{
    BenchThread *job = data;
    Bench *bench = job->bench;

    for (const Task *task; (task = take_task(job));) {
        g_auto(Trial) trial = trial_for(bench, task);
        g_autoptr(GError) error = NULL;

        trial.on_progress = on_progress;
        trial.data = job;
        if (trial_run(&trial, job->place, on_step, job, &error) && record(bench, &trial, &error))
            continue;
        g_mutex_lock(&bench->lock);
        if (!bench->error)
            bench->error = g_steal_pointer(&error);
        g_mutex_unlock(&bench->lock);
        cancel_raise(bench->cancel);
    }
    return NULL;
}

static gboolean rehearse(Bench *bench, GError **error)
{
    g_auto(Trial) trial = trial_for(bench, NULL);

    return trial_rehearse(&trial, bench->jobs[0].place, error);
}

static void send_start(Bench *bench)
{
    const Roster *roster = bench->roster;
    cJSON *event = json_typed("start");
    guint kept = bench->total - roster->todo->len;
    g_autofree char *earlier = g_strdup_printf(", %u of them done already", kept);

    json_set_string(event, "suite", roster->suite->name);
    json_set_string(event, "out", roster->out);
    json_set_number(event, "total", bench->total);
    json_set_number(event, "done", kept);
    json_set_printf(event, "text", "%s: %u task%s%s. Results go to %s", roster->suite->name,
                    bench->total, bench->total == 1 ? "" : "s", kept ? earlier : "", roster->out);
    mailbox_push(bench->events, event);

    for (guint i = 0; i < roster->todo->len; i++) {
        const Task *task = roster->todo->pdata[i];
        if (text_is_blank(task->warnings))
            continue;
        event = json_typed("notice");
        json_set_string(event, "text", task->warnings);
        mailbox_push(bench->events, event);
    }
}

static cJSON *last_event(Bench *bench)
{
    if (!bench->error)
        return report_summary(bench->roster->out, bench->roster->results);
    cJSON *event = json_typed("fatal");

    json_set_string(event, "error", bench->error->message);
    json_set_number(event, "exit_code", error_exit_code(bench->error));
    json_set_printf(event, "text", "%s%s",
                    error_is(bench->error, BELAY_ERROR_CANCELLED) ? "Interrupted."
                                                                  : bench->error->message,
                    bench->taken ? " The same command goes on from here." : "");
    return event;
}

static void run_jobs(Bench *bench)
{
    BenchThread *end = bench->jobs + bench->options.jobs;
    /* The embedded server stops with its last user, and would load the model for every task. */
    g_autoptr(Model) keeper = settings_is(bench->settings, "model", "provider", "local")
                                  ? model_open(bench->settings, NULL, NULL)
                                  : NULL;

    if (keeper && !model_prepare(keeper, NULL, bench->cancel, &bench->error))
        return;
    for (BenchThread *job = bench->jobs; job < end; job++)
        job->thread = g_thread_new("bench job", run_job, job);
    for (BenchThread *job = bench->jobs; job < end; job++)
        g_thread_join(job->thread);
}

static gpointer run_all(gpointer data)
{
    Bench *bench = data;

    send_start(bench);
    if (bench->roster->todo->len && rehearse(bench, &bench->error))
        run_jobs(bench);
    if (!bench->error && bench->taken < bench->roster->todo->len)
        cancel_allows(bench->cancel, &bench->error);
    results_collect(bench->roster->out, bench->error ? NULL : &bench->error);
    paths_remove_tree(bench->scratch, NULL);
    mailbox_push(bench->events, last_event(bench));
    return NULL;
}

/* The same run gets the same scratch folder, and so clears away what a kill left there. */
static gboolean claim_scratch(Bench *bench, GError **error)
{
    g_autofree char *run = g_strconcat(bench->roster->out, ":", bench->options.shard, NULL);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, run, -1);

    bench->scratch = g_strdup_printf("%s/belay/bench/%.8s", g_get_user_cache_dir(), name);
    if (!paths_make_folder(bench->scratch, error))
        return FALSE;
    bench->claim = open(bench->scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (flock(bench->claim, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, BELAY_ERROR_BUSY,
                         "Another belay is at work on %s. Wait for it, or give each a --shard.",
                         bench->roster->out);
    for (int i = 0; i < bench->options.jobs; i++)
        bench->jobs[i] =
            (BenchThread){ bench, .place = g_strdup_printf("%s/%d", bench->scratch, i + 1) };
    return TRUE;
}

static Settings *settings_for(const Project *project, const Settings *given, const Roster *roster)
{
    Settings *settings = settings_copy(given);
    g_auto(GStrv) checks = settings_keys(given, "checks");
    g_auto(GStrv) hooks = settings_names(given, "hook");
    g_autofree char *secrets = text_join(roster->secrets, ";");
    g_autofree char *hidden =
        g_strconcat(secrets, ";", settings_text(given, "sandbox", "hidden", ""), NULL);

    /* The checks in the settings are for the project that belay was started in, so they are turned
     * off. A task has its own. */
    for (char **name = checks; *name; name++)
        settings_set(settings, "checks", *name, "", ORIGIN_OPTION, "bench");
    for (char **name = hooks; *name && roster->suite != &suite_cards; name++) {
        g_autofree char *group = g_strconcat("hook ", *name, NULL);
        if (settings_origin(given, group, "run") == ORIGIN_PROJECT)
            settings_set(settings, group, "run", "", ORIGIN_OPTION, "bench");
    }
    /* A path is from where belay was started, and not from a scratch project. */
    g_autoptr(Place) place = place_from_settings(project, given, NULL);
    if (place && place->kind == PLACE_IMAGE)
        settings_set(settings, "sandbox", "image", place->name,
                     settings_origin(given, "sandbox", "image"), "bench");
    /* A trial is scored by its own check, and the extra runs would count as its time. */
    settings_set(settings, "proof", "mode", "never", ORIGIN_OPTION, "bench");
    settings_set(settings, "sandbox", "hidden", hidden, ORIGIN_OPTION, "bench");
    return settings;
}

static gboolean check_numbers(const BenchOptions *options, GError **error)
{
    if (options->jobs < 1 || options->jobs > MAX_JOBS)
        return error_set(error, BELAY_ERROR_USAGE, "--jobs takes 1 to %d.", MAX_JOBS);
    return (options->instances > 0 && options->timeout_s >= 0) ||
           error_set(error, BELAY_ERROR_USAGE, "--instances and --timeout take a positive number.");
}

Bench *bench_start(const BenchOptions *options, GError **error)
{
    g_autoptr(Bench) bench = g_new0(Bench, 1);

    bench->claim = -1;
    bench->cancel = cancel_new();
    bench->events = mailbox_new((GDestroyNotify)cJSON_Delete);
    g_mutex_init(&bench->lock);
    bench->roster = check_numbers(options, error) ? roster_new(options, error) : NULL;
    if (!bench->roster)
        return NULL;
    bench->settings = settings_for(options->project, options->settings, bench->roster);
    bench->total = bench->roster->todo->len + cJSON_GetArraySize(bench->roster->results);
    bench->options = *options;
    bench->options.settings = bench->settings;
    if (!options->timeout_s)
        bench->options.timeout_s = bench->roster->suite->timeout_s;
    if (!claim_scratch(bench, error))
        return NULL;
    bench->thread = g_thread_new("bench", run_all, bench);
    return g_steal_pointer(&bench);
}

void bench_free(Bench *bench)
{
    bench_interrupt(bench);
    if (bench->thread)
        g_thread_join(bench->thread);
    if (bench->claim >= 0)
        close(bench->claim);
    for (int i = 0; i < bench->options.jobs; i++)
        g_free(bench->jobs[i].place);
    g_clear_pointer(&bench->settings, settings_free);
    g_clear_pointer(&bench->roster, roster_free);
    g_clear_error(&bench->error);
    g_free(bench->scratch);
    cancel_free(bench->cancel);
    mailbox_free(bench->events);
    g_mutex_clear(&bench->lock);
    g_free(bench);
}

void bench_interrupt(Bench *bench)
{
    cancel_raise(bench->cancel);
}

int bench_fd(const Bench *bench)
{
    return mailbox_fd(bench->events);
}

cJSON *bench_poll(Bench *bench)
{
    return mailbox_pop(bench->events);
}
