#include "core/bench/trial.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/bench/diagnosis.h"
#include "core/bench/stage.h"
#include "core/bench/trace.h"
#include "core/session/connection.h"
#include "core/session/server.h"

/* The bench in the place of the person, for one session. */
typedef struct {
    Trial *trial;
    Connection *connection;
    void (*on_step)(gpointer data, gint64 step);
    gpointer data;
} TrialClient;

const char *grade_name(Grade verdict)
{
    switch (verdict) {
    case GRADE_PASSED:
        return "passed";
    case GRADE_FAILED:
        return "failed";
    case GRADE_MISSING_LIBRARY:
        return "missing_library";
    case GRADE_UNSCORED:
        return "unscored";
    case GRADE_ERROR:
        return "error";
    }
    g_assert_not_reached();
}

gboolean trial_decide(Trial *trial, Grade verdict, const char *detail_format, ...)
{
    va_list args;

    va_start(args, detail_format);
    g_autofree char *detail = g_strdup_vprintf(detail_format, args);
    va_end(args);
    g_autofree char *valid = g_utf8_make_valid(detail, -1);
    g_autofree char *line = text_headline(valid, 500);
    json_set_string(trial->result, "verdict", grade_name(verdict));
    json_set_bool(trial->result, "passed", verdict == GRADE_PASSED);
    json_set_string(trial->result, "detail", line);
    return TRUE;
}

cJSON *trial_submission(Trial *trial)
{
    cJSON *submission = json_get(trial->result, "submission");

    return submission ? submission : cJSON_AddObjectToObject(trial->result, "submission");
}

static const Settings *settings_of(const Trial *trial)
{
    return trial->settings ? trial->settings : trial->options->settings;
}

/* In the same place as the agent's commands. */
static Sandbox *open_sandbox(Trial *trial, const char *folder, GError **error)
{
    if (!trial->place)
        trial->place = place_from_settings(trial->project, settings_of(trial), error);
    if (trial->place && trial->place->kind == PLACE_REMOTE) {
        error_set(error, BELAY_ERROR_USAGE,
                  "A benchmark keeps its hidden tests on this machine. Give --remote '', or "
                  "run it on the other one.");
        return NULL;
    }
    SandboxSpec spec = { .project = trial->project,
                         .settings = settings_of(trial),
                         .place = trial->place };
    return trial->place ? sandbox_open(&spec, folder, error) : NULL;
}

CommandResult *trial_check(Trial *trial, const char *command, const char *input, GError **error)
{
    g_autoptr(GBytes) bytes = input ? g_bytes_new(input, strlen(input)) : NULL;

    return trial_command(trial, (Command){ .text = command, .input = bytes }, error);
}

CommandResult *trial_command(Trial *trial, Command command, GError **error)
{
    g_autofree char *folder = project_session_dir(trial->project, "scoring");

    command.timeout_ms = (gint64)trial->options->timeout_s * 1000;
    if (!trial->sandbox)
        trial->sandbox = open_sandbox(trial, folder, error);
    if (trial->sandbox && !trial->workspace)
        trial->workspace =
            workspace_open(trial->project, folder, settings_of(trial), trial->sandbox, error);
    if (!trial->workspace)
        return NULL;
    if (!workspace_confines(trial->workspace)) {
        error_set(error, BELAY_ERROR_SANDBOX,
                  "A benchmark runs a model's code unasked, and nothing here can confine it. "
                  "`belay doctor` names the fix.");
        return NULL;
    }
    g_autoptr(CommandResult) result =
        workspace_run_thrown_away(trial->workspace, &command, trial->cancel, error);
    return result && cancel_allows(trial->cancel, error) ? g_steal_pointer(&result) : NULL;
}

static gboolean make_project(Trial *trial, const char *place, GError **error)
{
    g_autofree char *folder = g_build_filename(place, "project", NULL);
    char root[PATH_MAX];

    if (!paths_remove_tree(place, error) || !paths_make_folder(folder, error))
        return FALSE;
    if (!realpath(folder, root))
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot use %s", folder);
    trial->project = g_new(Project, 1);
    *trial->project = (Project){ .root = g_strdup(root),
                                 .start = g_strdup(root),
                                 .name = g_strdup("project"),
                                 .state_dir = g_canonicalize_filename("../state", root) };
    trial->folder = trial->project->root;
    return paths_make_folder(trial->project->state_dir, error);
}

