#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/session/launch.h"
#include "tui/cli/options.h"
#include "tui/cli/registry.h"
#include "tui/cli/serve.h"
#include "tui/cli/startup.h"

static void print_commands(void)
{
    puts("belay: a terminal workstation for supervising a coding agent.\n\nCommands:");
    for (const Subcommand *const *command = subcommands + 1; *command; command++) {
        g_autofree char *form = g_strjoin(" ", (*command)->name, (*command)->usage, NULL);
        printf("  %-20s  %s\n", form, (*command)->summary);
    }
    puts("\n`belay COMMAND --help` lists a command's options. With no command:\n");
}

static const Subcommand *find_command(const char *name, char **argv)
{
    for (const Subcommand *const *command = subcommands + 1; *command; command++)
        if (g_str_equal((*command)->name, name))
            return options_fit(*command, argv) ? *command : NULL;
    return NULL;
}

/* A closed stdout would otherwise become the journal, or whatever is opened next. */
static void fill_standard_descriptors(void)
{
    int fd;

    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
}

/* Unlike SIG_IGN, a handler is not handed down to the programs that belay starts. */
static void on_broken_pipe(int number G_GNUC_UNUSED)
{
}

int main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";
    const Subcommand *command = find_command(g_str_equal(first, "-p") ? "run" : first, argv + 1);
    g_autofree char *name = g_strjoin(" ", "belay", command ? command->name : NULL, NULL);

    fill_standard_descriptors();
    setlocale(LC_CTYPE, "");
    signal(SIGPIPE, on_broken_pipe);
    g_set_prgname(name);
    if (g_str_equal(first, LAUNCH_OPTION))
        return serve_main();
    if (g_str_equal(first, "--version")) {
        puts(PACKAGE_STRING);
        return EXIT_OK;
    }
    if (g_str_equal(first, "--help") || g_str_equal(first, "-h"))
        print_commands();
    return command ? cli_main(command, argv + 1) : cli_main(subcommands[0], argv);
}
