/* Starting child processes: what they get, what comes back, and how they end. */
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"

#define SHELL(script) CHILD_ARGV("sh", "-c", script)

static ChildResult *run(const char *script, ChildRun limits)
{
    g_autoptr(GError) error = NULL;
    ChildResult *result = child_run(&(ChildSpec){ .argv = SHELL(script) }, &limits, &error);

    g_assert_no_error(error);
    return result;
}

/* All that is written to a pipe, which ends only once every writer has ended. */
static char *read_to_end(int fd)
{
    GString *text = g_string_new(NULL);

    for (char byte; read(fd, &byte, 1) == 1;)
        g_string_append_c(text, byte);
    close(fd);
    return g_string_free(text, FALSE);
}

static void test_input_and_output(void)
{
    const gsize length = 1 << 20;
    g_autofree char *zeros = g_malloc0(length);
    g_autoptr(GError) error = NULL;
    g_autoptr(ChildResult) result =
        run("cat; echo sorry >&2; exit 3", (ChildRun){ .input = zeros, .input_length = length });

    g_assert_cmpmem(result->out->str, result->out->len, zeros, length);
    g_assert_false(child_check(result, &error));
    g_assert_cmpstr(error->message, ==, "sh failed with exit code 3: sorry");
}

static void test_missing_program(void)
{
    g_autoptr(GError) error = NULL;
    ChildSpec spec = { .argv = CHILD_ARGV("sh"), .environment = CHILD_ARGV("PATH=/nowhere") };

    g_assert_null(child_run(&spec, NULL, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_NOT_FOUND);
    g_assert_false(child_detach(&spec, NULL));
}

static void test_limits(void)
{
    g_autoptr(ChildResult) deaf =
        run("trap '' TERM; exec sleep 600 >&- 2>&-", (ChildRun){ .timeout_ms = 100 });
    g_autoptr(ChildResult) flood = run("exec yes", (ChildRun){ .max_output_bytes = 1000 });
    g_autoptr(ChildResult) killed = run("kill -9 $$", (ChildRun){ 0 });

    g_assert_cmpint(deaf->end, ==, CHILD_TIMED_OUT);
    g_assert_cmpint(flood->end, ==, CHILD_TOO_MUCH_OUTPUT);
    g_assert_false(child_check(flood, NULL));
    g_assert_cmpint(killed->end, ==, CHILD_SIGNALLED);
    g_assert_cmpint(killed->code, ==, 137);
}

/* The child raises the cancel itself, by writing eight bytes to its eventfd. */
static void test_cancel_ends_the_group(void)
{
    g_autoptr(Cancel) cancel = cancel_new();
    g_autoptr(GError) error = NULL;
    int ends[2];

    g_assert_cmpint(pipe(ends), ==, 0);
    ChildSpec spec = { .argv = SHELL("sleep 600 & printf 12345678 >&5; wait"),
                       .out = CHILD_FD(ends[1]),
                       .extra_fds = &(int){ cancel_fd(cancel) },
                       .extra_fd_numbers = &(int){ 5 },
                       .extra_fd_count = 1,
                       .group = CHILD_NEW_GROUP };
    g_assert_null(child_run(&spec, &(ChildRun){ .cancel = cancel }, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_CANCELLED);
    close(ends[1]);
    g_free(read_to_end(ends[0]));
}

static void test_leftover_process_does_not_hold_it(void)
{
    int ends[2];

    g_assert_cmpint(pipe(ends), ==, 0);
    g_autoptr(ChildResult) result = child_run(
        &(ChildSpec){ .argv = SHELL("exec 3<&0; cat <&3 & echo done"), .in = CHILD_FD(ends[0]) },
        NULL, NULL);
    g_assert_cmpstr(result->out->str, ==, "done\n");
    close(ends[0]);
    close(ends[1]);
}

static gpointer start_tied(gpointer child)
{
    ChildSpec spec = { .argv = CHILD_ARGV("sleep", "600"), .dies_with_parent = TRUE };

    g_assert_true(child_start(&spec, child, NULL));
    return NULL;
}

static void test_dies_with_parent(void)
{
    Child child;

    g_thread_join(g_thread_new("parent", start_tied, &child));
    g_assert_cmpint(child_wait(child.pid), ==, 137);
}

static void test_detach(void)
{
    int ends[2];

    g_assert_cmpint(pipe(ends), ==, 0);
    ChildSpec spec = { .argv = SHELL("read -r pid _ _ parent _ session _ </proc/$$/stat; "
                                     "echo $((pid == session)) $parent"),
                       .out = CHILD_FD(ends[1]) };
    g_assert_true(child_detach(&spec, NULL));
    close(ends[1]);
    g_autofree char *said = read_to_end(ends[0]);
    g_assert_true(g_str_has_prefix(said, "1 "));
    g_assert_cmpint(g_ascii_strtoll(said + 2, NULL, 10), !=, getpid());
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/child/input-and-output", test_input_and_output);
    g_test_add_func("/child/missing-program", test_missing_program);
    g_test_add_func("/child/limits", test_limits);
    g_test_add_func("/child/cancel-ends-the-group", test_cancel_ends_the_group);
    g_test_add_func("/child/leftover-process", test_leftover_process_does_not_hold_it);
    g_test_add_func("/child/dies-with-parent", test_dies_with_parent);
    g_test_add_func("/child/detach", test_detach);
    return g_test_run();
}
