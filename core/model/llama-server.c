#include "core/model/llama-server.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/model/listener.h"
#include "core/model/llama-build.h"
#include "core/model/pause.h"
#include "core/net/http.h"

enum {
    HEALTH_PAUSE_MS = 100,
    HEALTH_TIMEOUT_MS = 2000,
    LOAD_TIMEOUT_S = 900,
};

struct Llama {
    char *path, *url, *key, *log;
    gboolean embeds;
    GStrv argv;
    GThread *thread;
    GPid lent_pid; /* Of one that another process runs, which has no thread here; else 0. */

    /* Under `lock`. */
    guint users;
    GPid pid; /* 0 before it starts and once it has ended. */
    gboolean has_ended;
};

static GMutex lock;
static GSList *servers;

static GPid spawn(const Llama *llama)
{
    /* In the environment, the key is hidden from other users' `ps`. */
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "LLAMA_API_KEY", llama->key, TRUE);
    environment =
        g_environ_setenv(environment, "LLAMA_ARG_LOG_VERBOSITY", LLAMA_BUILD_VERBOSITY, FALSE);
    int log = open(llama->log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const ChildSpec spec = {
        .argv = (const char *const *)llama->argv,
        .folder = "/",
        .environment = (const char *const *)environment,
        .out = CHILD_FD(log),
        .err = CHILD_FD(log),
        .group = CHILD_NEW_SESSION, /* Ctrl+C is for belay to handle. */
        .dies_with_parent = TRUE,
    };
    Child child;

    child_start(&spec, &child, NULL);
    if (log >= 0)
        close(log);
    return child.pid;
}

/* The kernel kills the server when the thread that started it ends, so it has its own. */
static gpointer run_server(gpointer data)
{
    Llama *llama = data;
    siginfo_t info;

    g_mutex_lock(&lock);
    GPid pid = llama->pid = llama->users ? spawn(llama) : 0;
    g_mutex_unlock(&lock);
    if (pid) /* Not yet reaped, so that its id cannot be reused while others know it. */
        TEMP_FAILURE_RETRY(waitid(P_PID, pid, &info, WEXITED | WNOWAIT));
    g_mutex_lock(&lock);
    llama->pid = 0;
    llama->has_ended = TRUE;
    g_mutex_unlock(&lock);
    if (pid)
        child_wait(pid);
    return NULL;
}

static int free_port(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return 0;
    if (bind(fd, (struct sockaddr *)&address, size) == 0)
        getsockname(fd, (struct sockaddr *)&address, &size);
    close(fd);
    return ntohs(address.sin_port);
}

static Llama *llama_new(char **command, const LocalModel *model, gint64 window)
{
    Llama *llama = g_new0(Llama, 1);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_autofree char *port = g_strdup_printf("%d", free_port());
    g_autofree char *tokens = g_strdup_printf("%" G_GINT64_FORMAT, window);

    g_strv_builder_add_many(argv, command[0], "--model", model->path, "--alias", model->name,
                            "--ctx-size", tokens, "--parallel", "1",
                            model->embeds ? "--embeddings" : "--jinja", NULL);
    if (!model->embeds) /* The user's arguments are for the model that chats. */
        g_strv_builder_addv(argv, (const char **)command + 1);
    llama->embeds = model->embeds;
    g_strv_builder_add_many(argv, "--host", "127.0.0.1", "--port", port, NULL);
    llama->argv = g_strv_builder_end(argv);
    llama->path = g_strdup(model->path);
    llama->url = g_strdup_printf("http://127.0.0.1:%s/v1", port);
    llama->key = g_uuid_string_random();
    llama->log = paths_state(model->embeds ? "llama-embedding.log" : "llama-server.log");
    llama->thread = g_thread_new("llama", run_server, llama);
    return llama;
}

/* Under `lock`. */
static gboolean is_running(const Llama *llama)
{
    return llama->lent_pid ? kill(llama->lent_pid, 0) == 0 : !llama->has_ended;
}

static Llama *acquire(char **command, const LocalModel *model, gint64 window, gboolean *is_new)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Llama *llama = NULL;

    for (const GSList *item = servers; item; item = item->next) {
        Llama *other = item->data;
        if (is_running(other) && other->embeds == model->embeds &&
            g_str_equal(other->path, model->path))
            llama = other;
    }
    *is_new = !llama;
    if (!llama) {
        llama = llama_new(command, model, window);
        servers = g_slist_prepend(servers, llama);
    }
    llama->users++;
    return llama;
}

void llama_release(Llama *llama)
{
    g_mutex_lock(&lock);
    gboolean is_last = --llama->users == 0;
    if (is_last)
        servers = g_slist_remove(servers, llama);
    if (is_last && llama->pid)
        kill(-llama->pid, SIGKILL); /* It has nothing to save. */
    g_mutex_unlock(&lock);
    if (!is_last)
        return;
    g_thread_join(llama->thread);
    g_free(llama->path);
    g_free(llama->url);
    g_free(llama->key);
    g_free(llama->log);
    g_strfreev(llama->argv);
    g_free(llama);
}

gboolean llama_is_running(Llama *llama)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    return is_running(llama);
}

