#include "core/policy/wrapper.h"

#include "core/policy/choice.h"

#define DOCKER_VALUES                                                                              \
    "-[eufwpHvlhm]|--env|--env-file|--user|--workdir|--file|--project-name|--project-directory|"   \
    "--profile|--context|--index|--volume|--volumes-from|--mount|--name|--network|--net|--"        \
    "publish|"                                                                                     \
    "--label|--platform|--add-host|--link|--hostname|--memory|--cpus|--pull|--cap-add|--"          \
    "entrypoint"
#define SECRET_VALUES                                                                              \
    "-[cefpv]|--config|--project|--env|--env-file|--environment|--environments|--file|--path|--"   \
    "service"

typedef struct {
    const char *names[3];    /* The program and its subcommands. */
    const char *values;      /* Options that take the next word. */
    const char *inert;       /* Options with which it runs nothing. */
    const char *script;      /* Options whose value is a script. */
    const char *folder;      /* Options whose value is the folder to run in. */
    const char *remote_with; /* Options with which it counts as remote. */
    const char *starts_at;   /* The word after which the command stands, whatever is before it. */
    guint operands;          /* Words between the options and the command. */
    Runs runs;               /* RUNS_PROGRAM if left out. */
    gboolean reads_input;    /* Given no command, it runs stdin. */
    gboolean remote;
} Wrapper;

static const Wrapper wrappers[] = {
    { .names = { "nohup|setsid|builtin|coproc|busybox|unbuffer|chronic|caffeinate|cross-env" } },
    { .names = { "corepack|spring|sail|winpty|rlwrap|torsocks|proxychains*|fakeroot" } },
    { .names = { "command" }, .inert = "-v|-V" },
    { .names = { "exec" }, .values = "-a" },
    { .names = { "time" }, .values = "-f|-o|--format|--output" },
    { .names = { "nice|ionice|stdbuf" }, .values = "-n|-c|-i|-o|-e|--adjustment" },
    { .names = { "timeout" }, .values = "-s|-k|--signal|--kill-after", .operands = 1 },
    { .names = { "taskset|chrt" }, .operands = 1 },
    { .names = { "flock" }, .values = "-w|-E|--timeout", .script = "-c|--command", .operands = 1 },
    { .names = { "dotenv|dotenvx|doppler|infisical|op|railway|foreman|honcho|nf|berglas", "run" },
      .values = SECRET_VALUES,
      .script = "--command" },
    { .names = { "dotenv|env-cmd" }, .values = SECRET_VALUES },
    { .names = { "strace|ltrace|xvfb-run" }, .values = "-o|-e|-s|-n" },
    { .names = { "aws-vault|direnv|chamber|sops", "exec|exec-env" }, .operands = 1 },
    { .names = { "gosu|su-exec|envchain|envdir" }, .operands = 1 },
    { .names = { "runuser" }, .values = "-u|-g", .script = "-c|--command" },
    { .names = { "mise", "exec|x" }, .script = "-c|--command", .starts_at = "--" },
    { .names = { "asdf|rbenv|pyenv|nodenv|fnm|composer|stack|cabal|opam", "exec" } },
    { .names = { "nix", "develop|shell" }, .starts_at = "-c|--command" },
    { .names = { "nix-shell" }, .script = "--run|--command", .operands = 8 },
    { .names = { "env" },
      .values = "-u|--unset",
      .script = "-S|--split-string",
      .folder = "-C|--chdir" },
    { .names = { "sudo|doas" },
      .values = "-u|-g|-h|-p|-C|-r|-t|-T|-U|--user|--group|--host|--prompt|-[A-Za-z]u",
      .inert = "-l|--list|-e",
      .folder = "-D|--chdir" },
    { .names = { "su" }, .values = "-s|-g", .script = "-c|--command", .operands = 1 },
    { .names = { "npx|bunx|pnpx|uvx" }, .values = "-p|--package|--from|--with", .script = "-c" },
    { .names = { "npm|pnpm|yarn|bun", "exec|dlx|x" },
      .values = "-p|--package|-w|--workspace|--filter|-F",
      .folder = "-C|--dir|--prefix|--cwd",
      .script = "-c" },
    { .names = { "uv|poetry|pipenv|pipx|pdm|hatch|conda|mamba|micromamba|rye|pixi|devbox|volta|"
                 "coverage",
                 "run" },
      .values = "-n|--name|-p|--python|--with|--spec|--extra|--group|--project|--env-file|--"
                "package|-e|--environment|--node",
      .folder = "--directory" },
    { .names = { "bundle", "exec" } },
    { .names = { "python|python[23]*" }, .values = "-W|-X", .inert = "-c|-" },
    { .names = { "uv|go|dotnet", "tool", "run" }, .values = "--from|--with" },
    { .names = { "go", "run|tool" }, .values = "-tags|-ldflags|-mod|-C" },
    { .names = { "deno", "run" }, .values = "-c|--config" },
    { .names = { "node|tsx|ts-node|vite-node|babel-node" },
      .values = "-r|--require|--import|--loader|--env-file|-P|--project|--tsconfig",
      .inert = "-[epc]|--eval|--print|--check|--test|-" },
    { .names = { "ruby|perl" }, .values = "-I|-r", .inert = "-[eEc]|-[a-z]*e|-" },
    { .names = { "php" }, .values = "-d|-c", .inert = "-[rSl]" },
    { .names = { "xargs" },
      .values = "-I|-n|-P|-L|-d|-s|-E|-a|--max-args|--max-procs|--delimiter",
      .runs = RUNS_FED },
    { .names = { "parallel" }, .values = "-j|--jobs|-n|-I", .runs = RUNS_FED },
    { .names = { "sh|bash|dash|zsh|ksh|ash" },
      .values = "[-+]o|[-+]O|-[a-z]*o|--rcfile|--init-file",
      .inert = "-n|--version",
      .script = "-c|-[a-z]*c|-c[a-z]*|-[a-z]c[a-z]",
      .reads_input = TRUE },
    { .names = { "source|." } },
    { .names = { "eval" }, .runs = RUNS_WORDS },
    { .names = { "watch" }, .values = "-n|--interval", .runs = RUNS_WORDS },
    { .names = { "trap" }, .runs = RUNS_WORD },
    { .names = { "ssh" },
      .values = "-[BbcDEeFIiJLlmOopQRSWw]",
      .operands = 1,
      .runs = RUNS_WORDS,
      .reads_input = TRUE,
      .remote = TRUE },
    { .names = { "docker|podman|nerdctl|docker-compose|podman-compose", "exec" },
      .values = DOCKER_VALUES,
      .operands = 1,
      .remote = TRUE },
    { .names = { "docker|podman", "compose|container", "exec" },
      .values = DOCKER_VALUES,
      .operands = 1,
      .remote = TRUE },
    { .names = { "docker|podman", "compose", "run" },
      .values = DOCKER_VALUES,
      .operands = 1,
      .remote = TRUE },
    { .names = { "docker-compose|podman-compose", "run" },
      .values = DOCKER_VALUES,
      .operands = 1,
      .remote = TRUE },
    /* A new container holds nothing of the user's, unless something is mounted in it. */
    { .names = { "docker|podman|nerdctl", "run" },
      .values = DOCKER_VALUES,
      .remote_with = "-v|--volume*|--mount*",
      .operands = 1 },
    { .names = { "heroku", "run|run:detached" },
      .values = "-a|--app|-r|--remote|-s|--size",
      .runs = RUNS_WORDS,
      .remote = TRUE },
    { .names = { "fly|flyctl", "ssh", "console" },
      .values = "-a|--app",
      .script = "-C|--command",
      .reads_input = TRUE,
      .remote = TRUE },
    { .names = { "vagrant|lando", "ssh" },
      .script = "-c|--command",
      .operands = 1,
      .remote = TRUE },
    { .names = { "ddev", "exec" }, .values = "-s|-d", .runs = RUNS_WORDS, .remote = TRUE },
    { .names = { "kubectl|oc", "exec|rsh" },
      .values = "-n|--namespace|-c|--container|--context|--kubeconfig",
      .operands = 1,
      .remote = TRUE },
};

