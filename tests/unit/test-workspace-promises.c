/* Random interleavings of the agent's edits, the user's, commits, checkouts, stashes, installs,
 * checks, review, undo and restarts, on a real repository. It has no model of merging. Instead
 * every line that anyone writes is a value never used before, and after each move it checks belay's
 * promises:
 *
 * - The user's files change only by an accept, and then by what was shown.
 * - The view holds each value of the user's, unless the agent saw that value and removed it.
 * - What the agent wrote is in the view, and what it removed is not, whatever the real tree has
 *   gone through, until that is accepted, rejected or undone. A conflict shows both sides.
 * - A check that passes, with no doubt, passes on the real tree after an accept of everything and
 *   the install that belay names.
 *
 * Interleavings come in two forms. One ranges over all the files, and runs git's program. The other
 * has every move meet in one file, and starts few processes, so that many can be played.
 *
 * See rig_play_seeds() for how to try more seeds. --verbose prints each move. */
#include <glib/gstdio.h>

#include "core/base/paths.h"
#include "core/workspace/check.h"
#include "core/workspace/install.h"
#include "tests/unit/user-git.h"
#include "tests/unit/workspace-rig.h"

enum {
    FILES = 5,
    SLOTS = 3, /* Places for a value in a file, far enough apart to be a hunk each. */
    MAX_MOVES = 40,
    MAX_VALUES = FILES * SLOTS + 2 * MAX_MOVES + 1,
    IGNORED = 4,
};

static const char *const names[FILES] = { "a", "b b", "d/e/c", "d/g", "local.ini" };

/* The project has one dependency, and INSTALL leaves what npm would. */
#define INSTALLED "node_modules/dep/main"
#define ASK "echo '{\"dependencies\": {\"dep\": \"%d.0.0\"}}' >package.json"
#define INSTALL                                                                                    \
    "v=$(grep -om1 '[0-9]*[.]0[.]0' package.json); rm -rf node_modules/dep;"                       \
    "mkdir -p node_modules/dep; echo $v >" INSTALLED "; cd node_modules;"                          \
    "echo '{\"version\": \"'$v'\"}' >dep/package.json; echo {} >.package-lock.json"

typedef enum {
    DEMAND_NOTHING,
    DEMAND_PRESENT,
    DEMAND_ABSENT,
    DEMAND_WITHDRAWN, /* The agent took back its own line. It returns only as the user's. */
} Demand;

typedef struct {
    int file, slot;
    Demand demand;                    /* On the view, by the agent's pending work. */
    gboolean ever_seen, ever_removed; /* By the agent. */
} Value;

typedef struct {
    Rig *rig;
    GRand *random;
    const UserGit *git;
    int only_file; /* Or -1, to play all of them. */
    gboolean has_dependency;
    Value values[MAX_VALUES];
    int last_value, commits, versions;
    gint64 last_step[FILES];       /* The agent's last step on each file. */
    char *real[FILES], *installed; /* As the user left them; NULL for a missing file. */
    char *view[FILES];
    gboolean conflict[FILES];
} World;

static int pick(World *world, int count)
{
    return g_rand_int_range(world->random, 0, count);
}

static int pick_file(World *world)
{
    return world->only_file >= 0 ? world->only_file : pick(world, FILES);
}

static gboolean is_played(const World *world, int file)
{
    return world->only_file < 0 || file == world->only_file;
}

#define TRACE(...) (g_test_verbose() ? g_test_message(__VA_ARGS__) : (void)0)

/* Files of values */

static gboolean holds(const char *text, int value)
{
    g_autofree char *line = g_strdup_printf("value %d\n", value);

    return text && strstr(text, line);
}

/* Of the two sides of a conflict, this takes the agent's work, and else the user's. */
static void read_slots(const World *world, const char *text, int *slots)
{
    memset(slots, 0, SLOTS * sizeof *slots);
    for (int v = 1; v <= world->last_value; v++) {
        const Value *value = &world->values[v];
        if (holds(text, v) && world->values[slots[value->slot]].demand != DEMAND_PRESENT)
            slots[value->slot] = v;
    }
}

