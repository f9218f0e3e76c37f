#include "core/remote/travel.h"

#include "core/base/checkout.h"
#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/policy/choice.h"
#include "core/policy/secrets.h"
#include "core/sandbox/local.h"
#include "core/workspace/tree.h"

#define MAX_NAMED 5
#define REMEDY "`[gates] secret_files = !NAME` lets such a file go."

/* In .git. They can hold tokens and keys, or name programs and paths of this machine. */
#define PRIVATE_TO_GIT "config*|hooks|modules|worktrees|git-crypt|lfs|commondir|FETCH_HEAD"

static const char carried_settings[] =
    "^(user\\.(name|email)|extensions\\.(objectformat|refstorage)|index\\.sparse|core\\."
    "(repositoryformatversion|autocrlf|eol|filemode|symlinks|ignorecase|sparsecheckout(cone)?)|"
    "filter\\..*\\.(clean|process))$";

struct Travel {
    const SandboxSpec *spec;
    gconstpointer local;
    ViewJudge judge;
    Secrets *secrets;
    Checkout *checkout;   /* Or NULL. */
    char *git_stays;      /* Why .git does; NULL if it travels. */
    gboolean told_of_git; /* Of that. */
    GHashTable *returned;
    GPtrArray *kept; /* The secrets files that did not go. */
    guint told;      /* Of how many of those. */
};

Travel *travel_new(const SandboxSpec *spec, gconstpointer local)
{
    Travel *travel = g_new(Travel, 1);
    g_autofree char *git = g_build_filename(spec->project->root, ".git", NULL);
    g_autofree char *alternates = g_build_filename(git, "objects", "info", "alternates", NULL);

    *travel = (Travel){ .spec = spec,
                        .local = local,
                        .secrets = secrets_new(spec->project, spec->settings),
                        .checkout = checkout_open(spec->project->root),
                        .returned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .kept = g_ptr_array_new_with_free_func(g_free) };
    if (travel->checkout && (!g_str_equal(travel->checkout->common_dir, git) ||
                             g_file_test(alternates, G_FILE_TEST_EXISTS)))
        travel->git_stays = g_strdup("the repository's objects are outside the project's folder.");
    return travel;
}

void travel_free(Travel *travel)
{
    secrets_free(travel->secrets);
    g_clear_pointer(&travel->checkout, checkout_free);
    g_free(travel->git_stays);
    g_hash_table_unref(travel->returned);
    g_ptr_array_unref(travel->kept);
    g_free(travel);
}

void travel_set_judge(Travel *travel, const ViewJudge *judge)
{
    travel->judge = *judge;
}

static Fate fate_in_git(const Travel *travel, const char *path)
{
    const char *inner = path + MIN(strlen(path), strlen(".git/"));
    g_autofree char *first = g_strndup(inner, strcspn(inner, "/"));

    /* At the top of .git, a file with a secret's name is one. Further down it is a branch. */
    return travel->git_stays || choice_matches(PRIVATE_TO_GIT, first) ||
                   (*first && secrets_is_file(travel->secrets, first))
               ? FATE_APART
               : FATE_TRAVELS;
}

Fate travel_fate(Travel *travel, const char *path, gboolean is_folder)
{
    g_autofree char *absolute = path_join(travel->spec->project->root, path);

    if (local_sandbox_ops.hides(travel->local, absolute))
        return FATE_APART;
    if (path_within(path, ".git"))
        return fate_in_git(travel, path);
    /* The history of a repository inside the project is not searched for secrets. */
    if (strstr(path, "/.git/") || g_str_has_suffix(path, "/.git"))
        return FATE_APART;
    ProductKind product = travel->judge.product_kind(travel->judge.data, path, is_folder);
    if (product == PRODUCT_BUILD)
        return FATE_BUILT;
    /* Packages have files such as cacert.pem, which are public, and which they need. */
    return product == PRODUCT_NONE && !is_folder && secrets_is_file(travel->secrets, path)
               ? FATE_SECRET
               : FATE_TRAVELS;
}

gboolean travel_is_source(const Travel *travel, const char *path)
{
    return !path_within(path, ".git") &&
           travel->judge.product_kind(travel->judge.data, path, FALSE) == PRODUCT_NONE;
}

gboolean travel_is_rule(const char *path)
{
    return g_str_equal(path_name(path), ".gitignore") || g_str_equal(path, ".git/index") ||
           g_str_equal(path, ".git/info/exclude");
}

void travel_reread_rules(Travel *travel)
{
    travel->judge.forget(travel->judge.data);
}

void travel_note_returned(Travel *travel, const char *hash)
{
    g_hash_table_add(travel->returned, g_strdup(hash));
}

gboolean travel_lets_secret_go(Travel *travel, const char *path, const char *hash)
{
    if (g_hash_table_contains(travel->returned, hash))
        return TRUE;
    if (!g_ptr_array_find_with_equal_func(travel->kept, path, g_str_equal, NULL))
        g_ptr_array_add(travel->kept, g_strdup(path));
    return FALSE;
}

/* Whether git has the file's content, and yet `listed` lacks it, as after `git add` and `git
 * reset`. What is listed under another name, such as .env.example, is no secret. */
