#include "core/remote/machine.h"

#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/sandbox/local.h"

#define STATE_FORMAT 1
#define VACATE_PATIENCE_MS 10000

static char *state_path(const Machine *machine)
{
    return g_build_filename(machine->folder, "copy.json", NULL);
}

static void load_state(Machine *machine)
{
    g_autofree char *path = state_path(machine);
    g_autoptr(cJSON) state = json_load(path, NULL);

    if (json_int(state, "format", 0) == STATE_FORMAT)
        machine->undo_mark = g_strdup(json_string(state, "undo_mark", ""));
}

static gboolean can_read_state(const Machine *machine, GError **error)
{
    g_autofree char *path = state_path(machine);
    g_autoptr(cJSON) state = json_load(path, NULL);

    return json_int(state, "format", 0) <= STATE_FORMAT ||
           error_set(error, BELAY_ERROR_STORAGE, "%s is from a newer belay. Update belay.", path);
}

static gboolean save_state(Machine *machine, const char *undo_mark, GError **error)
{
    g_autofree char *path = state_path(machine);
    g_autoptr(cJSON) state = cJSON_CreateObject();

    text_assign(&machine->undo_mark, undo_mark);
    json_set_number(state, "format", STATE_FORMAT);
    json_set_string(state, "undo_mark", undo_mark);
    g_autofree char *text = json_print(state);
    return paths_write(path, text, error);
}

Machine *machine_new(const SandboxSpec *spec, const Transport *transport, gpointer way,
                     gpointer local, const char *folder)
{
    Machine *machine = g_new0(Machine, 1);
    g_autofree char *identity = g_strconcat(g_get_host_name(), ":", folder, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);

    machine->folder = g_strdup(folder);
    machine->key = g_strndup(hash, 12);
    machine->session = g_strdup_printf("1%011" G_GUINT64_FORMAT,
                                       g_ascii_strtoull(machine->key, NULL, 16) % 100000000000);
    machine->name = g_strcanon(g_strdup(*spec->project->name ? spec->project->name : "project"),
                               G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.", '_');
    if (*machine->name == '.')
        *machine->name = '_';
    machine->others =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)replica_free);
    machine->trip = (Trip){ .spec = spec,
                            .transport = transport,
                            .way = way,
                            .travel = travel_new(spec, local),
                            .local = local,
                            .folder = machine->folder,
                            .notes = g_string_new(NULL) };
    load_state(machine);
    return machine;
}

static void clear_layer(SandboxLayer *layer)
{
    const char *paths[] = { layer->target, layer->upper, layer->work, layer->below, layer->lowest };

    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++)
        g_free((char *)paths[i]);
}

void machine_free(Machine *machine)
{
    machine_disconnect(machine);
    machine->trip.transport->close(machine->trip.way);
    travel_free(machine->trip.travel);
    g_string_free(machine->trip.notes, TRUE);
    g_hash_table_unref(machine->others);
    clear_layer(&machine->layer);
    g_free(machine->folder);
    g_free(machine->base);
    g_free(machine->root);
    g_free(machine->session);
    g_free(machine->key);
    g_free(machine->name);
    g_free(machine->undo_mark);
    g_free(machine);
}

void machine_set_view(Machine *machine, const SandboxView *view)
{
    const SandboxLayer *root = view->layers;

    clear_layer(&machine->layer);
    machine->layer = (SandboxLayer){ .target = g_strdup(root->target),
                                     .upper = g_strdup(root->upper),
                                     .work = g_strdup(root->work),
                                     .below = g_strdup(root->below),
                                     .lowest = g_strdup(root->lowest) };
    machine->judge = view->judge;
    travel_set_judge(machine->trip.travel, &view->judge);
    if (machine->view)
        replica_stop_watching(machine->view);
}

void machine_disconnect(Machine *machine)
{
    g_clear_pointer(&machine->trip.link, link_free);
    g_clear_pointer(&machine->view, replica_free);
    g_hash_table_remove_all(machine->others);
}

static Link *open_link(const Machine *machine, Cancel *cancel, int patience_ms, GError **error)
{
    const Trip *trip = &machine->trip;

    return link_open(trip->transport, trip->way, trip->spec->place->name, cancel, patience_ms,
                     error);
}

/* Calls one of the server's functions that take the session's names. */
static GString *introduce(const Machine *machine, Link *link, const char *function, GError **error)
{
    const Trip *trip = &machine->trip;

    return link_read(link,
                     trip_request(trip, CHILD_ARGV(function, machine->session,
                                                   trip->transport->folder(trip->way), machine->key,
                                                   machine->name)),
                     error);
}

gboolean machine_connect(Machine *machine, Cancel *cancel, GError **error)
{
    Trip *trip = &machine->trip;
    gboolean is_lost = FALSE;

    trip->cancel = cancel;
    trip->patience_ms = 0;
    if (trip->link)
        return TRUE;
    if (!paths_make_folder(machine->folder, error) || !can_read_state(machine, error) ||
        (trip->transport->wake && !trip->transport->wake(trip->way, &is_lost, cancel, error)))
        return FALSE;
    if (is_lost)
        g_string_append(trip->notes, "[The sandbox had expired, and belay made a new one with the "
                                     "project's files. Build output, and all outside the project, "
                                     "is gone.]\n");
    g_autoptr(Link) link = open_link(machine, cancel, 0, error);
    g_autoptr(GString) base = link ? introduce(machine, link, "begin", error) : NULL;
    if (!base || (!machine->undo_mark && !save_state(machine, "", error)))
        return FALSE;
    g_free(machine->base);
    trip->base = machine->base = g_strdup(base->str);
    g_free(machine->root);
    machine->root = g_build_filename(machine->base, machine->name, NULL);
    trip->link = g_steal_pointer(&link);
    return TRUE;
}