/* The first line that a command prints in the sandbox. */
static char *probe(Trial *trial, const char *before, const char *word, const char *after,
                   GError **error)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_autofree char *command = g_strconcat(before, quoted, after, NULL);
    g_autoptr(CommandResult) run = trial_check(trial, command, NULL, error);

    return run ? g_strndup(run->out, strcspn(run->out, "\n")) : NULL;
}

gboolean trial_rehearse(Trial *trial, const char *place, GError **error)
{
    const char *program = trial->suite->program ? trial->suite->program : "find";

    if (!make_project(trial, place, error))
        return FALSE;
    g_autofree char *found = probe(trial, "command -v ", program, "", error);
    if (!found || !*found)
        return found && error_set(error, BELAY_ERROR_USAGE, "%s needs %s. Install it.",
                                  trial->suite->name, program);

    for (guint i = 0; i < trial->secrets->len; i++) {
        g_autofree char *file =
            probe(trial, "find ", trial->secrets->pdata[i],
                  " -type f -size +0 -exec head -qc0 {} \\; -print -quit", error);
        if (!file || *file)
            return file && error_set(error, BELAY_ERROR_USAGE,
                                     "The agent could read %s, and so find the answers. Move it "
                                     "out of the folders that commands see.",
                                     file);
    }
    return TRUE;
}

static gboolean is_web_visit(const Trial *trial, const cJSON *approval)
{
    const cJSON *event;

    cJSON_ArrayForEach (event, trial->trace)
        if (trace_is(event, "call") && json_is(event, "id", json_string(approval, "id", "")))
            return json_is(event, "name", "fetch_url") || json_is(event, "name", "search_web");
    return FALSE;
}

static void observe(TrialClient *supervisor, const cJSON *event)
{
    Trial *trial = supervisor->trial;

    if (json_get(event, "seq"))
        cJSON_AddItemToArray(trial->trace, cJSON_Duplicate(event, TRUE));
    if (trace_is(event, "reply") && !json_get(event, "worker"))
        supervisor->on_step(supervisor->data, json_int(event, "step", 0));
    if (trace_is(event, "approval") && trial->suite->browses) {
        cJSON *answer = json_typed("answer");
        json_set_copy(answer, "gate", json_get(event, "seq"));
        json_set_string(answer, "decision", is_web_visit(trial, event) ? "yes" : "no");
        connection_send_take(supervisor->connection, answer);
    }
}

static Event *next_event(TrialClient *supervisor, GError **error)
{
    Cancel *cancel = supervisor->trial->cancel;
    g_autoptr(Event) event = connection_wait(supervisor->connection, cancel);

    return cancel_allows(cancel, error) ? g_steal_pointer(&event) : NULL;
}

/* Sends a request. Returns the next event of type `until`, or with NULL the request's "done". */
static Event *request_take(TrialClient *supervisor, cJSON *request, const char *until,
                           GError **error)
{
    gint64 number = connection_send_take(supervisor->connection, request);

    for (;;) {
        g_autoptr(Event) event = next_event(supervisor, error);
        if (!event)
            return NULL;
        const cJSON *json = event->json;
        gboolean is_done = trace_is(json, "done") && json_int(json, "request", -1) == number;
        observe(supervisor, json);
        if (trace_is(json, "fatal") || (is_done && json_get(json, "error"))) {
            error_set(error,
                      json_int(json, "exit_code", 0) == 2 ? BELAY_ERROR_USAGE : BELAY_ERROR_FAILED,
                      "%s", json_string(json, "error", ""));
            return NULL;
        }
        if (until ? trace_is(json, until) : is_done)
            return g_steal_pointer(&event);
    }
}

/* The model works; then its change is checked, and accepted into the scratch project. */
static gboolean supervise(TrialClient *supervisor, GError **error)
{
    Trial *trial = supervisor->trial;
    g_autoptr(Event) end = request_take(supervisor, json_typed("continue"), "end", error);
    if (!end)
        return FALSE;
    json_set_copy(trial->result, "status", json_get(end->json, "status"));

    /* A turn that is cut short ends without its checks. */
    gboolean cut_short =
        json_is(end->json, "status", "budget") || json_is(end->json, "status", "error");
    gboolean verifies =
        cut_short && cJSON_GetArraySize(json_get(trial->task->card, "acceptance_checks"));
    g_autoptr(Event) checked =
        verifies ? request_take(supervisor, json_typed("verify"), NULL, error) : NULL;
    if (verifies && !checked)
        return FALSE;
    trial->status = g_strdup(json_string(verifies ? checked->json : end->json, "status", ""));

    g_autoptr(Event) diff = request_take(supervisor, json_typed("diff"), NULL, error);
    if (!diff)
        return FALSE;
    trial->patch = change_patch(diff->change);
    cJSON *accept = json_typed("accept");
    json_set_copy(accept, "change", json_get(diff->json, "id"));
    g_autoptr(Event) accepted = request_take(supervisor, accept, NULL, error);
    return accepted != NULL;
}

