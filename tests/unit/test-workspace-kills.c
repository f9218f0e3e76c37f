/* A seeded change is accepted, rejected and taken back at random, and each move is killed at a
 * random write. It is made to be cheap: a kill costs one fork, and the child that mends and judges
 * what one kill has left gets the next. */
#include <ftw.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/fault.h"
#include "tests/unit/workspace-rig.h"

enum {
    USUAL_KILLS = 4,
    KILLS_IN_LONG_RUN = 100, /* For each seed. */
    MOST_WRITES = 40,
};

typedef enum {
    PENDING,
    ACCEPTED,
    REJECTED,
} Stage;

/* Shared with the children. */
typedef struct {
    Stage stage, goal; /* The move went from the first to the second, unless it was killed. */
    guint files[REJECTED + 1], patch; /* Hashes, from the moves that were not killed. */
} Walk;

static guint files_hash;

static int add_file(const char *path, const struct stat *status, int kind,
                    struct FTW *place G_GNUC_UNUSED)
{
    g_autofree char *content = kind == FTW_SL ? g_file_read_link(path, NULL) : NULL;

    if (kind == FTW_D)
        return g_str_equal(path, "./.git") ? FTW_SKIP_SUBTREE : FTW_CONTINUE;
    g_assert_true(content || g_file_get_contents(path, &content, NULL, NULL));
    g_autofree char *all = g_strdup_printf("%s %o %s", path, status->st_mode, content);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, all, -1);
    files_hash += g_str_hash(digest);
    return FTW_CONTINUE;
}

static guint hash_files(void)
{
    files_hash = 0;
    g_assert_cmpint(nftw(".", add_file, 8, FTW_PHYS | FTW_ACTIONRETVAL), ==, 0);
    return files_hash;
}

static guint hash_patch(Workspace *ws)
{
    g_autoptr(Change) change = workspace_change(ws, NULL);
    g_autoptr(GBytes) patch = change_patch(change);

    return change->files->len ? g_bytes_hash(patch) : 0;
}

static void move(Workspace *ws, Stage goal)
{
    g_autoptr(GError) error = NULL;
    gboolean was_accept;
    g_autoptr(Outcome) outcome = goal == ACCEPTED   ? workspace_accept(ws, &ALL, &error)
                                 : goal == REJECTED ? workspace_reject(ws, &ALL, &error)
                                                    : workspace_take_back(ws, &was_accept, &error);

    g_assert_no_error(error);
    g_assert_nonnull(outcome);
}

static void learn(Walk *walk, Workspace *ws)
{
    walk->files[PENDING] = walk->files[REJECTED] = hash_files();
    walk->patch = hash_patch(ws);
    move(ws, ACCEPTED);
    walk->files[ACCEPTED] = hash_files();
    g_assert_cmpuint(walk->files[ACCEPTED], !=, walk->files[PENDING]);
    walk->stage = walk->goal = ACCEPTED;
}

static void judge(Walk *walk, Workspace *ws)
{
    guint patch = hash_patch(ws);

    if (!patch == (walk->goal != PENDING))
        walk->stage = walk->goal;
    g_assert_cmpuint(patch, ==, walk->stage == PENDING ? walk->patch : 0);
    g_assert_cmpuint(hash_files(), ==, walk->files[walk->stage]);
}

/* With `nth` 0 it makes no move. */
static void be_child(Walk *walk, char **args, Stage from_pending, int nth)
{
    g_autoptr(Project) project = project_find(".", NULL);
    g_autoptr(Settings) settings = settings_new();

    settings_set(settings, "workspace", "mode", args[1], ORIGIN_OPTION, "the test");
    if (g_str_equal(args[1], "copy"))
        settings_set(settings, "sandbox", "confinement", "none", ORIGIN_OPTION, "the test");
    g_free(project->state_dir);
    project->state_dir = g_path_get_dirname(args[0]);
    g_autoptr(GError) error = NULL;
    g_autoptr(Sandbox) sandbox = sandbox_new(project, settings, args[0], &error);
    g_assert_no_error(error);
    g_autoptr(Workspace) ws = workspace_open(project, args[0], settings, sandbox, &error);
    g_assert_no_error(error);

    if (!walk->patch)
        learn(walk, ws);
    judge(walk, ws);
    if (!nth)
        return;
    fault_arm(nth);
    /* The writes count on from move to move, so the kill always comes. */
    for (;;) {
        walk->goal = walk->stage == PENDING ? from_pending : PENDING;
        move(ws, walk->goal);
        walk->stage = walk->goal;
    }
}

/* This program, run again so that it has no threads to fork: FOLDER MODE SEED KILLS. */
static int be_walker(char **args)
{
    Walk *walk =
        mmap(NULL, sizeof *walk, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)g_ascii_strtoull(args[2], NULL, 10));

    g_setenv("BELAY_FAULT", "kill:0", TRUE);
    fault_allows("nothing, but the variable is read", NULL);
    for (gint64 left = g_ascii_strtoll(args[3], NULL, 10); left >= 0; left--) {
        Stage from_pending = g_rand_int_range(random, 0, 3) ? ACCEPTED : REJECTED;
        int nth = left ? g_rand_int_range(random, 1, MOST_WRITES) : 0;
        pid_t child = fork();

        if (child == 0) {
            be_child(walk, args, from_pending, nth);
            _exit(0);
        }
        g_assert_cmpint(child_wait(child), ==, left ? 128 + SIGKILL : 0);
    }
    return 0;
}

static void play(Rig *rig, GRand *random)
{
    static const char *const edits[] = {
        "sed -i 9d b", "rm c",      "rm -r d; echo 2 >d",          "chmod +x g/h/i",
        "mv g/h g/j",  "ln -s a n", "mkdir -p k/l; echo 3 >k/l/m", "rm -f c; mkdir c; echo 4 >c/p",
    };
    g_autoptr(GString) work = g_string_new("echo 1 >>a");
    g_autofree char *seed = g_strdup_printf("%u", g_rand_int(random));
    g_autofree char *kills =
        g_strdup_printf("%d", g_getenv("BELAY_SEEDS") ? KILLS_IN_LONG_RUN : USUAL_KILLS);

    for (gsize i = 0; i < G_N_ELEMENTS(edits); i++)
        if (g_rand_boolean(random))
            g_string_append_printf(work, "; %s", edits[i]);
    user_runs(rig, "git init -q --template=; mkdir -p d g/h; seq 20 | tee a b c d/e d/f >g/h/i;"
                   "git add .; git -c user.name=T -c user.email=t@example.org commit -qm first;"
                   "sed -i 1s/^/mine/ b; echo mine >notes");
    rig_open(rig, ".");
    agent_runs(rig, work->str);
    rig_close(rig);
    ChildSpec spec = { .argv = CHILD_ARGV("/proc/self/exe", "--walker", rig->folder, rig->mode,
                                          seed, kills),
                       .folder = rig->scratch->project };
    g_autoptr(ChildResult) result = child_run(&spec, NULL, NULL);
    if (result->code != 0)
        g_error("%s\n%s", work->str,
                result->err->str + result->err->len - MIN(result->err->len, 900));
    rig_open(rig, ".");
}

static void test_walk(Rig *rig)
{
    rig_play_seeds(rig, 1, play);
}

int main(int argc, char **argv)
{
    if (argc == 6 && g_str_equal(argv[1], "--walker"))
        return be_walker(argv + 2);
    g_test_init(&argc, &argv, NULL);
    rig_add("walk", test_walk);
    return g_test_run();
}