static gboolean call(const Machine *machine, const char *const *words, GError **error)
{
    LinkRequest request = trip_request(&machine->trip, words);

    return link_call(machine->trip.link, &request, error);
}

/* As on this machine, an undo takes with it what was built from the undone files. */
static gboolean follow_undo(Machine *machine, GError **error)
{
    g_autofree char *mark = machine->judge.undo_mark(machine->judge.data);

    return !mark || g_strcmp0(mark, machine->undo_mark) == 0 ||
           (replica_remove_builds(machine->view, &machine->trip, error) &&
            save_state(machine, mark, error));
}

static void doubt_history(gpointer upper G_GNUC_UNUSED, gpointer replica,
                          gpointer unused G_GNUC_UNUSED)
{
    replica_doubt_history(replica);
}

static gboolean send_view(Machine *machine, GError **error)
{
    const Trip *trip = &machine->trip;

    if (!machine->view) {
        machine->view = replica_new("view");
        if (!replica_survey(machine->view, trip, error))
            return FALSE;
    }
    /* A mount does not follow what changed behind it, and a watch tells of each change only once.
     */
    local_sandbox_ops.release(trip->local);
    if (!follow_undo(machine, error) ||
        !replica_send(machine->view, trip, NULL, &machine->layer, error))
        return FALSE;
    if (replica_take_dropped_packs(machine->view))
        g_hash_table_foreach(machine->others, doubt_history, NULL);
    return TRUE;
}

static Replica *send_other(Machine *machine, const SandboxView *view, GError **error)
{
    const Trip *trip = &machine->trip;
    Replica *replica = g_hash_table_lookup(machine->others, view->layers->upper);

    /* belay has stopped the jobs. One whose own link broke would live on for a while. */
    if (view->fresh && !call(machine, CHILD_ARGV("end_jobs"), error))
        return NULL;
    if (!replica) {
        g_autofree char *slot =
            g_compute_checksum_for_string(G_CHECKSUM_SHA1, view->layers->upper, -1);
        replica = replica_new(slot);
        g_hash_table_insert(machine->others, g_strdup(view->layers->upper), replica);
        if (!send_view(machine, error) || !replica_seed(replica, machine->view, trip, error))
            return NULL;
        local_sandbox_ops.release(trip->local);
    }
    gboolean ready = replica_survey(replica, trip, error) &&
                     (view->continues || replica_remove_builds(replica, trip, error)) &&
                     call(machine, CHILD_ARGV("freshen"), error) &&
                     replica_send(replica, trip, view, NULL, error);
    return ready ? replica : NULL;
}

Replica *machine_prepare(Machine *machine, const SandboxView *view, Cancel *cancel, GError **error)
{
    Trip *trip = &machine->trip;

    trip->cancel = cancel;
    trip->patience_ms = 0;
    if (trip->link && trip->transport->touch)
        trip->transport->touch(trip->way, cancel);
    /* A link that ended while it was idle costs no step. */
    if (trip->link && !call(machine, CHILD_ARGV("enter", "view"), NULL))
        machine_disconnect(machine);
    if (!cancel_allows(cancel, error) || !machine_connect(machine, cancel, error))
        return NULL;
    Replica *replica = view                        ? send_other(machine, view, error)
                       : send_view(machine, error) ? machine->view
                                                   : NULL;
    g_autofree char *news = travel_take_news(trip->travel);
    if (news)
        sandbox_progress(trip->spec, "%s", news);
    if (!replica)
        machine_disconnect(machine);
    return replica;
}

gboolean machine_remove_copy(Machine *machine, const SandboxView *view, GError **error)
{
    const Replica *replica = g_hash_table_lookup(machine->others, view->layers->upper);
    gboolean done = call(machine, CHILD_ARGV("forget", replica_slot(replica)), error);

    g_hash_table_remove(machine->others, view->layers->upper);
    return done;
}

void machine_vacate(Machine *machine)
{
    Trip *trip = &machine->trip;
    g_autofree char *path = state_path(machine);
    g_autoptr(Cancel) hurry = cancel_new();

    if (!machine->undo_mark || trip->transport->wake)
        return;
    cancel_raise(hurry);
    trip->cancel = hurry;
    trip->patience_ms = VACATE_PATIENCE_MS;
    if (!trip->link)
        trip->link = open_link(machine, hurry, VACATE_PATIENCE_MS, NULL);
    g_autoptr(GString) answer = trip->link ? introduce(machine, trip->link, "end", NULL) : NULL;
    machine_disconnect(machine);
    trip->cancel = NULL;
    /* After a failure too: a later session there removes it, and no review should wait again. */
    unlink(path);
    g_clear_pointer(&machine->undo_mark, g_free);
}

Link *machine_open_job_link(Machine *machine, GError **error)
{
    g_autoptr(Link) link = open_link(machine, NULL, 0, error);
    g_autoptr(GString) answer = link ? introduce(machine, link, "join", error) : NULL;

    return answer ? g_steal_pointer(&link) : NULL;
}

char *machine_own_path(const Machine *machine, const char *name)
{
    return g_build_filename(machine->base, ".belay", name, NULL);
}
