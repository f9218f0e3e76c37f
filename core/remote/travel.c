#include "core/remote/travel.h"

#include "core/base/checkout.h"
#include "core/base/child.h"
#include "core/base/string-list.h"
#include "core/base/text.h"
#include "core/policy/choice.h"
#include "core/policy/secrets.h"
#include "core/sandbox/local.h"
#include "core/workspace/tree.h"

#define MAX_NAMED 5
#define REMEDY "`[gates] secret_files = !NAME` lets such a file go."

/* What travels of .git. The rest can hold keys, programs of this machine, or the content of files
 * that are in no commit, as lost-found, rr-cache and COMMIT_EDITMSG do. */
#define STATE_OF_GIT                                                                               \
    "HEAD|ORIG_HEAD|MERGE_*|SQUASH_MSG|CHERRY_PICK_HEAD|REVERT_HEAD|REBASE_HEAD|BISECT_*|index|"   \
    "sharedindex.*|packed-refs|refs|reftable|logs|shallow|info|objects|rebase-merge|"              \
    "rebase-apply|sequencer"
#define OBJECT_FOLDERS "[0-9a-f][0-9a-f]|pack"
#define OBJECT_FILES "[0-9a-f][0-9a-f]/[0-9a-f]*|pack/*.pack|pack/*.idx"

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

    *travel = (Travel){ .spec = spec,
                        .local = local,
                        .secrets = secrets_new(spec->project, spec->settings),
                        .checkout = checkout_open(spec->project->root),
                        .returned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .kept = g_ptr_array_new_with_free_func(g_free) };
    if (travel->checkout && !g_str_equal(travel->checkout->common_dir, git))
        travel_keep_git(travel, "the repository is outside the project's folder.");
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

static gboolean is_hidden(const Travel *travel, const char *path)
{
    g_autofree char *absolute = path_join(travel->spec->project->root, path);

    return local_sandbox_ops.hides(travel->local, absolute);
}

gboolean travel_is_object(const char *path)
{
    return g_str_has_prefix(path, ".git/objects/");
}

static Fate fate_in_git(const Travel *travel, const char *path, gboolean is_folder)
{
    const char *inner = path + MIN(strlen(path), strlen(".git/"));
    g_autofree char *first = g_strndup(inner, strcspn(inner, "/"));

    if (travel->git_stays || (*first && !choice_matches(STATE_OF_GIT, first)))
        return FATE_APART;
    if (!travel_is_object(path))
        return FATE_TRAVELS;
    return choice_matches(is_folder ? OBJECT_FOLDERS : OBJECT_FILES, inner + strlen("objects/"))
               ? FATE_OBJECT
               : FATE_APART;
}

Fate travel_fate(Travel *travel, const char *path, gboolean is_folder)
{
    if (is_hidden(travel, path))
        return FATE_APART;
    if (path_within(path, ".git"))
        return fate_in_git(travel, path, is_folder);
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
    string_list_add_once(travel->kept, path);
    return FALSE;
}

gboolean travel_is_withheld(const Travel *travel, const char *path)
{
    return is_hidden(travel, path) || secrets_is_file(travel->secrets, path);
}

void travel_keep_git(Travel *travel, const char *why)
{
    if (!travel->git_stays)
        travel->git_stays = g_strdup(why);
}

void travel_keep_git_for(Travel *travel, const char *path)
{
    g_autofree char *why = g_strdup_printf("its history holds the %s file %s.",
                                           is_hidden(travel, path) ? "hidden" : "secrets", path);

    travel_keep_git(travel, why);
}

gboolean travel_keeps_git(const Travel *travel)
{
    return travel->git_stays != NULL;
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
