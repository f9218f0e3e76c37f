#include "core/policy/findings.h"

#include "core/base/path-text.h"
#include "core/policy/choice.h"
#include "core/policy/program-text.h"
#include "core/policy/shell.h"
#include "core/policy/task-just.h"
#include "core/policy/task-make.h"
#include "core/policy/task-package.h"

enum {
    MAX_DEPTH = 8,       /* Of tasks that start tasks. */
    MAX_COMMANDS = 5000, /* In all the files that one command leads to. */
};

static const struct {
    const char *programs;
    TaskReader *read;
} task_readers[] = {
    { "npm|pnpm|yarn|bun", tasks_read_npm },
    { "npm-run-all|npm-run-all2|run-s|run-p", tasks_read_run_all },
    { "turbo|lerna|nx", tasks_read_monorepo },
    { "concurrently", tasks_read_concurrently },
    { "deno", tasks_read_deno },
    { "composer|composer.phar", tasks_read_composer },
    { "make|gmake", tasks_read_make },
    { "just", tasks_read_just },
    { "*", tasks_read_script_file },
};

static const Danger dangers_by_name[] = {
    [NAME_CHANGES_DATA] = { GATE_SERVICE, "is named for changing a database",
                            .reach = REACH_SERVICES },
    [NAME_DELETES] = { GATE_DELETE, "is named for removing or resetting data", .reach = REACH_ANY },
    [NAME_DEPLOYS] = { GATE_DEPLOY, "is named for deploying or publishing", .reach = REACH_ANY },
};
static const Danger writes_elsewhere = { GATE_SERVICE,
                                         "writes a file on another machine or in a container",
                                         .reach = REACH_ANY };
static const Danger unreadable = { GATE_SERVICE, "runs something that belay cannot read",
                                   .reach = REACH_ANY };
static const Danger unknown = { GATE_SERVICE, "runs code whose effects belay cannot tell",
                                .reach = REACH_SERVICES };
static const Danger sends_text = { GATE_SERVICE, "sends text straight to a server",
                                   .reach = REACH_ANY };

/* How much belay could tell of a command that led to no finding. The least certain comes last. */
typedef enum {
    CERTAINTY_KNOWN,    /* It and all that it runs are programs that the rules cover. */
    CERTAINTY_EVERYDAY, /* It runs something else, under a name such as `build` or `test`. */
    CERTAINTY_UNKNOWN,  /* It runs something else, and nothing speaks for it. */
    CERTAINTY_UNREAD,   /* It runs a task or a script whose text was not to be had. */
} Certainty;

typedef struct {
    Catalog *catalog;
    const Reach *reach;
    ScriptFiles *files;
    Findings *findings;
    GHashTable *seen; /* The scripts read for `typed`, each to its Certainty. */
    guint commands;
    /* Where the inspection stands. */
    const SimpleCommand *typed;
    const char *file;
    guint depth;
    Finding *doubt; /* The first cause of CERTAINTY_UNKNOWN for `typed`; or NULL. */
} Inspection;

static void finding_free(gpointer finding)
{
    g_free(((Finding *)finding)->file);
    g_free(finding);
}

void findings_free(Findings *findings)
{
    g_ptr_array_unref(findings->list);
    g_ptr_array_unref(findings->scripts);
    g_free(findings);
}

static Finding *finding_new(const Inspection *inspection, const SimpleCommand *simple,
                            const Danger *danger, gboolean is_guess)
{
    Finding *finding = g_new(Finding, 1);

    *finding = (Finding){ .typed = inspection->typed,
                          .found = simple,
                          .file = g_strdup(script_files_name(inspection->files, inspection->file)),
                          .danger = danger,
                          .is_guess = is_guess };
    return finding;
}

static void add_finding(Inspection *inspection, const SimpleCommand *simple, const Danger *danger,
                        gboolean is_guess)
{
    g_ptr_array_add(inspection->findings->list, finding_new(inspection, simple, danger, is_guess));
}

/* Adds a finding if the name suggests harm that is within reach. */
static NameMeaning judge_name(Inspection *inspection, const SimpleCommand *simple, const char *name)
{
    NameMeaning meaning = name_meaning(catalog_name_words(inspection->catalog), name);

    if (dangers_by_name[meaning].reach & (simple->remote ? REACH_ANY : inspection->reach->kinds))
        add_finding(inspection, simple, &dangers_by_name[meaning], TRUE);
    return meaning;
}

static Certainty inspect(Inspection *inspection, const SimpleCommand *simple);

static Certainty inspect_commands(Inspection *inspection, const TaskScript *source, gboolean remote)
{
    ShellScript *script = shell_read_file(source->text, source->folder, g_get_home_dir(),
                                          source->file, source->arguments);

    if (!script)
        return CERTAINTY_UNREAD;
    Certainty certainty =
        script->unreadable || script->too_large ? CERTAINTY_UNREAD : CERTAINTY_KNOWN;
    g_ptr_array_add(inspection->findings->scripts, script);
    inspection->commands += script->commands->len + 1;
    for (guint i = 0; i < script->commands->len; i++) {
        SimpleCommand *simple = script->commands->pdata[i];

        simple->remote |= remote;
        /* After a `cd` to a folder that is worked out, the likeliest is the one it started in. */
        if (!simple->folder)
            simple->folder = g_strdup(source->folder);
        Certainty own = inspect(inspection, simple);
        certainty = MAX(certainty, own);
    }
    return certainty;
}

