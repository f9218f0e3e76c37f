#include "core/remote/commands.h"

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/remote/process.h"
#include "core/sandbox/allowlist.h"
#include "core/sandbox/local-parts.h"

/* How long the changes of an interrupted command may take to come back. */
#define BRING_PATIENCE_MS 20000
#define PLAIN_IN_SHELL G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/._-+@"
/* After one of these, or one and a closing quote, a slash goes on with a longer path. */
#define WITHIN_PATH "[\\w\\x80-\\xff./~)}\\]*?-]"

/* A model, and a check, may name the project by its path on this machine. */
static char *with_root_there(const Machine *machine, const char *text)
{
    const char *here = machine->trip.spec->project->root;
    const char *there = machine->root;

    if (!here[1] || !strstr(text, here) || there[strspn(there, PLAIN_IN_SHELL)])
        return g_strdup(text);
    g_autofree char *escaped = g_regex_escape_string(here, -1);
    g_autofree char *pattern =
        g_strconcat("(?<!" WITHIN_PATH ")(?<!" WITHIN_PATH "[\"'`])", escaped, "(?![\\w.-])", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    char *replaced = regex ? g_regex_replace_literal(regex, text, -1, 0, there, 0, NULL) : NULL;
    return replaced ? replaced : g_strdup(text);
}

/* Adds NUMBER FOLDER TEXT NAME=VALUE..., as the server's `run` and `job` take them. */
static void add_command(GStrvBuilder *words, const Machine *machine, const Command *command)
{
    const SandboxSpec *spec = machine->trip.spec;
    g_autofree char *number = g_strdup_printf("%06d", g_random_int_range(1, 1000000));
    g_autofree char *inside =
        project_relative(spec->project, command->folder ? command->folder : spec->project->start);
    g_autofree char *folder = g_strconcat(command->folder ? "=" : "./", inside, NULL);
    g_autofree char *text = with_root_there(machine, command->text);
    g_auto(GStrv) chosen = environment_for_elsewhere(spec->settings);

    g_strv_builder_add_many(words, number, folder, text, NULL);
    if (chosen)
        g_strv_builder_addv(words, (const char **)chosen);
    g_strv_builder_addv(words, (const char **)command_unattended_environment);
    for (char *const *pair = command->environment; pair && *pair; pair++) {
        g_autofree char *moved = with_root_there(machine, *pair);
        g_strv_builder_add(words, moved);
    }
}

/* `command` is NULL for the time between commands. */
static gboolean set_network(const Machine *machine, AllowedHosts *hosts, const Command *command,
                            GError **error)
{
    const Trip *trip = &machine->trip;

    if (!trip->transport->set_network)
        return TRUE;
    g_autoptr(GArray) reached = allowed_hosts_list(hosts);
    host_list_extend(reached, command ? command->hosts : NULL);
    return trip->transport->set_network(trip->way, command && command->access == ACCESS_NETWORK,
                                        reached, error);
}

static gboolean take_results(Machine *machine, const SandboxView *view, GError **error)
{
    Trip *trip = &machine->trip;

    trip->patience_ms = BRING_PATIENCE_MS;
    if (!view)
        return replica_bring(machine->view, trip, error);
    if (view->outbox)
        return trip_download(trip, trip_request(trip, CHILD_ARGV("pack_outbox")), view->outbox,
                             error);
    /* Such a view holds the files of a hidden check, which no later command may find. */
    return !view->sealed || machine_remove_copy(machine, view, error);
}

static void note_loss(const Machine *machine, const GError *lost, gboolean was_bringing)
{
    g_string_append_printf(
        machine->trip.notes, "[%s %s]\n", lost->message,
        was_bringing ? "The command ran, but its changes to the project's files may have come back "
                       "only in part, or not at all. The rest were dropped. Look at the files "
                       "before you go on."
                     : "The command may have run in part or whole, but its changes to the "
                       "project's files were dropped. The next command starts from the files as "
                       "they were before it.");
}

/* Sets `lost` if it began and its end or its changes are not known. With `error`, no result
 * counts. */
static CommandResult *run_once(Machine *machine, AllowedHosts *hosts, const SandboxView *view,
                               const Command *command, Cancel *cancel, GError **lost,
                               GError **error)
{
    Replica *replica = machine_prepare(machine, view, cancel, error);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (!replica || !set_network(machine, hosts, command, error))
        return NULL;
    g_strv_builder_add_many(builder, "run", replica_slot(replica), NULL);
    add_command(builder, machine, command);
    if (view && view->fresh) {
        g_autofree char *folder = machine_own_path(machine, "tmp");
        g_autofree char *variable = g_strconcat("TMPDIR=", folder, NULL);
        g_strv_builder_add(builder, variable);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    CommandResult *result = remote_process_run(machine->trip.link, (const char *const *)words,
                                               command, machine->trip.spec->settings, cancel, lost);
    gboolean has_ended = !*lost;
    if (!has_ended || !take_results(machine, view, lost))
        machine_disconnect(machine);
    if (*lost && result && !view)
        note_loss(machine, *lost, has_ended);
    /* The transport ends a sandbox that it cannot close again, and the next command says so. */
    set_network(machine, hosts, NULL, NULL);
    if (!result)
        g_propagate_error(error, g_steal_pointer(lost));
    return result;
}

static void add_notes(Machine *machine, CommandResult *result)
{
    GString *notes = machine->trip.notes;

    if (!command_result_passed(result)) {
        travel_explain(machine->trip.travel, result->out, notes);
        if (!notes->len)
            travel_explain(machine->trip.travel, result->err, notes);
    }
    result->refusals = notes->len ? g_utf8_make_valid(notes->str, -1) : NULL;
    g_string_truncate(notes, 0);
}

CommandResult *remote_run(Machine *machine, AllowedHosts *hosts, const SandboxView *view,
                          const Command *command, Cancel *cancel, GError **error)
{
    g_autoptr(GError) lost = NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(CommandResult) result =
        run_once(machine, hosts, view, command, cancel, &lost, &failure);

    if (lost && !failure && view && result->end == COMMAND_EXITED) {
        g_clear_pointer(&result, command_result_free);
        g_clear_error(&lost);
        result = run_once(machine, hosts, view, command, cancel, &lost, &failure);
    }
    if (error_is(failure, BELAY_ERROR_CANCELLED))
        return command_result_cancelled();
    /* A broken link is no evidence about a check. */
    if (failure || (lost && view && result->end == COMMAND_EXITED)) {
        g_propagate_error(error, failure ? g_steal_pointer(&failure) : g_steal_pointer(&lost));
        return NULL;
    }
    if (lost && result->end == COMMAND_EXITED)
        result->exit_code = LOST_LINK_CODE;
    add_notes(machine, result);
    return g_steal_pointer(&result);
}

struct Process *remote_launch(Machine *machine, AllowedHosts *hosts, const Command *command,
                              GError **error)
{
    const Trip *trip = &machine->trip;
    g_autoptr(GArray) more_hosts = allowed_hosts_lacking(hosts, command->hosts);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (trip->transport->set_network && (command->access == ACCESS_NETWORK || more_hosts->len)) {
        error_set(error, BELAY_ERROR_REFUSED,
                  "In this sandbox a background job cannot have network access of its own, since "
                  "every later command would share it. Fetch what it needs in a command first.");
        return NULL;
    }
    Link *link =
        machine_prepare(machine, NULL, NULL, error) && set_network(machine, hosts, NULL, error)
            ? machine_open_job_link(machine, error)
            : NULL;
    if (!link)
        return NULL;
    g_strv_builder_add(builder, "job");
    add_command(builder, machine, command);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return remote_process_start_take(link, (const char *const *)words, trip->spec->settings, error);
}

gboolean remote_shell(Machine *machine, int terminal, const char *term, Cancel *cancel,
                      GError **error)
{
    Trip *trip = &machine->trip;

    if (!trip->transport->on_terminal)
        return error_set(error, BELAY_ERROR_USAGE,
                         "%s gives no terminal. Run single commands there with !COMMAND.",
                         trip->spec->place->name);
    if (!machine_prepare(machine, NULL, cancel, error))
        return FALSE;
    g_autofree char *quoted = g_shell_quote(machine->root);
    /* With the tag, the next link ends what the shell has left running. */
    g_autofree char *script = g_strdup_printf(
        "ulimit -Sx %s000000; cd %s && PS1=\"(view on \\h) \\W\\$ \" exec bash --norc -i",
        machine->session, quoted);
    g_autofree char *line = trip->transport->on_terminal(trip->way, script);
    if (!local_sandbox_host_shell(trip->local, line, terminal, term, cancel, error))
        return FALSE;
    gboolean done = take_results(machine, NULL, error);
    if (!done)
        machine_disconnect(machine);
    return done;
}