static char *text_of(int file, const int *slots)
{
    GString *text = g_string_new(NULL);

    for (int slot = 0; slot < SLOTS; slot++) {
        if (slots[slot])
            g_string_append_printf(text, "value %d\n", slots[slot]);
        for (int line = 0; line < 8; line++)
            g_string_append_printf(text, "file %d, line %d.%d\n", file, slot, line);
    }
    return g_string_free(text, FALSE);
}

static int new_value(World *world, int file, int slot)
{
    world->values[++world->last_value] = (Value){ .file = file, .slot = slot };
    return world->last_value;
}

/* `text` with one value replaced or removed; or NULL, for removing the file. */
static char *edited(World *world, int file, const char *text)
{
    int slots[SLOTS], slot = pick(world, SLOTS);

    if (text && pick(world, 8) == 0)
        return NULL;
    read_slots(world, text, slots);
    slots[slot] = slots[slot] && pick(world, 2) ? 0 : new_value(world, file, slot);
    return text_of(file, slots);
}

static void read_real(World *world)
{
    for (int i = 0; i < FILES; i++) {
        g_free(world->real[i]);
        world->real[i] = scratch_read(world->rig->scratch, names[i]);
    }
    g_free(world->installed);
    world->installed = scratch_read(world->rig->scratch, INSTALLED);
}

static void forget_demands(World *world, int file)
{
    for (int v = 1; v <= world->last_value; v++)
        if (world->values[v].file == file)
            world->values[v].demand = DEMAND_NOTHING;
}

/* The oracle */

static void assert_real_file(World *world, const char *name, const char *expected)
{
    g_autofree char *on_disk = scratch_read(world->rig->scratch, name);

    g_assert_cmpstr(on_disk, ==, expected);
}

static void read_view(World *world)
{
    g_autoptr(Change) change = pending(world->rig);

    for (int i = 0; i < FILES; i++) {
        g_autoptr(GBytes) content =
            is_played(world, i) ? workspace_read(world->rig->ws, names[i], 1 << 20, NULL) : NULL;
        g_free(world->view[i]);
        world->view[i] = content ? g_strdup(g_bytes_get_data(content, NULL)) : NULL;
        world->conflict[i] = FALSE;
        gboolean listed = FALSE;
        for (guint f = 0; f < change->files->len; f++) {
            const ChangeFile *file = change->files->pdata[f];
            listed |= g_str_equal(file->path, names[i]);
            world->conflict[i] |= g_str_equal(file->path, names[i]) && file->conflict;
        }
        g_assert_cmpint(listed, ==, i != IGNORED && g_strcmp0(world->view[i], world->real[i]) != 0);
    }
}

static void check_value(const World *world, int v)
{
    const Value *value = &world->values[v];
    const char *view = world->view[value->file], *broken = NULL;
    gboolean in_view = holds(view, v), conflict = world->conflict[value->file];

    if (value->demand == DEMAND_PRESENT && !in_view)
        broken = "the agent wrote it, and it is gone";
    else if (value->demand == DEMAND_ABSENT && in_view && !conflict)
        broken = "the agent removed it, and it is back";
    else if (value->demand == DEMAND_WITHDRAWN && in_view && !holds(world->real[value->file], v))
        broken = "the agent took it back, and it is there again";
    else if (holds(world->real[value->file], v) && !in_view && !value->ever_removed &&
             (view || !conflict))
        broken = "an accept would take it from the user";
    if (broken)
        g_error("Value %d of %s: %s.", v, names[value->file], broken);
}

static void check_promises(World *world)
{
    read_view(world);
    g_autofree char *told = notices(world->rig);
    /* In an ignored file the user's edit wins an overlap, but never in silence. */
    if (strstr(told, "both changed local.ini"))
        forget_demands(world, IGNORED);
    for (int i = 0; i < FILES && g_test_verbose(); i++) {
        int real[SLOTS], view[SLOTS];
        read_slots(world, world->real[i], real);
        read_slots(world, world->view[i], view);
        TRACE("    %s: real%s %d %d %d, view%s %d %d %d%s", names[i], world->real[i] ? "" : " none",
              real[0], real[1], real[2], world->view[i] ? "" : " none", view[0], view[1], view[2],
              world->conflict[i] ? ", conflict" : "");
    }
    for (int i = 0; i < FILES; i++)
        assert_real_file(world, names[i], world->real[i]);
    assert_real_file(world, INSTALLED, world->installed);
    for (int v = 1; v <= world->last_value; v++) {
        world->values[v].ever_seen |= holds(world->view[world->values[v].file], v);
        check_value(world, v);
    }
}