static Certainty inspect_script(Inspection *inspection, const TaskScript *source, gboolean remote)
{
    g_autofree char *arguments = source->arguments ? words_join(source->arguments, 0) : NULL;
    g_autofree char *key =
        g_strjoin("\n", source->text, source->folder ? source->folder : "", arguments, NULL);
    const char *outer_file = inspection->file;
    gpointer earlier;

    if (g_hash_table_lookup_extended(inspection->seen, key, NULL, &earlier))
        return GPOINTER_TO_UINT(earlier);
    if (inspection->depth >= MAX_DEPTH || inspection->commands >= MAX_COMMANDS)
        return CERTAINTY_UNREAD;
    g_hash_table_insert(inspection->seen, g_strdup(key), GUINT_TO_POINTER(CERTAINTY_KNOWN));
    inspection->file = source->file ? source->file : outer_file;
    inspection->depth++;
    Certainty certainty = inspect_commands(inspection, source, remote);
    inspection->depth--;
    inspection->file = outer_file;
    g_hash_table_insert(inspection->seen, g_steal_pointer(&key), GUINT_TO_POINTER(certainty));
    return certainty;
}

/* What a task runs decides. Its name counts only where that leaves a doubt. */
static Certainty inspect_task(Inspection *inspection, const SimpleCommand *simple,
                              const ProjectTask *task)
{
    guint findings_before = inspection->findings->list->len;
    Certainty certainty = task->is_unread ? CERTAINTY_UNREAD : CERTAINTY_KNOWN;

    for (guint i = 0; i < task->scripts->len; i++) {
        Certainty own = inspect_script(inspection, task->scripts->pdata[i], simple->remote);
        certainty = MAX(certainty, own);
    }
    if (certainty == CERTAINTY_KNOWN || inspection->findings->list->len > findings_before)
        return certainty;
    NameMeaning meaning = judge_name(inspection, simple, task->name);
    if (meaning == NAME_READS || catalog_knows_program(inspection->catalog, task->name) ||
        name_is_everyday(catalog_name_words(inspection->catalog), task->name, TRUE))
        return CERTAINTY_EVERYDAY;
    return certainty;
}

static Certainty inspect_tasks(Inspection *inspection, const SimpleCommand *simple,
                               const GPtrArray *tasks)
{
    Certainty certainty = CERTAINTY_KNOWN;

    for (guint i = 0; i < tasks->len; i++) {
        const ProjectTask *task = tasks->pdata[i];
        gboolean had_doubt = inspection->doubt != NULL;
        Certainty own = inspect_task(inspection, simple, task);

        /* Nobody chose an unnamed task, such as the rule for a file that a goal needs. */
        own = *task->name ? own : MIN(own, CERTAINTY_EVERYDAY);
        if (own < CERTAINTY_UNKNOWN && !had_doubt)
            g_clear_pointer(&inspection->doubt, finding_free);
        certainty = MAX(certainty, own);
    }
    return certainty;
}

/* The program's name and its arguments. For cmd/migrate/main.go, the folder gives the name. */
static char *title_of(const SimpleCommand *simple)
{
    guint program = simple_program(simple);
    g_autofree char *folder = g_path_get_dirname(words_text(simple->words, program));
    GString *title = g_string_new(simple_name(simple, program));

    if (simple_is(simple, "main.*|index.*|__main__.py|run.*"))
        g_string_prepend(g_string_prepend_c(title, '-'), path_name(folder));
    for (guint i = program + 1; i < simple->words->len; i++)
        if (!strpbrk(words_text(simple->words, i), " \n"))
            g_string_append_printf(title, " %s", words_text(simple->words, i));
    return g_string_free(title, FALSE);
}

/* A program such as $TOOL, apart from the shell's own idiom eval "$(tool init -)". */
static gboolean is_computed(const SimpleCommand *simple)
{
    const char *word = words_text(simple->words, simple_program(simple));

    return simple_is(simple, "[$`]*") &&
           !choice_matches("$(* init*|$(* env*|$(* hook*|$(* shellenv*|$(ssh-agent*", word);
}

static gboolean has_operand(const SimpleCommand *simple)
{
    for (guint i = simple_program(simple) + 1; i < simple->words->len; i++)
        if (*words_text(simple->words, i) != '-')
            return TRUE;
    return FALSE;
}

static Certainty doubt(Inspection *inspection, const SimpleCommand *simple)
{
    if (!inspection->doubt)
        inspection->doubt = finding_new(inspection, simple, &unknown, TRUE);
    return CERTAINTY_UNKNOWN;
}

