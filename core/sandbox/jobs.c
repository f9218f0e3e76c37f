#include "core/sandbox/jobs.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/sandbox/process.h"

#define MAX_RUNNING 16
#define MAX_PORTS 32
#define KEPT_BYTES ((gsize)64 << 10)
/* How long a start waits for a first port or an early end, so that the next command finds a server
 * up. A job that is known to be a server gets longer. */
#define SETTLE_US G_USEC_PER_SEC
#define SERVER_SETTLE_US (5 * G_USEC_PER_SEC)

typedef struct {
    int inside, host; /* `host` is 0 if it could not be forwarded. */
} Port;

/* While it runs, a thread of its own reads its output and forwards its ports. */
typedef struct {
    Jobs *jobs;
    int id;
    char *text, **environment;
    Access access;
    GArray *hosts;
    gboolean suspended, serves;
    Cancel *cancel;
    GThread *thread;
    Process *process; /* The thread's, like the next two. */
    GArray *relays;
    GArray *earlier_ports; /* Port: those that it had when it last ended. */

    /* Under the lock. */
    gboolean running;
    int exit_code;
    GString *output;
    guint64 dropped_bytes;
    GArray *ports; /* Port */
} Job;

struct Jobs {
    const JobOps *ops;
    gpointer place;
    GPtrArray *all; /* Job, by id. */
    GMutex lock;
    GCond changed;
    int news;
};

/* With the lock held. */
static void announce(Jobs *jobs)
{
    eventfd_write(jobs->news, 1);
    g_cond_broadcast(&jobs->changed);
}

static void keep_output(gpointer data, const char *bytes, gsize length, gboolean is_stderr)
{
    Job *job = data;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&job->jobs->lock);

    (void)is_stderr;
    g_string_append_len(job->output, bytes, length);
    if (job->output->len > 2 * KEPT_BYTES) {
        job->dropped_bytes += job->output->len - KEPT_BYTES;
        g_string_erase(job->output, 0, job->output->len - KEPT_BYTES);
    }
}

/* A restarted server keeps its address, which the user may have open in a browser. */
static int wanted_host_port(const Job *job, int inside)
{
    for (guint i = 0; i < job->earlier_ports->len; i++) {
        const Port *port = &g_array_index(job->earlier_ports, Port, i);

        if (port->inside == inside && port->host)
            return port->host;
    }
    return inside;
}

static void open_port(gpointer data, int inside)
{
    Job *job = data;

    if (job->ports->len == MAX_PORTS)
        return;
    Port port = { inside, job->jobs->ops->forward(job->jobs->place, job->access, inside,
                                                  wanted_host_port(job, inside), job->relays) };
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&job->jobs->lock);
    g_array_append_val(job->ports, port);
    job->serves = TRUE;
    announce(job->jobs);
}

static void note(Job *job, const char *sentence)
{
    g_autofree char *line = g_strdup_printf("\n[%s]\n", sentence);

    keep_output(job, line, strlen(line), TRUE);
}

static void note_refusal(gpointer data, const char *sentence)
{
    Job *job = data;

    note(job, sentence);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&job->jobs->lock);
    announce(job->jobs);
}

static gpointer follow(gpointer data)
{
    Job *job = data;
    Command command = { .on_output = keep_output, .data = job };
    g_autoptr(GError) error = NULL;
    g_autoptr(CommandResult) result = process_wait(job->process, &command, job->cancel, &error);

    g_array_set_size(job->relays, 0);
    g_clear_pointer(&job->process, process_free);
    if (!result || result->limit)
        note(job, result ? result->limit : error->message);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&job->jobs->lock);
    job->running = FALSE;
    job->exit_code = result ? result->exit_code : 126;
    if (job->ports->len) {
        g_array_unref(job->earlier_ports);
        job->earlier_ports = g_array_copy(job->ports);
    }
    g_array_set_size(job->ports, 0);
    announce(job->jobs);
    return NULL;
}

static gboolean launch(Job *job, GError **error)
{
    Command command = { .text = job->text,
                        .access = job->access,
                        .environment = job->environment,
                        .hosts = job->hosts };

    job->process = job->jobs->ops->launch(job->jobs->place, &command, error);
    if (!job->process)
        return FALSE;
    job->process->on_port = open_port;
    if (job->process->proxy)
        command_proxy_watch(job->process->proxy, note_refusal, job);
    cancel_reset(job->cancel);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&job->jobs->lock);
    gint64 deadline = g_get_monotonic_time() + (job->serves ? SERVER_SETTLE_US : SETTLE_US);
    job->running = TRUE;
    job->thread = g_thread_new("job", follow, job);
    announce(job->jobs);
    while (job->running && !job->ports->len &&
           g_cond_wait_until(&job->jobs->changed, &job->jobs->lock, deadline))
        continue;
    return TRUE;
}

static gboolean is_running(Job *job)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&job->jobs->lock);

    return job->running;
}

static void halt(Job *job)
{
    cancel_raise(job->cancel);
    if (job->thread)
        g_thread_join(g_steal_pointer(&job->thread));
}

static void job_free(gpointer data)
{
    Job *job = data;

    halt(job);
    cancel_free(job->cancel);
    g_free(job->text);
    g_strfreev(job->environment);
    g_array_unref(job->hosts);
    g_string_free(job->output, TRUE);
    g_array_unref(job->ports);
    g_array_unref(job->earlier_ports);
    g_array_unref(job->relays);
    g_free(job);
}