/* The user's moves */

static void user_saves(World *world, int file, const char *text)
{
    g_autofree char *path = scratch_path(world->rig->scratch, names[file]);
    g_autofree char *folder = g_path_get_dirname(path);

    g_mkdir_with_parents(folder, 0755);
    if (!text)
        g_remove(path);
    else if (pick(world, 2)) /* Editors save by renaming, or in place. */
        g_assert_true(
            g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL));
    else
        g_assert_true(paths_write(path, text, NULL));
    read_real(world);
}

static void user_edits_file(World *world, int file)
{
    g_autofree char *text = edited(world, file, world->real[file]);

    TRACE("the user edits %s", names[file]);
    user_saves(world, file, text);
}

static void user_edits(World *world)
{
    user_edits_file(world, pick_file(world));
}

/* What the user has taken by hand is theirs to change. */
static void user_copies_from_the_view(World *world)
{
    int file = pick_file(world);

    if (world->conflict[file])
        return;
    TRACE("the user copies %s", names[file]);
    user_saves(world, file, world->view[file]);
    for (int v = 1; v <= world->last_value; v++)
        if (holds(world->real[file], v))
            world->values[v].demand = DEMAND_NOTHING;
}

static void user_does(World *world, const char *command)
{
    TRACE("the user runs %s", command);
    user_runs(world->rig, command);
    read_real(world);
}

static void user_checks_out(World *world)
{
    int commit = ++world->commits, target = pick(world, 2) ? commit - 1 : pick(world, commit + 1);

    TRACE("the user commits c%d, and checks out c%d", commit, target);
    world->git->commit(world->rig->scratch, commit, target);
    read_real(world);
}

static void user_stashes(World *world)
{
    TRACE("the user stashes");
    world->git->stash(world->rig->scratch);
    read_real(world);
}

static void user_pops(World *world)
{
    TRACE("the user pops the stash");
    world->git->pop(world->rig->scratch);
    read_real(world);
}

/* Asks for a new version, installs, does both, or edits the installed package by hand. */
static char *dependency_command(World *world)
{
    int way = pick(world, 6), version = ++world->versions;

    if (way == 0)
        return g_strdup_printf("mkdir -p node_modules/dep; echo patch %d >" INSTALLED, version);
    return way == 1 ? g_strdup(INSTALL)
                    : g_strdup_printf(ASK "; %s", version, way == 2 ? "true" : INSTALL);
}

static void user_installs(World *world)
{
    g_autofree char *command = dependency_command(world);

    user_does(world, command);
}

/* The agent's moves */

/* Resolving a conflict settles the slots in which either side has put something else. */
static void note_resolved(World *world, int file)
{
    int real[SLOTS], view[SLOTS];

    read_slots(world, world->real[file], real);
    read_slots(world, world->view[file], view);
    for (int v = 1; v <= world->last_value; v++) {
        Value *value = &world->values[v];
        if (value->file == file && value->demand == DEMAND_ABSENT &&
            (real[value->slot] || view[value->slot] || !world->real[file]))
            value->demand = DEMAND_NOTHING;
    }
}

static void note_work(World *world, int file, const char *text)
{
    if (world->conflict[file])
        note_resolved(world, file);
    for (int v = 1; v <= world->last_value; v++) {
        Value *value = &world->values[v];
        gboolean before = holds(world->view[file], v), after = holds(text, v);
        /* A conflict is with the version that the agent last had, which may come back. */
        value->ever_removed |=
            !text && world->conflict[file] && value->file == file && value->ever_seen;
        /* Removing a file resolves no conflict, and so says nothing of the user's side. */
        if (before && !after) {
            value->demand = !holds(world->real[file], v)     ? DEMAND_WITHDRAWN
                            : !text && world->conflict[file] ? DEMAND_NOTHING
                                                             : DEMAND_ABSENT;
            value->ever_removed = TRUE;
        } else if (after && (!before || value->demand >= DEMAND_ABSENT)) {
            value->demand = before ? DEMAND_NOTHING : DEMAND_PRESENT;
        }
    }
    world->last_step[file] = world->rig->step + 1;
}