static Certainty inspect_program(Inspection *inspection, const SimpleCommand *simple)
{
    ProgramKind kind = catalog_program_kind(inspection->catalog, simple);
    CodeKind code = catalog_code_kind(inspection->catalog, simple, inspection->files);

    if (kind >= PROGRAM_KNOWN)
        return code == CODE_OPAQUE && !program_text_is_source(simple) ? doubt(inspection, simple)
                                                                      : CERTAINTY_KNOWN;
    if (simple_is(simple, "[$`]*") && !is_computed(simple))
        return CERTAINTY_KNOWN;
    g_autofree char *title = title_of(simple);
    if (judge_name(inspection, simple, title) == NAME_READS)
        return CERTAINTY_KNOWN;
    if (name_is_everyday(catalog_name_words(inspection->catalog), title, FALSE) ||
        (kind == PROGRAM_RUNS_TASKS && !has_operand(simple)))
        return CERTAINTY_EVERYDAY;
    if (simple->remote || is_computed(simple) || kind == PROGRAM_RUNS_TASKS)
        return CERTAINTY_UNREAD;
    return code == CODE_SELF_CONTAINED ? CERTAINTY_EVERYDAY : doubt(inspection, simple);
}

static Certainty look_through(Inspection *inspection, const SimpleCommand *simple)
{
    g_autoptr(GPtrArray) tasks = tasks_new();
    gsize reader = 0;

    while (!simple_is(simple, task_readers[reader].programs))
        reader++;
    task_readers[reader].read(inspection->files, simple, tasks);
    return tasks->len ? inspect_tasks(inspection, simple, tasks)
                      : inspect_program(inspection, simple);
}

static Certainty inspect(Inspection *inspection, const SimpleCommand *simple)
{
    const Danger *danger =
        catalog_find(inspection->catalog, simple, inspection->reach, inspection->files);
    Certainty certainty = CERTAINTY_KNOWN;

    if (!danger && inspection->reach->kinds && simple->output_file && simple->output_is_remote &&
        !g_str_has_prefix(simple->output_file->text, "/tmp/"))
        danger = &writes_elsewhere;
    if (!danger && inspection->reach->kinds && simple->output_file &&
        choice_matches("/dev/tcp/*|/dev/udp/*", simple->output_file->text) &&
        !simple_is(simple, ":|true"))
        danger = &sends_text;
    /* Which of the user's files a script removes is told by its effect. */
    if (danger && (danger->files == REMOVES_NO_FILES || inspection->depth == 0 || simple->remote))
        add_finding(inspection, simple, danger, FALSE);
    /* Code that removes a file may do more besides. */
    if ((!danger || danger->files != REMOVES_NO_FILES) && inspection->reach->kinds)
        certainty = look_through(inspection, simple);
    script_files_note_output(inspection->files, simple);
    return certainty;
}

/* A finding that is about files asks only if the user has some at stake. */
static gboolean asks_by_reach(const GPtrArray *findings, guint first)
{
    for (guint i = first; i < findings->len; i++)
        if (((const Finding *)findings->pdata[i])->danger->files == REMOVES_NO_FILES)
            return TRUE;
    return FALSE;
}

static void inspect_typed(Inspection *inspection, const SimpleCommand *simple,
                          gboolean is_unreadable)
{
    GPtrArray *list = inspection->findings->list;
    guint first = list->len;

    inspection->typed = simple;
    g_hash_table_remove_all(inspection->seen);
    Certainty certainty = inspect(inspection, simple);
    if ((certainty == CERTAINTY_UNREAD || is_unreadable) && list->len == first)
        add_finding(inspection, simple, &unreadable, TRUE);
    gboolean is_edited = script_files_take_edited(inspection->files);
    if (certainty == CERTAINTY_UNKNOWN && !asks_by_reach(list, first) &&
        inspection->reach->doubts_programs) {
        doubt(inspection, simple);
        inspection->doubt->outlasts_edits = inspection->doubt->found == simple;
        g_ptr_array_add(list, g_steal_pointer(&inspection->doubt));
    }
    g_clear_pointer(&inspection->doubt, finding_free);
    for (guint i = first; i < list->len; i++)
        ((Finding *)list->pdata[i])->is_edited = is_edited;
}

Findings *findings_collect(Catalog *catalog, const ShellScript *script, const Reach *reach,
                           ScriptFiles *files)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Inspection inspection = { .catalog = catalog,
                              .reach = reach,
                              .files = files,
                              .findings = g_new(Findings, 1),
                              .seen = seen };
    const GPtrArray *commands = script->commands;

    inspection.findings->list = g_ptr_array_new_with_free_func(finding_free);
    inspection.findings->scripts =
        g_ptr_array_new_with_free_func((GDestroyNotify)shell_script_free);
    for (guint i = 0; i < commands->len; i++)
        inspect_typed(&inspection, commands->pdata[i],
                      reach->kinds && script->unreadable && i + 1 == commands->len);
    return inspection.findings;
}