Jobs *jobs_new(const JobOps *ops, gpointer place)
{
    Jobs *jobs = g_new0(Jobs, 1);

    jobs->ops = ops;
    jobs->place = place;
    jobs->all = g_ptr_array_new_with_free_func(job_free);
    jobs->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    g_mutex_init(&jobs->lock);
    g_cond_init(&jobs->changed);
    return jobs;
}

void jobs_free(Jobs *jobs)
{
    g_ptr_array_unref(jobs->all);
    close(jobs->news);
    g_mutex_clear(&jobs->lock);
    g_cond_clear(&jobs->changed);
    g_free(jobs);
}

int jobs_start(Jobs *jobs, const Command *command, GError **error)
{
    guint running = 0;

    for (guint i = 0; i < jobs->all->len; i++)
        running += is_running(jobs->all->pdata[i]);
    if (running >= MAX_RUNNING)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "%d jobs are running, which is the limit. Stop one first.", MAX_RUNNING);
    Job *job = g_new(Job, 1);
    *job = (Job){ .jobs = jobs,
                  .id = (int)jobs->all->len + 1,
                  .text = g_strdup(command->text),
                  .environment = g_strdupv((char **)command->environment),
                  .access = command->access,
                  .hosts = host_list_new(),
                  .cancel = cancel_new(),
                  .relays = runner_relays_new(),
                  .earlier_ports = g_array_new(FALSE, FALSE, sizeof(Port)),
                  .output = g_string_new(NULL),
                  .ports = g_array_new(FALSE, FALSE, sizeof(Port)) };
    host_list_extend(job->hosts, command->hosts);
    if (!launch(job, error)) {
        job_free(job);
        return 0;
    }
    g_ptr_array_add(jobs->all, job);
    return job->id;
}

static Job *find(Jobs *jobs, int id, GError **error)
{
    if (id >= 1 && (guint)id <= jobs->all->len)
        return jobs->all->pdata[id - 1];
    error_set(error, BELAY_ERROR_NOT_FOUND,
              "There is no job %d. Jobs end when belay does; list them to see which there are.",
              id);
    return NULL;
}

gboolean jobs_stop(Jobs *jobs, int id, GError **error)
{
    Job *job = find(jobs, id, error);

    if (job) {
        halt(job);
        job->suspended = FALSE;
    }
    return job != NULL;
}

char *jobs_output(Jobs *jobs, int id, GError **error)
{
    const Job *job = find(jobs, id, error);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&jobs->lock);

    if (!job)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(job->output->str, job->output->len);
    g_autofree char *text = text_without_colour(valid);
    if (!job->dropped_bytes)
        return g_steal_pointer(&text);
    return g_strdup_printf("[%" G_GUINT64_FORMAT " earlier bytes dropped]\n%s", job->dropped_bytes,
                           text);
}

static void describe(const Job *job, cJSON *object)
{
    cJSON *urls = cJSON_CreateArray(), *ports = cJSON_CreateArray();

    for (guint i = 0; i < job->ports->len; i++) {
        const Port *port = &g_array_index(job->ports, Port, i);
        g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d/", port->host);
        cJSON_AddItemToArray(ports, cJSON_CreateNumber(port->inside));
        if (port->host)
            json_append_string(urls, url);
    }
    json_set_number(object, "id", job->id);
    json_set_string(object, "command", job->text);
    json_set_bool(object, "running", job->running || job->suspended);
    if (!job->running && !job->suspended)
        json_set_number(object, "exit_code", job->exit_code);
    json_set_take(object, "ports", ports);
    json_set_take(object, "urls", urls);
}

cJSON *jobs_list(Jobs *jobs)
{
    cJSON *list = cJSON_CreateArray();
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&jobs->lock);

    for (guint i = 0; i < jobs->all->len; i++)
        describe(jobs->all->pdata[i], json_append_object(list));
    return list;
}

cJSON *jobs_describe(Jobs *jobs)
{
    eventfd_t count;

    eventfd_read(jobs->news, &count);
    return jobs_list(jobs);
}

int jobs_fd(Jobs *jobs)
{
    return jobs->news;
}

static gboolean holds_view(Job *job)
{
    return job->access != ACCESS_HOST && is_running(job);
}

gboolean jobs_hold_view(Jobs *jobs)
{
    for (guint i = 0; i < jobs->all->len; i++)
        if (holds_view(jobs->all->pdata[i]))
            return TRUE;
    return FALSE;
}

void jobs_suspend(Jobs *jobs)
{
    for (guint i = 0; i < jobs->all->len; i++) {
        Job *job = jobs->all->pdata[i];
        if (holds_view(job)) {
            job->suspended = TRUE;
            halt(job);
        }
    }
}

gboolean jobs_are_suspended(Jobs *jobs)
{
    for (guint i = 0; i < jobs->all->len; i++)
        if (((const Job *)jobs->all->pdata[i])->suspended)
            return TRUE;
    return FALSE;
}

char *jobs_resume(Jobs *jobs)
{
    g_autoptr(GString) report = g_string_new(NULL);

    for (guint i = 0; i < jobs->all->len; i++) {
        Job *job = jobs->all->pdata[i];
        g_autoptr(GError) error = NULL;
        if (!job->suspended)
            continue;
        job->suspended = FALSE;
        note(job, "restarted on the files as they are now");
        if (launch(job, &error))
            g_string_append_printf(report, "Job %d was restarted on the files as they are now. ",
                                   job->id);
        else
            g_string_append_printf(report, "Job %d could not be restarted: %s ", job->id,
                                   error->message);
    }
    return report->len ? g_strndup(report->str, report->len - 1) : NULL;
}
