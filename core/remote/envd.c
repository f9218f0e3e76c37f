/* A channel is one process that envd starts. One thread reads the answer to that request, which is
 * the process's output, and another posts its input. */
#include "core/remote/envd.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/net/http.h"
#include "core/remote/envd-frames.h"

#define PING_SECONDS 50
#define STALL_MS (G_GINT64_CONSTANT(2500) * PING_SECONDS)
#define SIGNAL_TIMEOUT_MS 2000
#define INPUT_BYTES (256 << 10)
#define MAX_REPLY_BYTES (1 << 20)

struct Envd {
    char *url;
    char **headers;
    gint used_s; /* Atomic. */
};

typedef struct {
    Envd *envd;
    int far[3];
    Cancel *cancel;
    GThread *reader;
    GThread *writer; /* The reader starts and joins it. */
    EnvdStream stream;
    gint64 pid;          /* For the writer. */
    char *input_problem; /* The writer's. */
} EnvdProcess;

static void note_use(Envd *envd)
{
    g_atomic_int_set(&envd->used_s, (gint)(g_get_monotonic_time() / G_USEC_PER_SEC));
}

gint64 envd_last_use_us(Envd *envd)
{
    return (gint64)g_atomic_int_get(&envd->used_s) * G_USEC_PER_SEC;
}

Envd *envd_new(const char *url, const char *brand, const char *sandbox, const char *token)
{
    Envd *envd = g_atomic_rc_box_new0(Envd);

    envd->url = g_strdup(url);
    envd->headers = g_new0(char *, 4);
    envd->headers[0] = g_strdup_printf("%s-Sandbox-Id: %s", brand, sandbox);
    envd->headers[1] = g_strdup_printf("%s-Sandbox-Port: 49983", brand);
    envd->headers[2] = token ? g_strconcat("X-Access-Token: ", token, NULL) : NULL;
    note_use(envd);
    return envd;
}

static void envd_clear(gpointer envd)
{
    g_free(((Envd *)envd)->url);
    g_strfreev(((Envd *)envd)->headers);
}

void envd_unref(Envd *envd)
{
    g_atomic_rc_box_release_full(envd, envd_clear);
}

/* Adds the sandbox's address and headers to the request. Any status but 2xx is an error. */
static gboolean post(Envd *envd, Http *http, const char *path, HttpRequest request, Cancel *cancel,
                     GError **error)
{
    g_autofree char *url = g_strconcat(envd->url, path, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) failure = NULL;

    g_strv_builder_addv(builder, (const char **)envd->headers);
    if (request.headers)
        g_strv_builder_addv(builder, (const char **)request.headers);
    g_auto(GStrv) headers = g_strv_builder_end(builder);
    request.url = url;
    request.headers = (const char *const *)headers;
    request.stall_ms = request.on_set_up ? 0 : STALL_MS;
    request.max_bytes = request.on_body ? 0 : MAX_REPLY_BYTES;
    if (!http_send(http, &request, cancel, &failure))
        return cancel_allows(cancel, error) &&
               error_set(error, BELAY_ERROR_SANDBOX, "The sandbox does not answer: %s.",
                         failure->message);
    if (http_status(http) / 100 == 2)
        return TRUE;
    g_autoptr(cJSON) reply = json_parse(http_body(http)->str, (gssize)http_body(http)->len, NULL);
    g_autofree char *words = text_headline(json_string(reply, "message", "no reason given"), 200);
    return error_set(error, BELAY_ERROR_SANDBOX, "The sandbox answered with HTTP %d: %s",
                     http_status(http), words);
}

/* Files */

typedef struct {
    Envd *envd;
    int fd;
    const char *path;
    curl_mime *form;
} Upload;

static size_t read_upload(char *bytes, size_t size, size_t count, void *upload)
{
    gssize length = read(((Upload *)upload)->fd, bytes, size * count);

    note_use(((Upload *)upload)->envd);
    return length < 0 ? CURL_READFUNC_ABORT : (size_t)length;
}

static void attach_file(gpointer data, CURL *handle)
{
    Upload *upload = data;
    curl_off_t size = lseek(upload->fd, 0, SEEK_END);

    lseek(upload->fd, 0, SEEK_SET);
    upload->form = curl_mime_init(handle);
    curl_mimepart *part = curl_mime_addpart(upload->form);
    curl_mime_name(part, "file");
    curl_mime_filename(part, upload->path);
    curl_mime_data_cb(part, size, read_upload, NULL, NULL, upload);
    curl_easy_setopt(handle, CURLOPT_MIMEPOST, upload->form);
    /* No answer comes for as long as it takes, so a dead link shows only in what is sent. */
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)(STALL_MS / 1000));
}

gboolean envd_upload(Envd *envd, int fd, const char *path, Cancel *cancel, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
    g_autofree char *address = g_strconcat("/files?path=", escaped, NULL);
    Http *http = http_new();
    Upload upload = { envd, fd, path, NULL };
    gboolean done = post(envd, http, address,
                         (HttpRequest){ .on_set_up = attach_file, .data = &upload }, cancel, error);

    http_free(http);
    curl_mime_free(upload.form);
    return done;
}