static gboolean is_left_in_objects(const Travel *travel, const char *path, const GString *listed)
{
    g_autofree char *absolute = path_join(travel->spec->project->root, path);
    g_autoptr(GError) error = NULL;
    struct stat st;

    if (stat(absolute, &st) != 0 || !S_ISREG(st.st_mode) || !st.st_size)
        return FALSE;
    g_autoptr(GString) id = checkout_ask(
        travel->checkout, CHILD_ARGV("hash-object", "--no-filters", "--", absolute), NULL);
    if (!id)
        return TRUE;
    if (strstr(listed->str, g_strchomp(id->str)))
        return FALSE;
    g_autoptr(GString) found =
        checkout_ask(travel->checkout, CHILD_ARGV("cat-file", "-e", id->str), &error);
    return found || !error_is(error, BELAY_ERROR_NOT_FOUND);
}

/* Why a history with this file in it must stay; NULL if it may go. */
static char *objection_to(const Travel *travel, const char *path)
{
    g_autofree char *absolute = path_join(travel->spec->project->root, path);

    if (local_sandbox_ops.hides(travel->local, absolute))
        return g_strdup_printf("its history holds the hidden file %s.", path);
    return secrets_is_file(travel->secrets, path)
               ? g_strdup_printf("its history holds the secrets file %s.", path)
               : NULL;
}

gboolean travel_check_history(Travel *travel)
{
    if (!travel->checkout)
        return TRUE;
    g_autoptr(GString) objects =
        checkout_ask(travel->checkout,
                     CHILD_ARGV("rev-list", "--objects", "--all", "--reflog", "--indexed-objects",
                                "--missing=allow-any", "--filter=object:type=blob"),
                     NULL);
    if (!objects) {
        travel->git_stays = g_strdup("git could not list its history, which may hold secrets.");
        return FALSE;
    }
    for (guint i = 0; !travel->git_stays && i < travel->kept->len; i++)
        if (is_left_in_objects(travel, travel->kept->pdata[i], objects))
            travel->git_stays = g_strdup_printf("its objects may hold the secrets file %s.",
                                                (char *)travel->kept->pdata[i]);
    /* Each line is an id, and for a file a space and its path. */
    for (char *rest = objects->str, *line; !travel->git_stays && (line = strsep(&rest, "\n"));) {
        const char *space = strchr(line, ' ');
        if (space && space[1])
            travel->git_stays = objection_to(travel, space + 1);
    }
    return !travel->git_stays;
}

static void append_quoted(GString *text, const char *value)
{
    g_string_append_c(text, '"');
    for (const char *at = value; *at; at++)
        g_string_append_printf(text, "%s%c", strchr("\"\\", *at) ? "\\" : "",
                               *at == '\n' ? ' ' : *at);
    g_string_append_c(text, '"');
}

/* A filter is made to fail. Without it git would commit, as they are, files that it encrypts. */
static void append_setting(GString *text, char *key, const char *value)
{
    char *first = strchr(key, '.'), *last = strrchr(key, '.');

    *first = *last = '\0';
    g_string_append_printf(text, "[%s%s", key, first == last ? "" : " ");
    if (first != last) {
        append_quoted(text, first + 1);
        g_string_append(text, "]\n\tclean = false\n\tsmudge = false\n\trequired = true\n");
        return;
    }
    g_string_append_printf(text, "]\n\t%s = ", last + 1);
    append_quoted(text, value ? value : "true");
    g_string_append_c(text, '\n');
}

char *travel_git_config(const Travel *travel)
{
    /* belay's own git sees the user's settings too, and the later of two counts in both. */
    g_autoptr(GString) listing =
        travel->checkout
            ? checkout_ask(travel->checkout,
                           CHILD_ARGV("config", "--null", "--get-regexp", carried_settings), NULL)
            : NULL;
    GString *text = g_string_new("[commit]\n\tgpgSign = false\n[tag]\n\tgpgSign = false\n"
                                 "[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n");

    for (gsize at = 0; listing && at < listing->len;) {
        char *value = listing->str + at;
        at += strlen(value) + 1;
        char *key = strsep(&value, "\n");
        append_setting(text, key, value);
    }
    return g_string_free(text, FALSE);
}

char *travel_take_news(Travel *travel)
{
    g_autoptr(GString) news = g_string_new(NULL);
    guint count = travel->kept->len - travel->told;

    for (guint i = 0; i < MIN(count, MAX_NAMED); i++)
        g_string_append_printf(news, "%s%s", i ? ", " : "Secrets files stay on this machine: ",
                               (char *)travel->kept->pdata[travel->told + i]);
    if (count > MAX_NAMED)
        g_string_append_printf(news, " and %u more", count - MAX_NAMED);
    g_string_append(news, count ? ". Commands and checks run without them. " : "");
    if (travel->git_stays && !travel->told_of_git)
        g_string_append_printf(news, "Commands have no git there, since %s ", travel->git_stays);
    if (strstr(news->str, "ecrets file"))
        g_string_append(news, REMEDY);
    travel->told = travel->kept->len;
    travel->told_of_git = travel->git_stays != NULL;
    return news->len ? g_utf8_make_valid(g_strchomp(news->str), -1) : NULL;
}

void travel_explain(const Travel *travel, const char *output, GString *notes)
{
    for (guint i = 0, named = 0; i < travel->kept->len && named < MAX_NAMED; i++) {
        const char *path = travel->kept->pdata[i];

        if (!strstr(output, path_name(path)))
            continue;
        named++;
        g_string_append_printf(notes, "[%s is a secrets file, and is not sent to that machine.]\n",
                               path);
    }
    if (travel->git_stays && strcasestr(output, "not a git repository"))
        g_string_append_printf(notes, "[.git is not sent to that machine, since %s]\n",
                               travel->git_stays);
}