cJSON *llama_lend(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    cJSON *loans = cJSON_CreateArray();

    for (const GSList *item = servers; item; item = item->next) {
        const Llama *llama = item->data;

        if (llama->embeds || !(llama->pid || llama->lent_pid))
            continue;
        cJSON *loan = json_append_object(loans);
        cJSON_AddStringToObject(loan, "path", llama->path); /* It need not be UTF-8. */
        json_set_string(loan, "url", llama->url);
        json_set_string(loan, "key", llama->key);
        json_set_number(loan, "pid", llama->lent_pid ? llama->lent_pid : llama->pid);
    }
    return loans;
}

void llama_borrow(const cJSON *loans)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const cJSON *loan;

    cJSON_ArrayForEach (loan, loans) {
        Llama *llama = g_new(Llama, 1);

        *llama = (Llama){ .path = g_strdup(json_string(loan, "path", "")),
                          .url = g_strdup(json_string(loan, "url", "")),
                          .key = g_strdup(json_string(loan, "key", "")),
                          .log = paths_state("llama-server.log"),
                          .lent_pid = (GPid)json_int(loan, "pid", 0),
                          .users = 1 /* The lender, so that no release here is the last. */ };
        servers = g_slist_prepend(servers, llama);
    }
}

const char *llama_url(const Llama *llama)
{
    return llama->url;
}

const char *llama_key(const Llama *llama)
{
    return llama->key;
}

static gboolean refuse_dead(const Llama *llama, GError **error)
{
    g_autofree char *log = NULL;

    g_file_get_contents(llama->log, &log, NULL, NULL);
    g_autofree char *valid = g_strchomp(g_utf8_make_valid(log ? log : "", -1));
    const char *last = strrchr(valid, '\n');
    g_autofree char *words = text_headline(last ? last + 1 : valid, 200);
    return error_set(error, BELAY_ERROR_SERVER,
                     "llama-server could not load %s (%s). Check the file and the free memory; "
                     "%s says more.",
                     llama->path, *words ? words : "it said nothing", llama->log);
}

static gboolean wait_until_ready(Llama *llama, Cancel *cancel, GError **error)
{
    g_autoptr(Http) http = http_new();
    g_autofree char *url = g_strdup_printf("%.*s/health", (int)strlen(llama->url) - 3, llama->url);
    const HttpRequest request = { .url = url, .timeout_ms = HEALTH_TIMEOUT_MS };
    gint64 end_ms = clock_steady_ms() + (gint64)LOAD_TIMEOUT_S * 1000;

    while (llama_is_running(llama) && clock_steady_ms() < end_ms) {
        if (http_send(http, &request, cancel, NULL) && http_status(http) == 200)
            return TRUE;
        if (!pause_for(HEALTH_PAUSE_MS, NULL, cancel, error))
            return FALSE;
    }
    return refuse_dead(llama, error);
}

/* The program, and the user's arguments for it. */
static GStrv find_command(const Settings *settings, GError **error)
{
    g_autofree char *program = local_find_program(settings, error);
    GStrv command = NULL;

    if (!program)
        return NULL;
    g_autofree char *quoted = g_shell_quote(program);
    g_autofree char *line =
        g_strconcat(quoted, " ", settings_text(settings, "local", "arguments", ""), NULL);
    if (!g_shell_parse_argv(line, NULL, &command, NULL))
        error_set(error, BELAY_ERROR_USAGE, "[local] arguments has a quote that is not closed.");
    return command;
}

gboolean llama_can_start(const Settings *settings, const LocalModel *model, GError **error)
{
    g_auto(GStrv) command = find_command(settings, error);
    g_autofree char *size = model->bytes ? g_format_size(model->bytes) : g_strdup("size unknown");

    return command &&
           (model->present || settings_switch(settings, "local", "download", FALSE) ||
            error_set(error, BELAY_ERROR_USAGE,
                      "The model %s (%s) is not on this machine. Download it with `belay models "
                      "--download %s`, or pass a GGUF file as --model.",
                      model->name, size, model->name));
}

static void mention_slow_build(const Llama *llama, const ModelListener *listener)
{
    const char *wanted = llama_build_wanted_instructions();
    g_autofree char *log = NULL;

    if (g_file_get_contents(llama->log, &log, NULL, NULL) &&
        llama_build_judge(log, wanted) == LLAMA_BUILD_SLOW)
        listener_notice(
            listener, "This llama-server is a slow build: it does not use this processor's %s. %s",
            wanted, llama_build_remedy);
}

Llama *llama_start(const Settings *settings, const LocalModel *model, gint64 window,
                   const ModelListener *listener, Cancel *cancel, GError **error)
{
    g_auto(GStrv) command = find_command(settings, error);
    g_autofree char *state = paths_state(NULL);
    gboolean is_new;

    if (!command || !paths_make_folder(state, error) ||
        (!model->present && !local_model_download(model, listener, cancel, error)))
        return NULL;
    Llama *llama = acquire(command, model, window, &is_new);
    if (is_new)
        listener_notice(listener, "Loading %s.", model->name);
    if (!wait_until_ready(llama, cancel, error)) {
        llama_release(llama);
        return NULL;
    }
    if (is_new)
        mention_slow_build(llama, listener);
    return llama;
}
