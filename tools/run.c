/* run_command: a shell command in the view, or, once approved, with the network or on the host. */
#include "core/agent/tool.h"
#include "core/base/error.h"
#include "core/workspace/commits.h"
#include "tools/run-network.h"

enum {
    DEFAULT_SECONDS = 120,
    MAX_SECONDS = 24 * 3600,
};

static Access access_of(const cJSON *args)
{
    if (json_is(args, "access", "host"))
        return ACCESS_HOST;
    return json_is(args, "access", "network") ? ACCESS_NETWORK : ACCESS_VIEW;
}

static gboolean hides_a_failure(const char *command, const char *output)
{
    return g_regex_match_simple("\\| *(head|tail|tee)\\b[^;&|\\n]*\\s*$", command, G_REGEX_RAW,
                                0) &&
           !strstr(command, "pipefail") &&
           g_regex_match_simple(
               "^\\[stderr\\]|: (command )?not found$|^Traceback|\\bFAIL|\\b[1-9]\\d* failed",
               output, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* Says a rule of the shell when the command seems to rely on its opposite. */
static void add_shell_rule(Call *call, const char *command, const CommandResult *ran)
{
    g_autoptr(GRegex) quoted =
        g_regex_new("'[^']*'|\"(?:[^\"\\\\]|\\\\.)*+\"|<<-? *['\"]?(\\w+)['\"]?.*?\\n\\s*\\1\\b",
                    G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(quoted, command, -1, 0, "X", 0, NULL);

    if (!bare)
        return;
    if (g_regex_match_simple("(?<![&<>|\\\\])&(?![&>])(?!.*\\b(wait|kill)\\b)", bare,
                             G_REGEX_DOTALL | G_REGEX_RAW, 0))
        g_string_append(call->text, "\nWhat the command started with & ended with it. To keep a "
                                    "process running, give background: true instead.");
    else if (g_regex_match_simple("(^|[;&\\n])\\s*(cd|export|source|\\.) [^;&|\\n]*[;\\s]*$", bare,
                                  G_REGEX_RAW, 0))
        g_string_append(call->text, "\nThe next command has a new shell, where cd, export and "
                                    "source are forgotten. Put them before it, with &&.");
    else if (ran->exit_code == SHELL_EXIT_NOT_FOUND && strstr(bare, "apply_patch"))
        g_string_append(call->text, "\napply_patch works only as a command of its own. Or use "
                                    "edit_file and write_file.");
    else if (ran->exit_code == SHELL_EXIT_NOT_FOUND &&
             strstr(call->text->str, " python: command not found"))
        g_string_append(call->text, "\nMany systems have it only as python3. Try that.");
    else if (ran->exit_code == 0 && hides_a_failure(bare, call->text->str))
        g_string_append(call->text, "\nThat exit code is only that of the pipe's last command.");
}

/* Why the command's ports are the machine's, as the end of a sentence; NULL if they are its own. */
static const char *why_ports_are_shared(const Call *call, const Command *command)
{
    if (command->access != ACCESS_VIEW)
        return "with this access";
    return workspace_has_own_ports(call->env->workspace) ? NULL : "in this sandbox mode";
}

static gboolean met_taken_port(const char *output)
{
    return g_regex_match_simple("already in use|EADDRINUSE|AddrInUse|port \\d+ is in use", output,
                                G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* For the model, and in the summary for the user. */
static void explain_shared_ports(Call *call, const Command *command, gboolean serves)
{
    const char *why = why_ports_are_shared(call, command);

    if (!why || !(serves || met_taken_port(call->text->str)))
        return;
    g_autofree char *sentence =
        g_strdup_printf("Sessions share the machine's ports %s, so %s.", why,
                        serves ? "no other can use this one" : "another may have that port");
    g_autofree char *summary = g_strdup(json_string(call->result, "summary", ""));

    g_string_append_printf(call->text, "\n%s%s", sentence,
                           serves ? "" : " Choose a different one.");
    json_set_printf(call->result, "summary", "%s%s %s", summary,
                    g_str_has_suffix(summary, ".") ? "" : " ·", sentence);
}

static gboolean start_job(Call *call, const Command *command, GError **error)
{
    Jobs *jobs = workspace_jobs(call->env->workspace);
    int id = call_start_job(call, command, error);
    g_autoptr(cJSON) all = id ? jobs_list(jobs) : NULL;
    const cJSON *job;

    cJSON_ArrayForEach (job, all) {
        if (json_int(job, "id", 0) != id)
            continue;
        g_autofree char *output = jobs_output(jobs, id, NULL);
        g_auto(GStrv) urls = json_strv(job, "urls");
        g_autofree char *list = g_strjoinv(" ", urls);

        if (json_true(job, "running"))
            g_string_printf(call->text, "Job %d is running.%s%s", id,
                            *list ? " The user can open it at " : "", list);
        else
            g_string_printf(call->text, "Job %d has already ended, with exit code %.0f.", id,
                            json_number(job, "exit_code", 0));
        json_set_string(call->result, "summary", call->text->str);
        call->failed = json_int(job, "exit_code", 0) != 0;
        g_string_append_printf(call->text, "\n%s", output ? output : "");
        explain_shared_ports(call, command, json_get(job, "ports")->child != NULL);
    }
    return id != 0;
}

static gboolean run_to_its_end(Call *call, const Command *command, GError **error)
{
    const ToolEnv *env = call->env;
    gboolean thrown_away = policy_mode(env->policy) == MODE_PLAN;
    gboolean lacks_commits =
        command->access == ACCESS_HOST && workspace_has_commits(env->workspace);
    g_autoptr(CommandResult) ran =
        call_run(call, command, RUN_SHOWN | (thrown_away ? RUN_THROWN_AWAY : 0), error);

    if (!ran)
        return FALSE;
    g_autofree char *text = command_result_text(ran);
    g_string_assign(call->text, text);

    call->failed = !command_result_passed(ran);
    if (ran->end == COMMAND_TIMED_OUT)
        g_string_append(call->text, "\nGive a longer timeout, or background: true for a server.");
    if (call->failed && command->access == ACCESS_VIEW)
        run_network_advise(call, command, ran);
    if (call->failed)
        explain_shared_ports(call, command, FALSE);
    if (lacks_commits)
        g_string_append(call->text, "\nThis ran in the user's repository, which did not have your "
                                    "commits: they have not taken them yet.");
    /* The colours may be what the model is working on. */
    if (ran->out && strstr(ran->out, "\x1b[") && !strchr(text, '\x1b'))
        g_string_append(call->text, "\nColour codes were left out; cat -v shows them.");
    add_shell_rule(call, command->text, ran);
    if (thrown_away)
        g_string_append(call->text, "\nPlanning mode: any change to files was thrown away.");
    return TRUE;
}

static gboolean run_run(Call *call, GError **error)
{
    const ToolEnv *env = call->env;
    gboolean background = json_true(call->args, "background");
    gint64 seconds = json_int(call->args, "timeout", 0);
    g_autoptr(Gate) gate = NULL;

    if (seconds <= 0)
        seconds = settings_count(env->settings, "agent", "command_seconds", DEFAULT_SECONDS);
    Command command = {
        .text = json_string(call->args, "command", ""),
        .access = access_of(call->args),
        .timeout_ms = MIN(seconds, MAX_SECONDS) * 1000,

    };
    if (background && policy_mode(env->policy) == MODE_PLAN)
        return error_set(error, BELAY_ERROR_REFUSED, "Planning mode starts no background job.");
    g_autoptr(GArray) hosts = run_network_hosts(call, error);
    if (!hosts ||
        !policy_judge_command_with_hosts(env->policy, command.text, hosts, &command.access, &gate,
                                         error) ||
        (gate && !call_ask(call, gate, error)))
        return FALSE;
    gboolean is_narrowed = gate && call_got_only_registries(call);
    command.access = is_narrowed ? ACCESS_VIEW : command.access;
    command.hosts = is_narrowed ? NULL : hosts;
    if (!(background ? start_job : run_to_its_end)(call, &command, error))
        return FALSE;
    if (is_narrowed)
        g_string_append(call->text, "\nThe user allowed only the project's package registries. "
                                    "From now on commands reach those without asking.");
    return TRUE;
}

const Tool tool_run = {
    .name = "run_command",
    .description = "Run a new bash in the project: no stdin, no network. timeout is in seconds. "
                   "background keeps a server running. These ask the user: hosts to reach; access "
                   "network (all of it) or host (their real files and credentials, to deploy).",
    .unconfined_description =
        "Run a new bash in the project: no stdin. It has the network. timeout is in seconds. "
        "background keeps a server running. access host (the user's real files and credentials, "
        "to deploy) asks the user.",
    .schema = "{\"type\":\"object\",\"required\":[\"command\"],\"properties\":{"
              "\"command\":{\"type\":\"string\"},\"timeout\":{\"type\":\"integer\"},"
              "\"background\":{\"type\":\"boolean\"},"
              "\"hosts\":{\"type\":\"array\",\"items\":{\"type\":\"string\"}},"
              "\"access\":{\"type\":\"string\",\"enum\":[\"network\",\"host\"]}}}",
    .effect = TOOL_RUNS,
    .subject = "command",
    .run = run_run,
};
