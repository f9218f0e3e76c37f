/* belay doctor: what works here, and the fix for what does not. The only server that it asks is
 * that of [model] embedding. */
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/memory/embedding.h"
#include "core/model/llama-build.h"
#include "core/model/local-models.h"
#include "core/model/model.h"
#include "core/policy/trust.h"
#include "core/remote/remote.h"
#include "core/sandbox/probe.h"
#include "core/sandbox/sandbox.h"
#include "core/syntax/syntax.h"
#include "tui/cli/cli.h"

#define LOW_DISK_BYTES ((guint64)1 << 30)
#define EMBEDDING_TIMEOUT_MS 10000

typedef enum {
    HEALTH_OK,
    HEALTH_LIMITED, /* belay works, and could do better. */
    HEALTH_PROBLEM,
} Health;

static const char *const health_words[] = { "ok", "limited", "problem" };

typedef struct {
    GString *detail, *fix;
} DoctorFinding;

static Health examine_sandbox(const Cli *cli, DoctorFinding *finding)
{
    g_autoptr(SandboxProbe) probe = sandbox_probe(cli->project, cli->settings);
    gboolean wants_copy = settings_is(cli->settings, "workspace", "mode", "copy");
    g_autofree char *summary = sandbox_probe_summary(probe, probe->overlay && !wants_copy, 0);

    g_string_printf(finding->detail, "%s. ", summary);
    if (probe->overlay) {
        g_string_append(finding->detail, wants_copy
                                             ? "The settings ask for a copy; an overlay would work."
                                             : "bubblewrap runs, and the project can be mounted.");
        return HEALTH_OK;
    }
    g_string_append(finding->detail, probe->why);
    g_string_assign(finding->fix, probe->remedy);
    if (probe->confinement == CONFINE_LANDLOCK)
        g_string_append_printf(finding->detail,
                               " Commands work at the copy's path, under Landlock version %d.",
                               probe->landlock_abi);
    if (probe->confinement == CONFINE_NONE)
        g_string_append(finding->detail, " Without Landlock too, every command asks first.");
    if (probe->confinement != CONFINE_BUBBLEWRAP)
        g_string_append(finding->detail, " Two sessions cannot serve the same port.");
    return probe->confinement == CONFINE_NONE ? HEALTH_PROBLEM : HEALTH_LIMITED;
}

static Health examine_place(const Cli *cli, DoctorFinding *finding)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Place) place = place_from_settings(cli->project, cli->settings, &error);
    SandboxSpec spec = { .project = cli->project,
                         .settings = cli->settings,
                         .place = place,
                         .more_ops = &remote_sandbox_ops,
                         .is_trusted = trust_covers_image };

    if (!place)
        g_string_assign(finding->detail, error->message);
    return place && sandbox_examine(&spec, finding->detail, finding->fix) ? HEALTH_OK
                                                                          : HEALTH_PROBLEM;
}

static Health examine_model(const Cli *cli, DoctorFinding *finding)
{
    g_autoptr(GError) error = NULL;

    if (!model_is_set_up(cli->settings)) {
        g_string_assign(finding->detail, "None is set up.");
        g_string_assign(finding->fix, "Start belay and choose one, or try `belay demo`.");
        return HEALTH_LIMITED;
    }
    g_autoptr(Model) model = model_open(cli->settings, NULL, &error);
    if (!model) {
        g_string_assign(finding->detail, "Its settings are not complete.");
        g_string_assign(finding->fix, error->message);
        return HEALTH_PROBLEM;
    }
    const ModelInfo *info = model_info(model);
    g_string_printf(finding->detail, "%s, from %s. `belay models` tries the server.",
                    *info->name ? info->name : "The default", info->provider);
    return HEALTH_OK;
}

static gboolean is_refused(const GArray *vector)
{
    for (guint i = 0; i < vector->len; i++)
        if (g_array_index(vector, float, i) != 0)
            return FALSE;
    return TRUE;
}

static Health examine_recall(const Cli *cli, DoctorFinding *finding)
{
    g_autoptr(GError) error = NULL;

    if (!embedder_is_set_up(cli->settings)) {
        g_string_assign(finding->detail, "By words. [model] embedding adds recall by meaning.");
        return HEALTH_OK;
    }
    g_autoptr(Embedder) embedder = embedder_open(cli->settings, &error);
    g_autoptr(GPtrArray) vectors =
        embedder ? embedder_embed(embedder, &(const char *){ embedding_sample }, 1,
                                  EMBEDDING_TIMEOUT_MS, NULL, &error)
                 : NULL;
    if (!vectors || is_refused(vectors->pdata[0])) {
        g_string_assign(finding->detail, "By words alone: the embedding model cannot be used.");
        g_string_assign(finding->fix, error ? error->message : "Its server refused a short text.");
        return HEALTH_LIMITED;
    }
    g_string_printf(finding->detail, "By words, and by meaning with %s, which answered.",
                    embedder_name(embedder));
    return HEALTH_OK;
}

