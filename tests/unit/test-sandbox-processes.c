/* How commands end, their limits, and the user's shell, in real sandboxes. docs/safety.md cites
 * these tests by name. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "tests/unit/sandbox-rig.h"

static void test_result(Fixture *f)
{
    g_autoptr(GBytes) input = g_bytes_new_static("given", 5);
    g_autofree char *endless = g_strnfill(200000, ':');
    g_autoptr(GError) error = NULL;

    fails(f, "cat; echo out; printf 'a\\0\\377' >&2; exit 73");
    g_assert_cmpstr(f->text, ==, "out\n[stderr]\na\uFFFD\uFFFD\n[exit code 73]");
    fails(f, "kill -SEGV $$");
    said(f, "exit code 139");
    run_command(f,
                (Command){ .text = "cat; echo \" $MORE\"; ls /proc/self/fd | xargs",
                           .input = input,
                           .environment = (char *[]){ "MORE=a=b", NULL } },
                NULL);
    g_assert_cmpstr(f->text, ==, "given a=b\n0 1 2 3\n[exit code 0]");
    g_assert_null(sandbox_run(sandbox(f), &(Command){ .text = endless }, NULL, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_ARGUMENT);
}

static void cancel_on_output(gpointer cancel, const char *bytes, gsize length, gboolean is_stderr)
{
    (void)bytes, (void)length, (void)is_stderr;
    cancel_raise(cancel);
}

/* Leaves a process behind, in a session of its own, that holds the lock on the file `held`. */
#define STRAY "exec 9> held; flock 9; (trap '' TERM; setsid sleep 300 &); "

static void test_children_end(Fixture *f)
{
    g_autoptr(Cancel) cancel = cancel_new();

    passes(f, STRAY "true");
    passes(f, "flock -n held true");
    run_command(f, (Command){ .text = STRAY "sleep 300", .timeout_ms = 100 }, NULL);
    said(f, "timed out");
    passes(f, "flock -n held true");
    run_command(
        f,
        (Command){ STRAY "echo early; sleep 300", .on_output = cancel_on_output, .data = cancel },
        cancel);
    said(f, "early\n[interrupted");
    passes(f, "flock -n held true");
    run_command(f, (Command){ .text = "touch late" }, cancel);
    fails(f, "test -e late");
}

static void die(gpointer data, const char *bytes, gsize length, gboolean is_stderr)
{
    (void)data, (void)bytes, (void)length, (void)is_stderr;
    raise(SIGKILL);
}

static void test_nothing_survives_a_kill(Fixture *f)
{
    for (Access access = ACCESS_VIEW; access <= ACCESS_HOST; access++) {
        int status;
        pid_t belay = fork();
        if (belay == 0) {
            run_command(f, (Command){ STRAY "echo up; sleep 300", access, .on_output = die }, NULL);
            _exit(0);
        }
        g_assert_cmpint(waitpid(belay, &status, 0), ==, belay);
        g_assert_true(WIFSIGNALED(status));
        sandbox(f);
        scratch_run(f->scratch, access == ACCESS_HOST ? "test -e held && flock -n held true"
                                                      : "cd ../up*; test -e held && "
                                                        "flock -n held true");
        g_assert_true(run_with(f, access, "flock -n held true && rm held"));
        g_clear_pointer(&f->sandbox, sandbox_free);
    }
}

static gpointer run_and_leave(gpointer data)
{
    passes((Fixture *)data, "true");
    g_assert_cmpint(
        jobs_start(sandbox_jobs(sandbox(data)), &(Command){ .text = "exec sleep 300" }, NULL), ==,
        1);
    return NULL;
}

static void test_outlives_its_thread(Fixture *f)
{
    g_thread_join(g_thread_new("worker", run_and_leave, f));
    passes(f, "true");
    g_assert_true(sandbox_is_held(f->sandbox));
}

