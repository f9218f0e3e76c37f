/* In the trip's folder:
 *
 *   packs/NAME  the ids in the pack of that name there, one on each line
 *   git/        for the time of a send, a repository with the view's references, logs and index
 *
 * git never runs in the view itself, where a link or a setting could lead it to other files. */
#include "core/remote/history.h"

#include "core/base/checkout.h"
#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/workspace/tree.h"

struct History {
    const Trip *trip;
    char *git_dir, *records;
    GHashTable *stored; /* The id of each object that stays in a pack there. */
    GPtrArray *kept;    /* The names of those packs. */
    gboolean drops_packs;
    char *name; /* Of the new pack; NULL if none is needed. */
    guint64 bytes;
};

void history_free(History *history)
{
    paths_remove_tree(history->git_dir, NULL);
    g_free(history->git_dir);
    g_free(history->records);
    g_hash_table_unref(history->stored);
    g_ptr_array_unref(history->kept);
    g_free(history->name);
    g_free(history);
}

guint64 history_bytes(const History *history)
{
    return history->bytes;
}

gboolean history_drops_packs(const History *history)
{
    return history->drops_packs;
}

/* The stand-in repository */

static gboolean copy_files(const History *history, const HistorySource *source)
{
    g_auto(Fd) repository = tree_root(history->git_dir);
    g_auto(Fd) users = tree_root(history->trip->spec->project->root);
    g_auto(Fd) references = tree_make_folder(repository, "refs");
    g_auto(Fd) packs = references < 0 ? -1 : tree_make_folder(repository, "objects/pack");
    struct stat st;

    if (packs < 0)
        return FALSE;
    for (guint i = 0; i < source->files->len; i++) {
        const char *path = source->files->pdata[i];

        if ((travel_is_object(path) && tree_stat(users, path, &st)) ||
            !tree_stat(source->root, path, &st) || !S_ISREG(st.st_mode))
            continue;
        g_autofree char *above = path_parent(path + strlen(".git/"));
        g_auto(Fd) parent = tree_make_folder(repository, above);
        if (parent < 0 || (!tree_copy_file(source->root, path, parent, path_name(path)) &&
                           tree_stat(source->root, path, &st)))
            return FALSE;
    }
    return TRUE;
}

static gboolean make_repository(const History *history, const HistorySource *source, GError **error)
{
    g_autofree char *config_path = g_build_filename(history->git_dir, "config", NULL);
    g_autofree char *config = travel_git_config(history->trip->travel);

    return paths_remove_tree(history->git_dir, error) &&
           paths_make_folder(history->git_dir, error) &&
           paths_make_folder(history->records, error) && paths_write(config_path, config, error) &&
           (copy_files(history, source) ||
            error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot copy the references in .git"));
}

static GString *ask(const History *history, const char *const *args, const GString *input,
                    GError **error)
{
    g_autofree char *git_dir = g_strconcat("GIT_DIR=", history->git_dir, NULL);
    g_autofree char *root = g_strescape(history->trip->spec->project->root, NULL);
    g_autofree char *borrowed =
        g_strdup_printf("GIT_ALTERNATE_OBJECT_DIRECTORIES=\"%s/.git/objects\"", root);
    CheckoutRun run = { .variables =
                            CHILD_ARGV(git_dir, borrowed, "GIT_NO_REPLACE_OBJECTS=1",
                                       "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"),
                        .input = input,
                        .cancel = history->trip->cancel };

    return checkout_run(&(Checkout){ .root = history->git_dir }, &run, args, error);
}

/* What is there already */

/* An object that is there and no longer in the view, as after an undo, would not be written again
 * by the git there. It would then not come back with the commit that needs it. */
static gboolean is_all_in_view(const History *history, const GString *ids)
{
    g_autoptr(GString) answers =
        ask(history, CHILD_ARGV("cat-file", "--buffer", "--batch-check=%(objectname)"), ids, NULL);

    return answers && g_string_equal(answers, ids);
}

static GString *read_record(const History *history, const char *name)
{
    g_autofree char *path = g_build_filename(history->records, name, NULL);
    g_autofree char *text = NULL;

    return g_string_new(g_file_get_contents(path, &text, NULL, NULL) ? text : "");
}

static gboolean find_stored(History *history, gboolean may_drop, GError **error)
{
    const Trip *trip = history->trip;
    g_autoptr(GString) there =
        link_read(trip->link, trip_request(trip, CHILD_ARGV("list_packs")), error);
    g_auto(Fd) records = tree_root(history->records);
    g_autoptr(GPtrArray) names = tree_list(records, -1);
    g_autoptr(GString) all = g_string_new(NULL);

    if (!there)
        return FALSE;
    for (guint i = 0; may_drop && i < names->len; i++) {
        g_autoptr(GString) ids = read_record(history, names->pdata[i]);
        g_string_append(all, ids->str);
    }
    gboolean has_lost = all->len && !is_all_in_view(history, all);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autoptr(GString) ids = read_record(history, name);

        if (!strstr(there->str, name) || !ids->len || (has_lost && !is_all_in_view(history, ids))) {
            history->drops_packs = TRUE;
            unlinkat(records, name, 0);
            continue;
        }
        g_ptr_array_add(history->kept, g_strdup(name));
        for (char *rest = ids->str, *id; (id = strsep(&rest, "\n"));)
            g_hash_table_add(history->stored, g_strdup(id));
    }
    return TRUE;
}

/* What is to go */