static void agent_writes(World *world, int file, const char *text)
{
    if (text && pick(world, world->only_file < 0 ? 3 : 8)) {
        g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));
        g_assert_true(workspace_write(world->rig->ws, names[file], content, NULL));
        return;
    }
    gboolean uses_folders = world->only_file < 0 || strchr(names[file], '/');
    g_autofree char *command =
        text ? g_strdup_printf("%sprintf '%s' >new; mv new '%s'",
                               uses_folders ? "mkdir -p d/e; " : "", text, names[file])
             : g_strdup_printf("rm '%s'%s", names[file],
                               uses_folders ? "; rmdir -p d/e 2>/dev/null; true" : "");
    g_free(view_output(world->rig, command));
}

static void agent_edits(World *world)
{
    int file = pick_file(world);
    g_autofree char *text = edited(world, file, world->view[file]);

    TRACE("the agent edits %s in step %d", names[file], (int)world->rig->step + 1);
    note_work(world, file, text);
    agent_writes(world, file, text);
    if (pick(world, 8) == 0) /* Before belay has looked. */
        user_edits_file(world, file);
    g_autoptr(Effect) effect = workspace_record(world->rig->ws, ++world->rig->step, NULL);
    g_assert_nonnull(effect);
}

static void agent_installs(World *world)
{
    g_autofree char *command = dependency_command(world);

    TRACE("the agent runs %s", command);
    agent_runs(world->rig, command);
}

/* Review */

static Selection pick_selection(World *world, int *file, char **paths)
{
    int scope = pick(world, 3);
    Selection selection = { .ignored = pick(world, 2) };

    *file = scope ? pick_file(world) : -1;
    paths[0] = scope ? (char *)names[*file] : NULL;
    selection.paths = paths;
    TRACE("    of %s%s", scope ? paths[0] : "all", selection.ignored ? ", ignored too" : "");
    return selection;
}

static gboolean is_chosen(const Selection *selection, int chosen, int file)
{
    return (chosen < 0 || chosen == file) && (file != IGNORED || selection->ignored);
}

/* An accept settles the slots that it changes, or the whole file if that comes or goes. */
static void note_accepted(World *world, int file)
{
    g_autofree char *now = scratch_read(world->rig->scratch, names[file]);
    int before[SLOTS], after[SLOTS];

    read_slots(world, world->real[file], before);
    read_slots(world, now, after);
    for (int v = 1; v <= world->last_value; v++) {
        Value *value = &world->values[v];
        if (value->file == file &&
            (before[value->slot] != after[value->slot] || !now != !world->real[file]))
            value->demand = DEMAND_NOTHING;
    }
}

static void user_accepts(World *world)
{
    char *paths[2] = { NULL };
    int chosen;

    TRACE("the user accepts");
    Selection selection = pick_selection(world, &chosen, paths);
    g_autoptr(Outcome) outcome = accepted(world->rig, selection);
    for (int i = 0; i < FILES; i++) {
        gboolean applies = is_chosen(&selection, chosen, i) && !world->conflict[i];
        assert_real_file(world, names[i], applies ? world->view[i] : world->real[i]);
    }
    if (outcome->paths->len && pick(world, 4) == 0) {
        TRACE("and takes it back");
        takes_back(world->rig);
        return;
    }
    if (!selection.ignored || chosen >= 0)
        assert_real_file(world, INSTALLED, world->installed);
    for (int i = 0; i < FILES; i++)
        note_accepted(world, i);
    read_real(world);
}