/* Each of these would end by itself, and harm nothing, if its limit did not work. */
static void test_limits(Fixture *f)
{
    set(f, "max_output_mib", "8");
    set(f, "max_processes", "12");
    set(f, "max_memory_mib", "32");
    fails(f, "echo first; yes | head -c 64M; sleep 20");
    said(f, "first\ny\n");
    said(f, "bytes dropped here");
    said(f, "printed more than 8 MiB");
    g_assert_cmpuint(strlen(f->text), <, 5 << 20);
    fails(f,
          "for i in {1..5}; do (setsid sleep 20 &) & done; "
          "split() { (($1)) && { split $(($1 - 1)) & split $(($1 - 1)); }; sleep 20; }; split 4");
    said(f, "more than 12 processes");
    fails(f, "python3 -c 'import time; x = b\"x\" * (64 << 20); time.sleep(20)'");
    said(f, "more than 32 MiB of memory");
    passes(f, "truncate -s 4G sparse");
}

static void test_disk_limits(Fixture *f)
{
    const char *fill = "for i in {1..32}; do fallocate -l 8M $RANDOM.$i; sleep 0.1; done; sleep 20";

    set(f, "max_disk_mib", "8");
    fails(f, "%s", fill);
    said(f, "more than 8 MiB of disk");
    g_clear_pointer(&f->sandbox, sandbox_free);
    set(f, "max_disk_mib", "0");
    set(f, "min_free_disk_mib", "1000m");
    fails(f, "%s", fill);
    said(f, "min_free_disk_mib");
}

typedef struct {
    int master;
    gboolean hangs_up;
    GString *seen;
} Person;

/* Types at the shell, and reads until it has answered. */
static gpointer type_at_shell(gpointer data)
{
    Person *person = data;
    const char *keys = person->hangs_up
                           ? "trap '' HUP; flock held sh -c 'echo $TERM-$((6*7)); sleep 300'\n"
                           : "touch held; echo $TERM-$((6*7)); exit\n";
    char bytes[256];

    for (gboolean typed = FALSE; !strstr(person->seen->str, "-42");) {
        gssize length = read(person->master, bytes, sizeof bytes);
        g_assert_cmpint(length, >, 0);
        g_string_append_len(person->seen, bytes, length);
        if (!typed && (typed = strstr(person->seen->str, "(view)") != NULL))
            g_assert_cmpint(write(person->master, keys, strlen(keys)), ==, strlen(keys));
    }
    if (person->hangs_up)
        close(person->master);
    return NULL;
}

static void test_shell(Fixture *f)
{
    for (gboolean hangs_up = FALSE; hangs_up <= TRUE; hangs_up++) {
        g_autoptr(GString) seen = g_string_new(NULL);
        Person person = { posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), hangs_up, seen };
        g_assert_no_errno(unlockpt(person.master));
        int terminal = open(ptsname(person.master), O_RDWR | O_NOCTTY | O_CLOEXEC);
        GThread *thread = g_thread_new("person", type_at_shell, &person);

        g_assert_true(sandbox_shell(sandbox(f), terminal, "vt220", NULL, NULL));
        g_thread_join(thread);
        g_assert_nonnull(strstr(seen->str, "vt220-42"));
        passes(f, "test -e held && flock -n held true");
        close(terminal);
        if (!hangs_up)
            close(person.master);
    }
}

static const Case cases[] = {
    { "result", test_result, OVERLAY | LANDLOCK | UNCONFINED },
    { "children-end", test_children_end, OVERLAY | LANDLOCK },
    { "nothing-survives-a-kill", test_nothing_survives_a_kill, ALL },
    { "outlives-its-thread", test_outlives_its_thread, OVERLAY },
    { "limits", test_limits, OVERLAY | LANDLOCK },
    { "disk-limits", test_disk_limits, OVERLAY },
    { "shell", test_shell, OVERLAY | LANDLOCK },
};

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    return run_cases(cases, G_N_ELEMENTS(cases));
}
