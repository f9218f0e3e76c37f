/* Random interleavings of the agent's edits, the user's, review, undo and restarts, against a
 * model.
 *
 * The model's files are rows of slots, far enough apart to be a hunk each. Every edit writes a
 * value never used before, and after every move the real tree must equal the model's byte for byte:
 * so nothing that the user wrote is lost, unless they accepted the hunk that replaces it.
 *
 * See rig_play_seeds() for how to try more seeds. */
#include <glib/gstdio.h>

#include "core/base/paths.h"
#include "tests/unit/workspace-rig.h"

enum {
    FILES = 5,
    SLOTS = 3,
    MOVES = 150,
};

/* In the order of the diff. A file of one slot is absent while that holds 0. */
static const struct {
    const char *name;
    int slots;
} files[FILES] = { { "a", SLOTS }, { "b b", 1 }, { "d/e/c", 1 }, { "d/g", 1 }, { "s/h", SLOTS } };

typedef struct {
    int base[SLOTS], work[SLOTS], real[SLOTS];
} File;

/* When both sides remove a file, the agent's removal is dormant. */
typedef enum {
    REMOVAL_NONE,
    REMOVAL_DORMANT,
    REMOVAL_MAYBE, /* A review or an undo since may have dropped it. */
} Removal;

typedef struct {
    gint64 step;
    int file, slot, base, before, after;
} Step;

typedef struct {
    Rig *rig;
    GRand *random;
    File files[FILES];
    Removal removals[FILES];
    GArray *steps;
    int values;
} World;

static int pick(World *world, int count)
{
    return g_rand_int_range(world->random, 0, count);
}

static char *text_of(int file, const int *values)
{
    if (!values[0])
        return NULL;
    GString *text = g_string_new(NULL);
    for (int slot = 0; slot < files[file].slots; slot++) {
        g_string_append_printf(text, "value %d\n", values[slot]);
        for (int line = 0; line < 8; line++)
            g_string_append_printf(text, "file %d, line %d.%d\n", file, slot, line);
    }
    return g_string_free(text, FALSE);
}

static gboolean in_conflict(const File *file)
{
    for (int i = 0; i < SLOTS; i++)
        if (file->work[i] != file->base[i] && file->real[i] != file->base[i] &&
            file->real[i] != file->work[i])
            return TRUE;
    return FALSE;
}

static void merge(File *file)
{
    if (in_conflict(file))
        return;
    for (int i = 0; i < SLOTS; i++) {
        file->work[i] = file->work[i] == file->base[i] ? file->real[i] : file->work[i];
        file->base[i] = file->real[i];
    }
}

static char *view_text(Rig *rig, const char *name)
{
    g_autoptr(GBytes) content = workspace_read(rig->ws, name, 1 << 20, NULL);

    return content ? g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content)) : NULL;
}

static void compare(World *world)
{
    g_autoptr(GString) expected = g_string_new(NULL);
    g_autofree char *summary = pending_summary(world->rig);

    for (int i = 0; i < FILES; i++) {
        File *file = &world->files[i];
        if (file->base[0] && !file->work[0] && !file->real[0])
            world->removals[i] = REMOVAL_DORMANT;
        merge(file);
        g_autofree char *real = text_of(i, file->real);
        g_autofree char *work = text_of(i, file->work);
        g_autofree char *on_disk = scratch_read(world->rig->scratch, files[i].name);
        g_autofree char *in_view = view_text(world->rig, files[i].name);
        g_assert_cmpstr(on_disk, ==, real);
        if (!in_conflict(file))
            g_assert_cmpstr(in_view, ==, work);
        if (g_strcmp0(real, work) != 0)
            g_string_append_printf(expected, "%s%s ", in_conflict(file) ? "!" : "", files[i].name);
    }
    g_assert_cmpstr(summary, ==, expected->str);
}

static int new_value(World *world, int file)
{
    return files[file].slots == 1 && pick(world, 3) == 0 ? 0 : ++world->values;
}

/* Moves */

static void agent_edits(World *world)
{
    static const char *const ways[] = { "cat >\"$f\"", "cat >new; mv new \"$f\"",
                                        "rm -f \"$f\"; cat >\"$f\"" };
    int number = pick(world, FILES), slot = pick(world, files[number].slots);
    File *file = &world->files[number];
    Step step = { world->rig->step + 1, number,           slot,
                  file->base[slot],     file->work[slot], new_value(world, number) };

    if (in_conflict(file) || step.before == step.after)
        return;
    file->work[slot] = step.after;
    g_array_append_val(world->steps, step);
    g_autofree char *text = text_of(number, file->work);
    g_autofree char *command =
        text ? g_strdup_printf("f='%s'; mkdir -p \"$(dirname \"$f\")\"; printf '%s' | { %s; }",
                               files[number].name, text, ways[pick(world, G_N_ELEMENTS(ways))])
             : g_strdup_printf("rm '%s'; rmdir -p d/e d 2>/dev/null; true", files[number].name);
    agent_runs(world->rig, command);
}

