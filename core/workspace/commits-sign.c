/* The view has no signing key, and the agent may have committed under a name of its own. The user's
 * git makes such commits again, with the same trees and messages. */
#include "core/base/child.h"
#include "core/workspace/commits-private.h"

typedef struct {
    const Commits *commits;
    gboolean signs;
    char *identity; /* "NAME <EMAIL>"; NULL if git does not know the user. */
    CommitLog log;  /* The agent's own. */
} Remaking;

static void remaking_clear(Remaking *remaking)
{
    g_free(remaking->identity);
    commit_log_clear(&remaking->log);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Remaking, remaking_clear)

static gboolean remaking_start(Remaking *remaking, const Commits *commits, GError **error)
{
    const Quarantine *quarantine = commits->quarantine;
    g_autoptr(GString) tips = ref_moves_tips(commits->moves);
    g_autofree char *signs =
        quarantine_line(quarantine, CHILD_ARGV("config", "--type=bool", "commit.gpgSign"));
    g_autofree char *ident = quarantine_line(quarantine, CHILD_ARGV("var", "GIT_COMMITTER_IDENT"));
    const char *end = ident ? strrchr(ident, '>') : NULL;

    remaking->commits = commits;
    remaking->signs = g_strcmp0(signs, "true") == 0;
    remaking->identity = end ? g_strndup(ident, end + 1 - ident) : NULL;
    return commits_log(commits, tips, LOG_OWN, &remaking->log, error);
}

static gboolean is_by_stranger(const Remaking *remaking, const LoggedCommit *commit)
{
    g_autofree char *committer =
        g_strdup_printf("%s <%s>", commit->committer, commit->committer_email);

    return remaking->identity && !g_str_equal(committer, remaking->identity);
}

char *commits_why_remade(const Commits *commits)
{
    g_auto(Remaking) remaking = { 0 };
    gboolean renames = FALSE;

    if (!remaking_start(&remaking, commits, NULL) || !remaking.log.commits->len)
        return NULL;
    for (guint i = 0; i < remaking.log.commits->len; i++)
        renames |= is_by_stranger(&remaking, &g_array_index(remaking.log.commits, LoggedCommit, i));
    if (!renames && !remaking.signs)
        return NULL;
    return g_strdup_printf("Your git will commit them again%s%s%s, so their ids will change.",
                           renames ? " as " : "", renames ? remaking.identity : "",
                           remaking.signs ? " with your signature" : "");
}

/* Notes what git printed as the new id of `id`. */
static gboolean remake(const Remaking *remaking, const char *id, const CheckoutRun *run,
                       const char *const *args, cJSON *new_ids, GError **error)
{
    g_autoptr(GString) made =
        checkout_run(remaking->commits->quarantine->checkout, run, args, error);

    if (made)
        json_set_string(new_ids, id, g_strchomp(made->str));
    return made != NULL;
}

static gboolean remake_commit(const Remaking *remaking, const LoggedCommit *commit, cJSON *new_ids,
                              GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) parents = g_strsplit(commit->parents, " ", -1);
    gboolean by_stranger = is_by_stranger(remaking, commit);
    gboolean is_due = remaking->signs || by_stranger;

    g_strv_builder_add_many(builder, "commit-tree", remaking->signs ? "-S" : "--no-gpg-sign",
                            commit->tree, NULL);
    for (char **parent = parents; *parent; parent++) {
        is_due |= json_get(new_ids, *parent) != NULL;
        g_strv_builder_add_many(builder, "-p", json_string(new_ids, *parent, *parent), NULL);
    }
    if (!is_due)
        return TRUE;
    /* Someone else's commit keeps its author through a rebase. The agent's own name does not. */
    gboolean keeps_author = !by_stranger || !g_str_equal(commit->author, commit->committer) ||
                            !g_str_equal(commit->author_email, commit->committer_email);
    g_autofree char *date = g_strconcat("GIT_AUTHOR_DATE=@", commit->author_date, NULL);
    g_autofree char *name = g_strconcat("GIT_AUTHOR_NAME=", commit->author, NULL);
    g_autofree char *email = g_strconcat("GIT_AUTHOR_EMAIL=", commit->author_email, NULL);
    g_autoptr(GString) message = g_string_new(commit->message);
    g_auto(GStrv) args = g_strv_builder_end(builder);
    CheckoutRun run = { .variables = CHILD_ARGV(date, keeps_author ? name : NULL, email),
                        .input = message };
    return remake(remaking, commit->id, &run, (const char *const *)args, new_ids, error);
}

/* An annotated tag begins with the line "object ID". */
static gboolean remake_tag(const Remaking *remaking, const char *id, cJSON *new_ids, GError **error)
{
    const gsize start = strlen("object ");
    g_autoptr(GString) tag = quarantine_ask(remaking->commits->quarantine,
                                            CHILD_ARGV("cat-file", "tag", id), NULL, NULL);
    g_autofree char *target =
        tag && tag->len > start ? g_strndup(tag->str + start, strlen(id)) : NULL;

    if (!target || !json_get(new_ids, target))
        return TRUE;
    g_string_overwrite(tag, start, json_string(new_ids, target, ""));
    return remake(remaking, id, &(CheckoutRun){ .input = tag }, CHILD_ARGV("mktag"), new_ids,
                  error);
}

cJSON *commits_remake(const Commits *commits, GError **error)
{
    g_autoptr(cJSON) new_ids = cJSON_CreateObject();
    g_auto(Remaking) remaking = { 0 };
    const cJSON *move;

    if (!remaking_start(&remaking, commits, error))
        return NULL;
    for (guint i = 0; i < remaking.log.commits->len; i++)
        if (!remake_commit(&remaking, &g_array_index(remaking.log.commits, LoggedCommit, i),
                           new_ids, error))
            return NULL;
    cJSON_ArrayForEach (move, commits->moves)
        if (g_str_has_prefix(json_string(move, "ref", ""), "refs/tags/") && json_get(move, "to") &&
            !remake_tag(&remaking, json_string(move, "to", ""), new_ids, error))
            return NULL;
    return g_steal_pointer(&new_ids);
}