static void user_accepts_a_hunk(World *world)
{
    g_autoptr(Change) change = pending(world->rig);

    if (!change->files->len)
        return;
    const ChangeFile *file = change->files->pdata[pick(world, (int)change->files->len)];
    const ChangeHunk *hunk = file->hunks->pdata[pick(world, (int)file->hunks->len)];
    TRACE("the user accepts a hunk of %s", file->path);
    accepts(world->rig, (Selection){ .hunk = hunk->number });
    for (int i = 0; i < FILES; i++) {
        g_autofree char *now = scratch_read(world->rig->scratch, names[i]);
        if (file->conflict || !g_str_equal(file->path, names[i]))
            g_assert_cmpstr(now, ==, world->real[i]);
        for (int v = 1; v <= world->last_value; v++)
            if (holds(now, v) != holds(world->real[i], v))
                g_assert_cmpint(holds(now, v), ==, holds(world->view[i], v));
        note_accepted(world, i);
    }
    read_real(world);
}

static void user_rejects(World *world)
{
    char *paths[2] = { NULL };
    int chosen;

    TRACE("the user rejects");
    Selection selection = pick_selection(world, &chosen, paths);
    rejects(world->rig, selection);
    read_view(world);
    for (int i = 0; i < FILES; i++) {
        if (is_chosen(&selection, chosen, i)) {
            g_assert_cmpstr(world->view[i], ==, world->real[i]);
            forget_demands(world, i);
        }
    }
}

/* test-workspace-property.c checks what undo does to the files that it touches. */
static void user_undoes(World *world)
{
    gint64 target = world->rig->step - 1 - pick(world, 2);

    TRACE("the user undoes to step %d", (int)target);
    g_assert_true(workspace_undo_to(world->rig->ws, target, NULL));
    for (int i = 0; i < FILES; i++)
        if (world->last_step[i] > target)
            forget_demands(world, i);
}

/* Checks */

static guint verified_count, unverified_count;

static void require_text(GString *check, const char *name, const char *text)
{
    if (text)
        g_string_append_printf(check, " && load <'%s' && test \"$text\" = '%s'", name, text);
    else
        g_string_append_printf(check, " && ! test -e '%s'", name);
}

/* A command that passes in the view, and rests on some of what is there. It starts no program. */
static char *make_check(World *world)
{
    GString *check =
        g_string_new("load() { text=; while read -r line; do text=\"$text$line\n\"; done; }; true");
    g_autoptr(GBytes) installed = workspace_read(world->rig->ws, INSTALLED, 1 << 20, NULL);

    for (int i = 0; i < FILES; i++)
        if (is_played(world, i) && (pick(world, 2) == 0 || i == world->only_file))
            require_text(check, names[i], world->view[i]);
    if (installed && pick(world, 3))
        require_text(check, INSTALLED, g_bytes_get_data(installed, NULL));
    return g_string_free(check, FALSE);
}

static gboolean is_verified(World *world, const char *check)
{
    g_autoptr(GError) error = NULL;
    Command command = { .text = check, .timeout_ms = 120000 };
    g_autoptr(CheckOutcome) outcome =
        workspace_check(world->rig->ws, &(CheckRequest){ .command = &command }, NULL, &error);

    g_assert_no_error(error);
    return command_result_passed(outcome->result) && !outcome->doubt;
}

static void belay_checks(World *world)
{
    g_autofree char *summary = pending_summary(world->rig);

    /* With a conflict, not everything can be accepted, and no session is verified. */
    if (strchr(summary, '!'))
        return;
    g_autofree char *check = make_check(world);
    gboolean verified = is_verified(world, check);
    TRACE("belay checks: %s", verified ? "verified" : "not verified");
    ++*(verified ? &verified_count : &unverified_count);
    if (!verified)
        return;
    accepts(world->rig, ALL);
    for (int i = 0; i < FILES; i++)
        note_accepted(world, i);
    g_autoptr(GPtrArray) installs = workspace_installs(world->rig->ws, NULL);
    if (installs->len)
        user_runs(world->rig, INSTALL);
    read_real(world);
    user_runs(world->rig, check);
}

/* Playing */

static void restart(World *world)
{
    TRACE("belay restarts");
    if (world->only_file >= 0)
        rig_reopen_workspace(world->rig);
    else
        rig_open(world->rig, ".");
}

