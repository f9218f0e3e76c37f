#include "core/session/own-program.h"

/* By its path, so that process lists show its name. One that was replaced has no path. */
char *own_program(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    gboolean is_there = program && g_file_test(program, G_FILE_TEST_IS_EXECUTABLE);

    return g_strdup(is_there ? program : "/proc/self/exe");
}
