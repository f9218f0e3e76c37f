#include "core/workspace/repository.h"

#include "core/base/checkout.h"
#include "core/base/libgit.h"
#include "core/workspace/tree.h"

struct Repository {
    char *root;
    Checkout *checkout;
    GHashTable *opened; /* git_repository, or NULL where it cannot be opened, by owner. */
};

Repository *repository_new(const char *root)
{
    Repository *repository = g_new0(Repository, 1);

    repository->root = g_strdup(root);
    repository->opened =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)git_repository_free);
    repository->checkout = checkout_open(root);
    return repository;
}

void repository_free(Repository *repository)
{
    g_hash_table_unref(repository->opened);
    g_free(repository->root);
    checkout_free(repository->checkout);
    g_free(repository);
}

const char *repository_git_dir(const Repository *repository)
{
    return repository->checkout ? repository->checkout->git_dir : NULL;
}

const char *repository_common_dir(const Repository *repository)
{
    return repository->checkout ? repository->checkout->common_dir : NULL;
}

/* The ledger stores this text, so its form must stay. */
char *repository_head(const Repository *repository)
{
    g_auto(CheckoutHead) head = checkout_head(repository->checkout);
    const char *commit = head.commit ? head.commit : "";

    return head.ref ? g_strconcat("ref: ", head.ref, " ", commit, NULL) : g_strdup(commit);
}

char *repository_owner(const Repository *repository, const char *path)
{
    g_autofree char *folder = path_parent(path);
    g_autofree char *git = g_build_filename(repository->root, folder, ".git", NULL);

    if (!*folder || g_file_test(git, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&folder);
    return repository_owner(repository, folder);
}

/* Moves `path` on to the part that is inside the repository returned. */
static git_repository *open_around(Repository *repository, const char **path)
{
    g_autofree char *owner = repository_owner(repository, *path);
    git_repository *opened = NULL;

    *path += *owner ? strlen(owner) + 1 : 0;
    if (!*owner && !repository->checkout)
        return NULL;
    if (g_hash_table_lookup_extended(repository->opened, owner, NULL, (gpointer *)&opened))
        return opened;
    g_autofree char *folder = g_build_filename(repository->root, owner, NULL);
    libgit_start();
    git_repository_open_ext(&opened, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL);
    g_hash_table_insert(repository->opened, g_steal_pointer(&owner), opened);
    return opened;
}

char *repository_excludes_file(Repository *repository)
{
    const char *path = "";
    git_repository *opened = open_around(repository, &path);
    g_autoptr(git_config) config = NULL;
    g_auto(git_buf) value = { 0 };

    if (opened && git_repository_config_snapshot(&config, opened) == 0 &&
        git_config_get_path(&value, config, "core.excludesFile") == 0)
        return g_strdup(value.ptr);
    return g_build_filename(g_get_user_config_dir(), "git", "ignore", NULL);
}

gboolean repository_tracks(Repository *repository, const char *path)
{
    git_repository *opened = open_around(repository, &path);
    g_autoptr(git_index) index = NULL;
    g_autofree char *inside = g_strconcat(path, "/", NULL);

    if (!opened || git_repository_index(&index, opened) < 0 || git_index_read(index, FALSE) < 0)
        return FALSE;
    return git_index_find(NULL, index, path) == 0 ||
           git_index_find_prefix(NULL, index, inside) == 0;
}

gboolean repository_committed(Repository *repository, const char *path, GBytes **content,
                              guint *mode)
{
    git_repository *opened = open_around(repository, &path);
    g_autoptr(git_object) tree = NULL;
    g_autoptr(git_blob) blob = NULL;
    git_tree_entry *item = NULL;

    *content = NULL;
    *mode = 0;
    if (!opened || git_revparse_single(&tree, opened, "HEAD^{tree}") < 0)
        return FALSE;
    if (git_tree_entry_bypath(&item, (git_tree *)tree, path) == 0 &&
        git_blob_lookup(&blob, opened, git_tree_entry_id(item)) == 0) {
        *content = g_bytes_new(git_blob_rawcontent(blob), git_blob_rawsize(blob));
        *mode = git_tree_entry_filemode(item);
    }
    git_tree_entry_free(item);
    return TRUE;
}

gboolean repository_filters(Repository *repository, const char *path)
{
    git_repository *opened = open_around(repository, &path);
    const char *value = NULL;

    return opened && git_attr_get(&value, opened, 0, path, "filter") == 0 &&
           GIT_ATTR_HAS_VALUE(value);
}

gboolean repository_looks_clean(Repository *repository, const char *path)
{
    g_autofree char *file = g_build_filename(repository->root, path, NULL);
    git_repository *opened = open_around(repository, &path);
    g_autofree char *name = g_strconcat("HEAD:", path, NULL);
    g_autoptr(git_index) index = NULL;
    g_autoptr(git_object) committed = NULL;
    struct stat st;

    if (!opened || lstat(file, &st) < 0 || git_repository_index(&index, opened) < 0 ||
        git_index_read(index, FALSE) < 0 || git_revparse_single(&committed, opened, name) < 0)
        return FALSE;
    const git_index_entry *entry = git_index_get_bypath(index, path, 0);
    return entry && git_oid_equal(&entry->id, git_object_id(committed)) &&
           entry->file_size == (guint32)st.st_size && entry->mtime.seconds == st.st_mtime &&
           entry->mtime.nanoseconds == st.st_mtim.tv_nsec;
}