/* On the host, a command could read the answers; so no rule of the user's may allow that. */
static char *write_card(const Trial *trial, GError **error)
{
    static const GateKind on_host[] = { GATE_HOST, GATE_DEPLOY, GATE_CREDENTIALS };
    static const char key[] = "human_approval_required_for";
    g_autofree char *path = g_build_filename(trial->project->state_dir, "card.json", NULL);
    g_autoptr(cJSON) card = cJSON_Duplicate(trial->task->card, TRUE);

    if (!json_get(card, key))
        cJSON_AddArrayToObject(card, key);
    for (gsize i = 0; i < G_N_ELEMENTS(on_host); i++)
        json_append_string(json_get(card, key), gate_kind_name(on_host[i]));
    g_autofree char *text = json_print(card);
    return paths_write(path, text, error) ? g_steal_pointer(&path) : NULL;
}

static gboolean work(TrialClient *supervisor, GError **error)
{
    Trial *trial = supervisor->trial;

    if ((trial->suite->prepare && !trial->suite->prepare(trial, error)) ||
        !stage_commit(trial->folder, trial->cancel, error))
        return FALSE;
    g_autofree char *card = write_card(trial, error);
    if (!card)
        return FALSE;
    SessionOptions options = { .project = trial->project,
                               .in_one_process = TRUE,
                               .tries = TRIES_NOT_HERE,
                               .settings = settings_of(trial),
                               .toolbox = trial->options->toolbox,
                               .run_server = server_run_take,
                               .card = card,
                               .on_gate = trial->suite->browses ? ON_GATE_ASK : ON_GATE_DENY };
    g_autoptr(Connection) connection = supervisor->connection =
        connection_open(&(ConnectionSpec){ .options = &options, .kind = SERVER_PRIVATE }, error);
    return connection && supervise(supervisor, error);
}

gboolean trial_run(Trial *trial, const char *place, void (*on_step)(gpointer data, gint64 step),
                   gpointer data, GError **error)
{
    TrialClient supervisor = { .trial = trial, .on_step = on_step, .data = data };
    g_autoptr(GError) cause = NULL;

    trial->trace = cJSON_CreateArray();
    trial->result = json_typed("task");
    json_set_string(trial->result, "id", trial->task->id);
    if (!make_project(trial, place, error))
        return FALSE;
    gboolean worked = work(&supervisor, &cause);
    trace_measure(trial->trace, trial->result);
    if (!worked || !trial->suite->grade(trial, &cause)) {
        if (error_is(cause, BELAY_ERROR_USAGE) || error_is(cause, BELAY_ERROR_CANCELLED)) {
            g_propagate_prefixed_error(error, g_steal_pointer(&cause), "%s: ", trial->task->id);
            return FALSE;
        }
        return trial_decide(trial, GRADE_ERROR, "%s", cause->message);
    }
    if (json_is(trial->result, "status", "error") && !json_true(trial->result, "passed"))
        return trial_decide(trial, GRADE_ERROR, "%s",
                            json_string(trace_last(trial->trace, "end"), "reason", ""));
    if (json_is(trial->result, "verdict", grade_name(GRADE_FAILED)))
        json_set_take(trial->result, "failure",
                      diagnosis_new(trial->trace, json_string(trial->result, "library", NULL)));
    return TRUE;
}

/* Unpacked images share no layers, so a whole suite's would fill a disk. */
static void release_image(StoredImage *image)
{
    g_autofree char *id = image->is_new ? g_strdup(image->id) : NULL;

    stored_image_free(image);
    store_remove(id);
}

void trial_clear(Trial *trial)
{
    g_clear_pointer(&trial->workspace, workspace_free);
    g_clear_pointer(&trial->sandbox, sandbox_free);
    g_clear_pointer(&trial->place, place_free);
    g_clear_pointer(&trial->settings, settings_free);
    g_clear_pointer(&trial->image, release_image);
    if (trial->log)
        g_string_free(g_steal_pointer(&trial->log), TRUE);
    g_clear_pointer(&trial->project, project_free);
    g_clear_pointer(&trial->trace, cJSON_Delete);
    g_clear_pointer(&trial->result, cJSON_Delete);
    g_clear_pointer(&trial->patch, g_bytes_unref);
    g_clear_pointer(&trial->status, g_free);
}