static void write_real(World *world, int number)
{
    g_autofree char *text = text_of(number, world->files[number].real);
    g_autofree char *path = scratch_path(world->rig->scratch, files[number].name);
    g_autofree char *folder = g_path_get_dirname(path);

    if (!text) {
        g_remove(path);
        g_rmdir(folder);
        return;
    }
    g_mkdir_with_parents(folder, 0755);
    /* Editors save by renaming, or in place. */
    g_assert_true(pick(world, 2) ? g_file_set_contents(path, text, -1, NULL)
                                 : paths_write(path, text, NULL));
}

static void decide(File *file, int slot, gboolean accepting)
{
    if (accepting)
        file->base[slot] = file->real[slot] = file->work[slot];
    else
        file->base[slot] = file->work[slot] = file->real[slot];
}

/* The user has made the file again, with lines that the agent removed. That is a conflict. */
static void reject_woken_removal(World *world, int number)
{
    g_autofree char *summary = pending_summary(world->rig);
    g_autofree char *conflict = g_strconcat("!", files[number].name, NULL);

    g_assert_true(world->removals[number] == REMOVAL_MAYBE || strstr(summary, conflict));
    rejects(world->rig, (Selection){ .paths = PATHS((char *)files[number].name) });
    decide(&world->files[number], 0, FALSE);
    world->removals[number] = REMOVAL_NONE;
}

static void doubt_removals(World *world)
{
    for (int i = 0; i < FILES; i++)
        world->removals[i] = world->removals[i] ? REMOVAL_MAYBE : REMOVAL_NONE;
}

static void user_edits(World *world)
{
    int number = pick(world, FILES), slot = pick(world, files[number].slots);
    File *file = &world->files[number];

    file->real[slot] = pick(world, 4) ? new_value(world, number) : file->base[slot];
    write_real(world, number);
    if (world->removals[number] && file->real[0])
        reject_woken_removal(world, number);
}

/* Moves the model on by the chosen hunk of one file, and returns its number; or 0. */
static guint decide_hunk(World *world, int number, gboolean accepting)
{
    g_autoptr(Change) change = pending(world->rig);
    File *file = &world->files[number];
    int slot = pick(world, files[number].slots), earlier = 0;

    if (in_conflict(file) || file->work[slot] == file->real[slot])
        return 0;
    for (int i = 0; i < slot; i++)
        earlier += file->work[i] != file->real[i];
    decide(file, slot, accepting);
    for (guint i = 0;; i++) {
        const ChangeFile *shown = change->files->pdata[i];
        if (g_str_equal(shown->path, files[number].name))
            return ((ChangeHunk *)shown->hunks->pdata[earlier])->number;
    }
}

static void review(World *world)
{
    gboolean accepting = pick(world, 2);
    int scope = pick(world, 5), chosen = pick(world, FILES);
    char *const *paths = PATHS((char *)files[chosen].name);
    Selection selection = { .paths = scope ? paths : NULL };
    File before[FILES];

    doubt_removals(world);
    memcpy(before, world->files, sizeof before);
    if (scope > 2 && !(selection.hunk = decide_hunk(world, chosen, accepting)))
        return;
    for (int i = 0; i < FILES && !selection.hunk; i++)
        if ((!scope || i == chosen) && !(accepting && in_conflict(&before[i])))
            for (int slot = 0; slot < SLOTS; slot++)
                decide(&world->files[i], slot, accepting);
    (accepting ? accepts : rejects)(world->rig, selection);
    if (memcmp(before, world->files, sizeof before) != 0 && pick(world, 3) == 0) {
        compare(world);
        takes_back(world->rig);
        memcpy(world->files, before, sizeof before);
    }
}

static void undo(World *world)
{
    gint64 target = world->rig->step - 1 - pick(world, 3);

    g_assert_true(workspace_undo_to(world->rig->ws, target, NULL));
    doubt_removals(world);
    while (world->steps->len) {
        const Step *step = &g_array_index(world->steps, Step, world->steps->len - 1);
        File *file = &world->files[step->file];
        if (step->step <= target)
            break;
        /* What was accepted, rejected or overwritten since is no longer the step's to take back. */
        if (file->base[step->slot] == step->base && file->work[step->slot] == step->after)
            file->work[step->slot] = step->before;
        merge(file);
        g_array_set_size(world->steps, world->steps->len - 1);
    }
}

static void restart(World *world)
{
    rig_open(world->rig, ".");
}

static void play(Rig *rig, GRand *random)
{
    static void (*const moves[])(World *) = {
        agent_edits, agent_edits, agent_edits, agent_edits, agent_edits, user_edits, user_edits,
        user_edits,  review,      review,      review,      undo,        restart,
    };
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    World world = { .rig = rig, .random = random, .steps = steps };

    user_runs(rig, "touch keeps-the-root");
    for (int i = 0; i < FILES; i++) {
        for (int slot = 0; slot < files[i].slots; slot++)
            world.files[i].real[slot] = ++world.values;
        write_real(&world, i);
    }
    restart(&world);
    for (int move = 0; move < MOVES; move++) {
        compare(&world);
        moves[pick(&world, G_N_ELEMENTS(moves))](&world);
    }
    compare(&world);
}

static void test_interleavings(Rig *rig)
{
    rig_play_seeds(rig, 2, play);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add("interleavings", test_interleavings);
    return g_test_run();
}
