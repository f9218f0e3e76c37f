#include "core/base/checkout.h"

#include <stdlib.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/text.h"

enum {
    ASK_TIMEOUT_MS = 30000,
    MAX_SYMBOLIC_REFS = 5, /* As in git. */
};

/* Empty when it cannot be read. */
static char *read_text(const char *folder, const char *name)
{
    g_autofree char *file = g_build_filename(folder, name, NULL);
    char *text = NULL;

    return g_file_get_contents(file, &text, NULL, NULL) ? g_strchomp(text) : g_strdup("");
}

static const char *after(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

static char *real_folder(const char *path, const char *relative_to)
{
    g_autofree char *whole = g_canonicalize_filename(path, relative_to);
    char real[PATH_MAX];

    return realpath(whole, real) && g_file_test(real, G_FILE_TEST_IS_DIR) ? g_strdup(real) : NULL;
}

Checkout *checkout_open(const char *root)
{
    g_autofree char *link = read_text(root, ".git");
    const char *linked = after(link, "gitdir: ");
    g_autoptr(Checkout) checkout = g_new0(Checkout, 1);

    checkout->root = g_strdup(root);
    checkout->git_dir = real_folder(linked ? linked : ".git", root);
    if (!checkout->git_dir)
        return NULL;
    g_autofree char *common = read_text(checkout->git_dir, "commondir");
    checkout->common_dir = real_folder(common, checkout->git_dir);
    /* The common folder is shown to commands, so a .git file must not name just any folder. */
    g_autofree char *objects =
        checkout->common_dir ? real_folder("objects", checkout->common_dir) : NULL;
    return objects ? g_steal_pointer(&checkout) : NULL;
}

void checkout_free(Checkout *checkout)
{
    if (!checkout)
        return;
    g_free(checkout->root);
    g_free(checkout->git_dir);
    g_free(checkout->common_dir);
    g_free(checkout);
}

/* Asking git */

char **checkout_environment(void)
{
    static const char *const foreign[] = {
        "GIT_DIR",       "GIT_WORK_TREE",      "GIT_INDEX_FILE",       "GIT_COMMON_DIR",
        "GIT_NAMESPACE", "GIT_GLOB_PATHSPECS", "GIT_OBJECT_DIRECTORY", "GIT_ICASE_PATHSPECS",
    };
    char **environment = g_get_environ();

    for (gsize i = 0; i < G_N_ELEMENTS(foreign); i++)
        environment = g_environ_unsetenv(environment, foreign[i]);
    return environment;
}

static GString *run_git(const Checkout *checkout, const CheckoutRun *run, gboolean is_question,
                        const char *const *args, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) environment =
        g_environ_setenv(checkout_environment(), "GIT_NO_LAZY_FETCH", "1", TRUE);
    g_autoptr(GError) failure = NULL;

    g_strv_builder_add_many(builder, "git", "--no-optional-locks", "--literal-pathspecs", "-c",
                            "core.fsmonitor=", "-c", "protocol.allow=never", "-c",
                            "core.hooksPath=/dev/null", NULL);
    for (const char *const *variable = run->variables; variable && *variable; variable++) {
        g_auto(GStrv) pair = g_strsplit(*variable, "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], TRUE);
    }
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    ChildSpec spec = { .argv = (const char *const *)argv,
                       .folder = checkout->root,
                       .environment = (const char *const *)environment };
    ChildRun limits = { .input = run->input ? run->input->str : NULL,
                        .input_length = run->input ? run->input->len : 0,
                        .timeout_ms = is_question ? ASK_TIMEOUT_MS : 0,
                        .cancel = run->cancel };
    g_autoptr(ChildResult) result = child_run(&spec, &limits, &failure);
    if (result && child_check(result, &failure))
        return g_string_new_len(result->out->str, (gssize)result->out->len);
    error_set(error,
              is_question && result && result->code == 1 ? BELAY_ERROR_NOT_FOUND
                                                         : BELAY_ERROR_FAILED,
              "%s", failure->message);
    return NULL;
}

GString *checkout_ask(const Checkout *checkout, const char *const *args, GError **error)
{
    return run_git(checkout, &(CheckoutRun){ 0 }, TRUE, args, error);
}

GString *checkout_run(const Checkout *checkout, const CheckoutRun *run, const char *const *args,
                      GError **error)
{
    return run_git(checkout, run, FALSE, args, error);
}

/* HEAD */

void checkout_head_clear(CheckoutHead *head)
{
    g_clear_pointer(&head->ref, g_free);
    g_clear_pointer(&head->commit, g_free);
}

static char *packed_commit(const Checkout *checkout, const char *ref)
{
    g_autofree char *packed = read_text(checkout->common_dir, "packed-refs");
    g_autofree char *lines = g_strconcat("\n", packed, "\n", NULL);
    g_autofree char *ending = g_strconcat(" ", ref, "\n", NULL);
    char *end = strstr(lines, ending);

    if (!end)
        return NULL;
    *end = '\0';
    return g_strdup(strrchr(lines, '\n') + 1);
}

/* `start` is what the file of a reference holds. */
static CheckoutHead resolve_in_files(const Checkout *checkout, const char *start)
{
    g_autofree char *text = g_strdup(start);
    CheckoutHead head = { 0 };

    for (int i = 0; i < MAX_SYMBOLIC_REFS && after(text, "ref: "); i++) {
        text_assign(&head.ref, after(text, "ref: "));
        g_free(text);
        text = read_text(checkout->common_dir, head.ref);
    }
    if (g_strcmp0(text, "") != 0)
        head.commit = g_steal_pointer(&text);
    else if (head.ref)
        head.commit = packed_commit(checkout, head.ref);
    return head;
}

/* NULL for "no". Clears `answered` if git failed. */
static char *ask_line(const Checkout *checkout, const char *const *args, gboolean *answered)
{
    g_autoptr(GError) error = NULL;
    GString *line = checkout_ask(checkout, args, &error);

    *answered &= line || error_is(error, BELAY_ERROR_NOT_FOUND);
    return line ? g_strchomp(g_string_free(line, FALSE)) : NULL;
}

/* git writes a new list of tables whenever a reference changes, so its last answer holds for as
 * long as `tables` is the same. */
static CheckoutHead head_in_tables(const Checkout *checkout, const char *tables)
{
    static GMutex lock;
    static char *known_tables;
    static CheckoutHead known;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    gboolean answered = TRUE;

    if (g_strcmp0(tables, known_tables) != 0) {
        checkout_head_clear(&known);
        known.ref = ask_line(checkout, CHILD_ARGV("symbolic-ref", "-q", "HEAD"), &answered);
        known.commit =
            ask_line(checkout, CHILD_ARGV("rev-parse", "-q", "--verify", "HEAD"), &answered);
        g_free(known_tables);
        known_tables = answered ? g_strdup(tables) : NULL;
    }
    return (CheckoutHead){ g_strdup(known.ref), g_strdup(known.commit) };
}

CheckoutHead checkout_head(const Checkout *checkout)
{
    if (!checkout)
        return (CheckoutHead){ 0 };
    g_autofree char *common = read_text(checkout->common_dir, "reftable/tables.list");
    if (!*common) {
        g_autofree char *text = read_text(checkout->git_dir, "HEAD");
        return resolve_in_files(checkout, text);
    }
    g_autofree char *own = read_text(checkout->git_dir, "reftable/tables.list");
    g_autofree char *tables = g_strjoin("\n", checkout->git_dir, own, common, NULL);
    return head_in_tables(checkout, tables);
}

CheckoutHead checkout_head_or(const Checkout *checkout, const CheckoutHead *stand_in)
{
    if (stand_in && stand_in->commit)
        return (CheckoutHead){ g_strdup(stand_in->ref), g_strdup(stand_in->commit) };
    return checkout_head(checkout);
}

char *checkout_commit_of(const Checkout *checkout, const char *ref)
{
    if (!checkout)
        return NULL;
    g_autofree char *tables = read_text(checkout->common_dir, "reftable/tables.list");
    g_autofree char *text = g_strconcat("ref: ", ref, NULL);
    gboolean answered = TRUE;
    if (*tables)
        return ask_line(checkout, CHILD_ARGV("rev-parse", "-q", "--verify", ref), &answered);
    g_auto(CheckoutHead) head = resolve_in_files(checkout, text);
    return g_steal_pointer(&head.commit);
}