/* A folder or a tag may have a secret's name too. `suspects` are lines of git's listing. */
static gboolean judge_suspects(const History *history, const GString *suspects, GError **error)
{
    g_autoptr(GString) answers = ask(
        history, CHILD_ARGV("cat-file", "--batch-check=%(objecttype) %(rest)"), suspects, error);

    for (char *rest = answers ? answers->str : NULL, *line; (line = strsep(&rest, "\n"));)
        if (g_str_has_prefix(line, "blob "))
            travel_keep_git_for(history->trip->travel, line + strlen("blob "));
    return answers != NULL;
}

/* A history has many versions of few paths. `allowed` is the set of those that were let go. */
static gboolean is_withheld(const History *history, GHashTable *allowed, const char *path)
{
    if (g_hash_table_contains(allowed, path))
        return FALSE;
    if (travel_is_withheld(history->trip->travel, path))
        return TRUE;
    g_hash_table_add(allowed, (gpointer)path);
    return FALSE;
}

/* Each line of `wanted` is an id, and for most a space and a path, by which git orders a pack. */
static gboolean find_wanted(const History *history, GHashTable *there, GString *wanted,
                            GString *ids, GError **error)
{
    g_autoptr(GHashTable) allowed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) suspects = g_string_new(NULL);
    g_autoptr(GString) listing =
        ask(history,
            CHILD_ARGV("rev-list", "--objects", "--missing=allow-any", "--all", "--reflog",
                       "--indexed-objects", "--ignore-missing", "MERGE_HEAD", "CHERRY_PICK_HEAD",
                       "REVERT_HEAD", "REBASE_HEAD", "MERGE_AUTOSTASH", "--"),
            NULL, error);

    for (char *rest = listing ? listing->str : NULL, *line;
         (line = strsep(&rest, "\n")) && *line;) {
        g_autofree char *id = g_strndup(line, strcspn(line, " "));
        g_autofree char *file = g_strdup_printf(".git/objects/%.2s/%s", id, id + 2);
        const char *space = strchr(line, ' ');

        if (g_hash_table_contains(there, file))
            continue;
        if (space && space[1] && is_withheld(history, allowed, space + 1))
            g_string_append_printf(suspects, "%s\n", line);
        if (g_hash_table_contains(history->stored, id))
            continue;
        g_string_append_printf(wanted, "%s\n", line);
        g_string_append_printf(ids, "%s\n", id);
    }
    return listing && (!suspects->len || judge_suspects(history, suspects, error));
}

static char *pack_path(const History *history, const char *ending)
{
    return g_strconcat(history->git_dir, "/pack-", history->name, ending, NULL);
}

/* With no window git looks for no deltas, and keeps those whose base goes into the pack too. */
static gboolean make_pack(History *history, const GString *wanted, const GString *ids,
                          GError **error)
{
    g_autoptr(GString) name =
        ask(history, CHILD_ARGV("pack-objects", "-q", "--window=0", "--delta-base-offset", "pack"),
            wanted, error);
    struct stat st;

    if (!name)
        return FALSE;
    history->name = g_strdup(g_strchomp(name->str));
    g_ptr_array_add(history->kept, g_strdup(history->name));
    g_autofree char *pack = pack_path(history, ".pack");
    g_autofree char *record = g_build_filename(history->records, history->name, NULL);
    history->bytes = stat(pack, &st) == 0 ? (guint64)st.st_size : 0;
    return g_file_set_contents(record, ids->str, (gssize)ids->len, error);
}

History *history_pack(const Trip *trip, const HistorySource *source, GError **error)
{
    g_autoptr(History) history = g_new(History, 1);
    g_autoptr(GString) wanted = g_string_new(NULL), ids = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;

    *history = (History){ .trip = trip,
                          .git_dir = g_build_filename(trip->folder, "git", NULL),
                          .records = g_build_filename(trip->folder, "packs", NULL),
                          .stored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          .kept = g_ptr_array_new_with_free_func(g_free) };
    if (!make_repository(history, source, error) ||
        !find_stored(history, source->is_sessions, error))
        return NULL;
    if (find_wanted(history, source->there, wanted, ids, &failure) && wanted->len &&
        !travel_keeps_git(trip->travel))
        make_pack(history, wanted, ids, &failure);
    if (!cancel_allows(trip->cancel, error))
        return NULL;
    if (failure) {
        g_autofree char *words = text_headline(failure->message, 200);
        g_autofree char *why = g_strdup_printf("git could not pack its history (%s).", words);
        travel_keep_git(trip->travel, why);
    }
    return g_steal_pointer(&history);
}

/* Sending */

static gboolean send_file(const History *history, const char *ending, GError **error)
{
    g_autofree char *path = pack_path(history, ending);
    g_auto(Fd) file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat st;

    if (file < 0 || fstat(file, &st) != 0)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot read %s", path);
    g_autofree char *size = g_strdup_printf("%" G_GUINT64_FORMAT, (guint64)st.st_size);
    return trip_upload(history->trip, CHILD_ARGV("store_pack", path_name(path), size), file,
                       st.st_size, error);
}

gboolean history_send(const History *history, const char *slot, GError **error)
{
    const Trip *trip = history->trip;
    g_autofree char *kept = text_join(history->kept, " ");
    g_autoptr(GBytes) names = g_bytes_new(kept, strlen(kept));
    const char *const *words = CHILD_ARGV("borrow_packs", slot);
    LinkRequest request = trip_request(trip, words);

    request.input = names;
    /* git, like the server, takes a pack to be there once its index is. */
    return (!history->name ||
            (send_file(history, ".pack", error) && send_file(history, ".idx", error))) &&
           link_call(trip->link, &request, error);
}