gboolean is_assignment(const char *word)
{
    gsize length = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");

    return length > 0 && word[length] == '=';
}

/* Moves `wrapped->index` past options, noting what they say. FALSE once they settle what runs. */
static gboolean read_options(const Wrapper *wrapper, const GPtrArray *words, Wrapped *wrapped)
{
    for (; wrapped->index < words->len; wrapped->index++) {
        const char *word = words_text(words, wrapped->index);
        const char *next = words_text(words, wrapped->index + 1);

        if (*word != '-' && *word != '+' && !(is_assignment(word) && wrapped->runs == RUNS_PROGRAM))
            break;
        if (choice_matches(wrapper->inert, word)) {
            wrapped->runs = RUNS_NOTHING;
            return FALSE;
        }
        if (choice_matches(wrapper->script, word)) {
            wrapped->runs = RUNS_WORD;
            do
                wrapped->index++;
            while (*words_text(words, wrapped->index) == '-');
            return FALSE;
        }
        wrapped->remote |= choice_matches(wrapper->remote_with, word);
        if (wrapped->runs == RUNS_FED && g_str_has_prefix(word, "-I"))
            wrapped->placeholder = word[2] ? word + 2 : next;
        if (choice_matches(wrapper->folder, word) && *next)
            wrapped->folder = words->pdata[++wrapped->index];
        else if (choice_matches(wrapper->values, word))
            wrapped->index++;
    }
    return TRUE;
}

static gboolean read_wrapper(const Wrapper *wrapper, const GPtrArray *words, Wrapped *wrapped)
{
    for (gsize i = 1; i < G_N_ELEMENTS(wrapper->names) && wrapper->names[i]; i++) {
        if (!read_options(wrapper, words, wrapped) ||
            !choice_matches(wrapper->names[i], words_text(words, wrapped->index)))
            return FALSE;
        wrapped->index++;
    }
    for (guint i = wrapped->index; wrapper->starts_at && i < words->len; i++) {
        if (choice_matches(wrapper->starts_at, words_text(words, i))) {
            wrapped->index = i + 1;
            break;
        }
    }
    for (guint skipped = 0; read_options(wrapper, words, wrapped) && skipped < wrapper->operands;
         skipped++)
        wrapped->index++;
    if (wrapped->index >= words->len && wrapped->runs != RUNS_NOTHING)
        wrapped->runs = wrapper->reads_input ? RUNS_INPUT : RUNS_NOTHING;
    return TRUE;
}

Wrapped wrapper_read(const SimpleCommand *simple, guint index)
{
    const char *name = simple_name(simple, index);

    for (gsize i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        Wrapped wrapped = {
            .runs = wrappers[i].runs ? wrappers[i].runs : RUNS_PROGRAM,
            .index = index + 1,
            .remote = wrappers[i].remote,
        };
        if (choice_matches(wrappers[i].names[0], name) &&
            read_wrapper(&wrappers[i], simple->words, &wrapped))
            return wrapped;
    }
    return (Wrapped){ .runs = RUNS_NOTHING };
}
