#include "core/session/launch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/model/llama-server.h"
#include "core/session/own-program.h"

/* Where the server finds what it is handed. */
enum {
    SOCKET_FD = 3,
    LAUNCH_FD = 4,
};

/* Paths and commands keep their bytes, even where those are no UTF-8. */
static cJSON *describe(const SessionOptions *options, const Hello *hello, const cJSON *extra)
{
    g_autofree char *card = options->card ? g_canonicalize_filename(options->card, NULL) : NULL;
    cJSON *json = cJSON_CreateObject(), *checks = cJSON_AddArrayToObject(json, "checks");

    json_set_take(json, "hello", hello_to_json(hello, NULL));
    json_set_take(json, "settings", settings_to_json(options->settings));
    json_set_copy(json, "lent_map", options->lent_map);
    json_set_copy(json, "extra", extra);
    json_set_string(json, "session", options->session);
    json_set_string(json, "handoff", options->handoff);
    json_set_string(json, "payer", options->payer);
    /* Only a try or a task is sure to end before this process does. */
    json_set_take(json, "llamas", options->payer ? llama_lend() : NULL);
    json_set_take(json, "card", card ? cJSON_CreateString(card) : NULL);
    for (char *const *check = options->checks; check && *check; check++)
        cJSON_AddItemToArray(checks, cJSON_CreateString(*check));
    if (options->folders)
        json_set_strv(json, "folders", options->folders);
    json_set_number(json, "tries", options->tries);
    json_set_number(json, "on_gate", options->on_gate);
    json_set_bool(json, "converses", options->converses);
    json_set_bool(json, "accept", options->accept);
    return json;
}

static gboolean start(const char *folder, const char *text, int socket, GError **error)
{
    int file = memfd_create("launch", MFD_CLOEXEC);
    gssize length = (gssize)strlen(text);
    g_autofree char *program = own_program();

    if (file < 0)
        return error_set_errno(error, BELAY_ERROR_FAILED, "Cannot start the session's server");
    gboolean ok =
        (write(file, text, length) == length ||
         error_set_errno(error, BELAY_ERROR_FAILED, "Cannot start the session's server")) &&
        child_detach(&(ChildSpec){ .argv = CHILD_ARGV(program, LAUNCH_OPTION),
                                   .folder = folder,
                                   .extra_fds = (const int[]){ socket, file },
                                   .extra_fd_numbers = (const int[]){ SOCKET_FD, LAUNCH_FD },
                                   .extra_fd_count = 2 },
                     error);
    close(file);
    return ok;
}

int launch_server(const SessionOptions *options, const Hello *hello, const cJSON *extra,
                  GError **error)
{
    g_autoptr(cJSON) json = describe(options, hello, extra);
    g_autofree char *text = json_print(json);
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_errno(error, BELAY_ERROR_FAILED, "Cannot start the session's server");
        return -1;
    }
    gboolean ok = start(options->project->start, text, ends[1], error);
    close(ends[1]);
    if (!ok)
        close(ends[0]);
    return ok ? ends[0] : -1;
}

gboolean launch_read(Launch *launch, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(LAUNCH_FD, FALSE, NULL);
    const cJSON *json = launch->json = file
                                           ? cJSON_ParseWithLength(g_mapped_file_get_contents(file),
                                                                   g_mapped_file_get_length(file))
                                           : NULL;

    launch->socket = SOCKET_FD;
    if (!json || close(LAUNCH_FD) != 0 || fcntl(SOCKET_FD, F_SETFD, FD_CLOEXEC) != 0)
        return error_set(error, BELAY_ERROR_USAGE,
                         LAUNCH_OPTION " is for belay's own use. See `belay run --detach`.");
    launch->project = project_find(".", error);
    if (!launch->project || !hello_from_json(json_get(json, "hello"), NULL, &launch->hello, error))
        return FALSE;
    llama_borrow(json_get(json, "llamas"));
    launch->settings = settings_from_json(json_get(json, "settings"));
    launch->folders = json_strv(json, "folders");
    launch->checks = json_strv(json, "checks");
    launch->extra = json_get(json, "extra");
    launch->options = (SessionOptions){
        .project = launch->project,
        .settings = launch->settings,
        .session = json_string(json, "session", NULL),
        .handoff = json_string(json, "handoff", NULL),
        .payer = json_string(json, "payer", NULL),
        .card = json_string(json, "card", NULL),
        .lent_map = json_get(json, "lent_map"),
        .checks = launch->checks,
        .folders = launch->folders,
        .tries = (int)json_int(json, "tries", 0),
        .on_gate = (OnGate)json_int(json, "on_gate", ON_GATE_ASK),
        .converses = json_true(json, "converses"),
        .accept = json_true(json, "accept"),
    };
    return TRUE;
}

void launch_clear(Launch *launch)
{
    g_clear_pointer(&launch->project, project_free);
    g_clear_pointer(&launch->settings, settings_free);
    g_strfreev(launch->checks);
    g_strfreev(launch->folders);
    cJSON_Delete(launch->json);
}