static Health examine_llama(const Cli *cli, DoctorFinding *finding)
{
    g_autofree char *program = local_find_program(cli->settings, NULL);

    if (!program) {
        g_string_assign(finding->detail, "Not installed. Only `--provider local` needs it.");
        return HEALTH_OK;
    }
    LlamaBuild build = llama_build_probe(program);
    if (build != LLAMA_BUILD_SLOW) {
        g_string_printf(finding->detail, "%s %s.", program,
                        build == LLAMA_BUILD_SUITED ? "suits this machine"
                                                    : "did not say which instructions it uses");
        return HEALTH_OK;
    }
    g_string_printf(finding->detail, "%s is a slow build: it does not use this processor's %s.",
                    program, llama_build_wanted_instructions());
    g_string_assign(finding->fix, llama_build_remedy);
    return HEALTH_LIMITED;
}

static Health examine_program(DoctorFinding *finding, const char *name, const char *package)
{
    g_autofree char *path = g_find_program_in_path(name);

    g_string_assign(finding->detail, path ? path : "Not on PATH.");
    if (!path)
        g_string_printf(finding->fix, "Install the package %s.", package);
    return path ? HEALTH_OK : HEALTH_PROBLEM;
}

static Health examine_ripgrep(const Cli *cli, DoctorFinding *finding)
{
    (void)cli;
    return examine_program(finding, "rg", "ripgrep");
}

static Health examine_git(const Cli *cli, DoctorFinding *finding)
{
    (void)cli;
    return examine_program(finding, "git", "git");
}

static Health examine_grammars(const Cli *cli, DoctorFinding *finding)
{
    static const char *const languages[] = { "bash",       "c",  "cpp",  "python", "javascript",
                                             "typescript", "go", "rust", "json",   "java" };
    g_autoptr(GBytes) sample = g_bytes_new_static("\n", 1);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();

    (void)cli;
    for (gsize i = 0; i < G_N_ELEMENTS(languages); i++) {
        g_autoptr(SyntaxTree) tree = syntax_parse(languages[i], sample);
        if (!tree)
            g_ptr_array_add(missing, (gpointer)languages[i]);
    }
    if (!missing->len) {
        g_string_printf(finding->detail, "All %zu load.", G_N_ELEMENTS(languages));
        return HEALTH_OK;
    }
    g_autofree char *names = text_join(missing, ", ");
    g_string_printf(finding->detail, "Missing: %s.", names);
    g_string_assign(finding->fix, "Run ./quickstart in belay's source, or install belay again.");
    /* The first grammar is the shell's, without which gates cannot read a command. */
    return missing->pdata[0] == languages[0] ? HEALTH_PROBLEM : HEALTH_LIMITED;
}

static Health examine_state(const Cli *cli, DoctorFinding *finding)
{
    g_autofree char *folder = paths_state(NULL);
    struct statvfs disk;

    (void)cli;
    if (!paths_make_folder(folder, NULL) || access(folder, W_OK) != 0 ||
        statvfs(folder, &disk) != 0) {
        g_string_printf(finding->detail, "%s cannot be written to.", folder);
        g_string_assign(finding->fix, "Set XDG_STATE_HOME to a folder of your own.");
        return HEALTH_PROBLEM;
    }
    guint64 free_bytes = (guint64)disk.f_bavail * disk.f_frsize;
    g_string_printf(finding->detail, "%s, with %.1f GiB free.", folder,
                    (double)free_bytes / (1 << 30));
    if (free_bytes >= LOW_DISK_BYTES)
        return HEALTH_OK;
    g_string_assign(finding->fix, "Free some space, or set XDG_STATE_HOME to a larger disk.");
    return HEALTH_LIMITED;
}

static const struct {
    const char *name;
    Health (*examine)(const Cli *cli, DoctorFinding *finding);
} examinations[] = {
    { "sandbox", examine_sandbox }, { "model", examine_model }, { "llama.cpp", examine_llama },
    { "ripgrep", examine_ripgrep }, { "git", examine_git },     { "grammars", examine_grammars },
    { "state", examine_state },     { "place", examine_place }, { "recall", examine_recall },
};

static void print_row(const cJSON *row)
{
    g_autofree char *detail = text_printable(json_string(row, "detail", ""));
    g_autofree char *fix = text_printable(json_string(row, "fix", ""));

    printf("%-8s %-9s %s\n", json_string(row, "status", ""), json_string(row, "name", ""), detail);
    if (*fix)
        printf("%-18s %s\n", "", fix);
}

static int doctor_run(Cli *cli)
{
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    Health worst = HEALTH_OK;

    for (gsize i = 0; i < G_N_ELEMENTS(examinations); i++) {
        g_autoptr(GString) detail = g_string_new(NULL);
        g_autoptr(GString) fix = g_string_new(NULL);
        Health health = examinations[i].examine(cli, &(DoctorFinding){ detail, fix });
        cJSON *row = json_append_object(rows);

        json_set_string(row, "name", examinations[i].name);
        json_set_string(row, "status", health_words[health]);
        json_set_string(row, "detail", detail->str);
        json_set_string(row, "fix", fix->len ? fix->str : NULL);
        if (!cli->json)
            print_row(row);
        worst = MAX(worst, health);
    }
    if (cli->json)
        cli_print_json(rows);
    return worst == HEALTH_PROBLEM ? EXIT_FAILED : EXIT_OK;
}

const Subcommand subcommand_doctor = {
    .name = "doctor",
    .usage = "",
    .summary = "Say what works here, and how to fix what does not",
    .takes_model = TRUE,
    .takes_place = TRUE,
    .run = doctor_run,
};