static const struct {
    void (*make)(World *world);
    int weight;
} moves[] = {
    { agent_edits, 12 },  { agent_installs, 2 },      { user_edits, 6 },
    { user_installs, 1 }, { user_checks_out, 4 },     { user_stashes, 2 },
    { user_pops, 2 },     { user_accepts, 2 },        { user_copies_from_the_view, 1 },
    { user_rejects, 1 },  { user_accepts_a_hunk, 1 }, { user_undoes, 1 },
    { restart, 1 },       { belay_checks, 3 },
};

static int weight_of(const World *world, gsize move)
{
    gboolean installs = moves[move].make == agent_installs || moves[move].make == user_installs;

    return installs && !world->has_dependency ? 0 : moves[move].weight;
}

static void make_a_move(World *world)
{
    int total = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(moves); i++)
        total += weight_of(world, i);
    gsize chosen = 0;
    for (int left = pick(world, total); left >= weight_of(world, chosen); chosen++)
        left -= weight_of(world, chosen);
    moves[chosen].make(world);
}

static void make_project(World *world)
{
    const Scratch *scratch = world->rig->scratch;

    scratch_write(scratch, ".gitignore", "local.ini\nnode_modules\n");
    if (world->has_dependency) {
        scratch_write(scratch, "package.json", "{\"dependencies\": {\"dep\": \"1.0.0\"}}\n");
        scratch_write(scratch, INSTALLED, "1.0.0\n");
        scratch_write(scratch, "node_modules/dep/package.json", "{\"version\": \"1.0.0\"}\n");
        scratch_write(scratch, "node_modules/.package-lock.json", "{}\n");
    }
    world->versions = 1;
    for (int i = 0; i < FILES; i++) {
        int slots[SLOTS];
        if (!is_played(world, i))
            continue;
        for (int slot = 0; slot < SLOTS; slot++)
            slots[slot] = pick(world, 2) ? new_value(world, i, slot) : 0;
        g_autofree char *text = text_of(i, slots);
        user_saves(world, i, text);
    }
    world->git->init(scratch);
}

static void play(World *world)
{
    const char *wanted = g_getenv("BELAY_MOVES");
    guint64 count = MAX_MOVES;

    g_assert_true(!wanted || g_ascii_string_to_unsigned(wanted, 10, 1, MAX_MOVES, &count, NULL));
    world->rig->step = 0;
    make_project(world);
    /* With a change of the user's, the very first stash or checkout makes a difference. */
    if (world->only_file >= 0)
        user_edits(world);
    restart(world);
    check_promises(world);
    for (guint move = 0; move < count; move++) {
        make_a_move(world);
        check_promises(world);
    }
    for (int i = 0; i < FILES; i++) {
        g_free(world->real[i]);
        g_free(world->view[i]);
    }
    g_free(world->installed);
}

static void play_all_files(Rig *rig, GRand *random)
{
    World world = { .rig = rig,
                    .random = random,
                    .git = &user_git_program,
                    .only_file = -1,
                    .has_dependency = TRUE };

    play(&world);
}

static void play_one_file(Rig *rig, GRand *random)
{
    World world = { .rig = rig, .random = random, .git = &user_git_library };

    world.only_file = pick(&world, FILES);
    world.has_dependency = pick(&world, 5) == 0;
    play(&world);
}

static void play_seeds(Rig *rig, guint32 usual_last, void (*play_one)(Rig *rig, GRand *random))
{
    verified_count = unverified_count = 0;
    rig_play_seeds(rig, usual_last, play_one);
    g_test_message("%u checks were verified, and %u were not", verified_count, unverified_count);
    /* Calling nothing verified would keep that promise too. */
    g_assert_true(verified_count || g_getenv("BELAY_SEEDS"));
}

static void test_all_files(Rig *rig)
{
    play_seeds(rig, 3, play_all_files);
}

static void test_one_file(Rig *rig)
{
    /* A copy needs no mount, and confining commands would take a good part of the time. */
    if (g_str_equal(rig->mode, "copy"))
        settings_set(rig->settings, "sandbox", "confinement", "none", ORIGIN_OPTION, "the test");
    rig_open(rig, ".");
    play_seeds(rig, 6, play_one_file);
}

int main(int argc, char **argv)
{
    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    rig_add("all-files", test_all_files);
    rig_add("one-file", test_one_file);
    return g_test_run();
}