/* A process */

static gboolean call_process(const EnvdProcess *process, Http *http, const char *path, cJSON *body,
                             gint64 timeout_ms, Cancel *cancel, GError **error)
{
    json_set_number(cJSON_AddObjectToObject(body, "process"), "pid", (double)process->pid);
    g_autofree char *text = json_print(body);

    return post(process->envd, http, path,
                (HttpRequest){ .headers = CHILD_ARGV("Content-Type: application/json",
                                                     "Connect-Protocol-Version: 1"),
                               .body = text,
                               .body_length = strlen(text),
                               .timeout_ms = timeout_ms },
                cancel, error);
}

static gpointer write_input(gpointer data)
{
    EnvdProcess *process = data;
    g_autoptr(Http) http = http_new();
    g_autofree guchar *bytes = g_malloc(INPUT_BYTES);
    g_autoptr(GError) error = NULL;

    for (gssize length; !error && (length = read(process->far[0], bytes, INPUT_BYTES)) > 0;) {
        g_autoptr(cJSON) body = cJSON_CreateObject();
        g_autofree char *encoded = g_base64_encode(bytes, length);

        note_use(process->envd);
        json_set_string(cJSON_AddObjectToObject(body, "input"), "stdin", encoded);
        call_process(process, http, "/process.Process/SendInput", body, 0, process->cancel, &error);
    }
    if (error && !error_is(error, BELAY_ERROR_CANCELLED))
        process->input_problem = g_strdup(error->message);
    cancel_raise(process->cancel);
    return NULL;
}

static gboolean take_frames(gpointer data, const char *bytes, gsize length)
{
    EnvdProcess *process = data;
    EnvdStream *stream = &process->stream;
    gboolean is_heard = TRUE;

    envd_stream_feed(stream, bytes, length);
    if (stream->pid && !process->writer) {
        process->pid = stream->pid;
        process->writer = g_thread_new("envd input", write_input, process);
    }
    if (stream->output[0]->len)
        note_use(process->envd);
    for (int i = 0; i < 2; i++) {
        is_heard &=
            channel_send(process->far[1 + i], stream->output[i]->str, stream->output[i]->len);
        g_string_truncate(stream->output[i], 0);
    }
    return is_heard && !stream->has_ended;
}

/* Hanging up does not end a process. What it runs notices the silence, or the next link ends it. */
static void kill_process(const EnvdProcess *process)
{
    g_autoptr(Http) http = http_new();
    g_autoptr(cJSON) body = cJSON_CreateObject();

    json_set_string(body, "signal", "SIGNAL_SIGKILL");
    call_process(process, http, "/process.Process/SendSignal", body, SIGNAL_TIMEOUT_MS, NULL, NULL);
}

static gpointer read_output(gpointer data)
{
    EnvdProcess *process = data;
    g_autoptr(Http) http = http_new();
    g_autoptr(GString) body =
        envd_frame("{\"process\":{\"cmd\":\"/bin/bash\",\"args\":[\"-l\",\"-c\",\"" CHANNEL_PROGRAM
                   "\"]},\"stdin\":true}");
    g_autoptr(GError) error = NULL;

    post(process->envd, http, "/process.Process/Start",
         (HttpRequest){ .headers = CHILD_ARGV(
                            "Content-Type: application/connect+json", "Connect-Protocol-Version: 1",
                            "Keepalive-Ping-Interval: " G_STRINGIFY(PING_SECONDS)),
                        .body = body->str,
                        .body_length = body->len,
                        .on_body = take_frames,
                        .data = process },
         process->cancel, &error);
    cancel_raise(process->cancel);
    shutdown(process->far[0], SHUT_RD);
    if (process->writer)
        g_thread_join(process->writer);
    const char *problem = process->input_problem ? process->input_problem
                          : error                ? error->message
                                                 : process->stream.problem;
    if (problem)
        channel_send(process->far[2], problem, strlen(problem));
    for (int i = 0; i < 3; i++)
        close(process->far[i]);
    if (process->pid && !process->stream.has_ended)
        kill_process(process);
    return NULL;
}

gboolean envd_connect(Envd *envd, Channel *channel, GError **error)
{
    g_autofree EnvdProcess *process = g_new0(EnvdProcess, 1);

    if (!channel_make(channel, process->far, error))
        return FALSE;
    process->envd = g_atomic_rc_box_acquire(envd);
    process->cancel = cancel_new();
    process->stream = envd_stream();
    process->reader = g_thread_new("envd output", read_output, process);
    channel->carrier = g_steal_pointer(&process);
    return TRUE;
}

void envd_disconnect(Channel *channel)
{
    EnvdProcess *process = channel->carrier;

    cancel_raise(process->cancel);
    channel_close(channel);
    g_thread_join(process->reader);
    envd_stream_clear(&process->stream);
    cancel_free(process->cancel);
    envd_unref(process->envd);
    g_free(process->input_problem);
    g_free(process);
}
