#include "core/workspace/repository.h"

#include "core/base/libgit.h"
#include "core/workspace/tree.h"

/* The project's repository, or one inside it. Without git, all is zero. */
typedef struct {
    Checkout *checkout;
    GitQuery *query;
    git_repository *library;      /* NULL where libgit2 cannot open it. */
    gboolean index_refused;       /* By libgit2, which would parse it again for every question. */
    const CheckoutHead *stand_in; /* The repository's, for the project's own reader. */
    gboolean broken;              /* There is a .git, but it leads to no repository. */
} GitReader;

struct Repository {
    char *root;
    Checkout *checkout;
    GHashTable *readers;   /* GitReader, by owner. */
    CheckoutHead stand_in; /* For HEAD, if it has a commit. */
    gboolean has_failed;
    char *problem;
};

static void reader_free(gpointer data)
{
    GitReader *reader = data;

    g_clear_pointer(&reader->query, gitquery_free);
    checkout_free(reader->checkout);
    git_repository_free(reader->library);
    g_free(reader);
}

Repository *repository_new(const char *root)
{
    Repository *repository = g_new0(Repository, 1);

    repository->root = g_strdup(root);
    repository->readers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, reader_free);
    repository->checkout = checkout_open(root);
    return repository;
}

void repository_free(Repository *repository)
{
    g_hash_table_unref(repository->readers);
    checkout_free(repository->checkout);
    checkout_head_clear(&repository->stand_in);
    g_free(repository->root);
    g_free(repository->problem);
    g_free(repository);
}

/* A folder that had no repository may have one by now. */
static gboolean forget_reader(gpointer owner G_GNUC_UNUSED, gpointer data,
                              gpointer unused G_GNUC_UNUSED)
{
    const GitReader *reader = data;

    if (reader->query)
        gitquery_forget(reader->query);
    return !reader->query;
}

void repository_forget(Repository *repository)
{
    g_hash_table_foreach_remove(repository->readers, forget_reader, NULL);
}

static void note_problem(Repository *repository, const char *problem)
{
    if (!repository->has_failed)
        repository->problem = g_strdup(problem);
    repository->has_failed = TRUE;
}

static gboolean has_failed(Repository *repository, const GError *error)
{
    if (error)
        note_problem(repository, error->message);
    return error != NULL;
}

char *repository_take_problem(Repository *repository)
{
    return g_steal_pointer(&repository->problem);
}

const char *repository_git_dir(const Repository *repository)
{
    return repository->checkout ? repository->checkout->git_dir : NULL;
}

const char *repository_common_dir(const Repository *repository)
{
    return repository->checkout ? repository->checkout->common_dir : NULL;
}

const Checkout *repository_checkout(const Repository *repository)
{
    return repository->checkout;
}

void repository_stand_at(Repository *repository, const char *ref, const char *commit)
{
    checkout_head_clear(&repository->stand_in);
    repository->stand_in = (CheckoutHead){ g_strdup(ref), g_strdup(commit) };
    repository_forget(repository);
}

/* The ledger stores this text, so its form must stay. */
char *repository_head(const Repository *repository)
{
    g_auto(CheckoutHead) head = checkout_head_or(repository->checkout, &repository->stand_in);
    const char *commit = head.commit ? head.commit : "";

    return head.ref ? g_strconcat("ref: ", head.ref, " ", commit, NULL) : g_strdup(commit);
}

/* Finding the reader */

char *repository_owner(const Repository *repository, const char *path)
{
    g_autofree char *folder = path_parent(path);
    g_autofree char *git = g_build_filename(repository->root, folder, ".git", NULL);

    if (!*folder || g_file_test(git, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&folder);
    return repository_owner(repository, folder);
}

static GitReader *reader_new(Repository *repository, const char *owner)
{
    GitReader *reader = g_new0(GitReader, 1);
    g_autofree char *folder = g_build_filename(repository->root, owner, NULL);
    g_autofree char *git = g_build_filename(folder, ".git", NULL);
    g_autofree char *index = g_build_filename(git, "index", NULL);

    reader->checkout = checkout_open(folder);
    if (reader->checkout) {
        reader->stand_in = *owner ? NULL : &repository->stand_in;
        reader->query = gitquery_new(reader->checkout, reader->stand_in);
        libgit_start();
        git_repository_open_ext(&reader->library, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL);
    } else if (g_file_test(git, G_FILE_TEST_IS_REGULAR) || g_file_test(index, G_FILE_TEST_EXISTS)) {
        g_autofree char *problem = g_strdup_printf("%s leads to no repository.", git);
        note_problem(repository, problem);
        reader->broken = TRUE;
    }
    return reader;
}

static GitReader *reader_of(Repository *repository, const char *owner)
{
    GitReader *reader = g_hash_table_lookup(repository->readers, owner);

    if (!reader) {
        reader = reader_new(repository, owner);
        g_hash_table_insert(repository->readers, g_strdup(owner), reader);
    }
    return reader;
}

static const char *within_owner(const char *path, const char *owner)
{
    return path + (*owner ? strlen(owner) + 1 : 0);
}

/* Moves `path` on to the part that is inside the reader's repository. */
static GitReader *reader_around(Repository *repository, const char **path)
{
    g_autofree char *owner = repository_owner(repository, *path);

    *path = within_owner(*path, owner);
    return reader_of(repository, owner);
}

static git_index *read_index(GitReader *reader)
{
    g_autoptr(git_index) index = NULL;

    reader->index_refused = reader->index_refused || !reader->library ||
                            git_repository_index(&index, reader->library) < 0 ||
                            git_index_read(index, FALSE) < 0;
    return reader->index_refused ? NULL : g_steal_pointer(&index);
}

/* Questions */

char *repository_excludes_file(Repository *repository)
{
    const GitReader *reader = reader_of(repository, "");
    g_autoptr(git_config) config = NULL;
    g_auto(git_buf) value = { 0 };
    const char *file = NULL;

    if (reader->library && git_repository_config_snapshot(&config, reader->library) == 0)
        file = git_config_get_path(&value, config, "core.excludesFile") == 0 ? value.ptr : NULL;
    else if (reader->query)
        file = gitquery_excludes_file(reader->query);
    return file ? g_canonicalize_filename(file, repository->root)
                : g_build_filename(g_get_user_config_dir(), "git", "ignore", NULL);
}

static gboolean owner_tracks(Repository *repository, const char *owner, const char *path)
{
    GitReader *reader = reader_of(repository, owner);
    g_autoptr(git_index) index = read_index(reader);
    g_autofree char *inside = g_strconcat(path, "/", NULL);
    g_autoptr(GError) error = NULL;

    if (index)
        return git_index_find(NULL, index, path) == 0 ||
               git_index_find_prefix(NULL, index, inside) == 0;
    if (!reader->query)
        return reader->broken;
    return gitquery_tracks(reader->query, path, &error) || has_failed(repository, error);
}

/* After `git init` in a folder, the repository around it goes on tracking what it tracked there. */
gboolean repository_tracks(Repository *repository, const char *path)
{
    g_autofree char *owner = repository_owner(repository, path);

    return owner_tracks(repository, owner, within_owner(path, owner)) ||
           (*owner && owner_tracks(repository, "", path));
}

static gboolean library_finds(const GitReader *reader, const char *path, CommittedFile *file)
{
    g_autoptr(git_object) tree = NULL;
    git_tree_entry *item = NULL;
    const char *commit = reader->stand_in ? reader->stand_in->commit : NULL;
    g_autofree char *name = g_strconcat(commit ? commit : "HEAD", "^{tree}", NULL);

    if (!reader->library || git_revparse_single(&tree, reader->library, name) < 0)
        return FALSE;
    int code = git_tree_entry_bypath(&item, (git_tree *)tree, path);
    if (code == 0 && git_tree_entry_type(item) == GIT_OBJECT_BLOB) {
        file->mode = git_tree_entry_filemode(item);
        git_oid_tostr(file->id, sizeof file->id, git_tree_entry_id(item));
    }
    git_tree_entry_free(item);
    /* A tree that is missing from the object store is "not found" too, but by the store. */
    return code == 0 || (code == GIT_ENOTFOUND && git_error_last()->klass == GIT_ERROR_TREE);
}

HeadState repository_committed(Repository *repository, const char *path, CommittedFile *file)
{
    const GitReader *reader = reader_around(repository, &path);
    g_autoptr(GError) error = NULL;

    *file = (CommittedFile){ 0 };
    if (!reader->query)
        return reader->broken ? HEAD_UNREADABLE : HEAD_MISSING;
    if (library_finds(reader, path, file) || gitquery_committed(reader->query, path, file, &error))
        return HEAD_READ;
    return has_failed(repository, error) ? HEAD_UNREADABLE : HEAD_MISSING;
}

static gboolean has_blob_id(GBytes *content, const char *id)
{
    const gsize sha1_digits = 40;
    g_autoptr(GChecksum) sum =
        g_checksum_new(strlen(id) == sha1_digits ? G_CHECKSUM_SHA1 : G_CHECKSUM_SHA256);
    gsize size = g_bytes_get_size(content);
    g_autofree char *header = g_strdup_printf("blob %" G_GSIZE_FORMAT, size);

    g_checksum_update(sum, (const guchar *)header, (gssize)strlen(header) + 1);
    g_checksum_update(sum, g_bytes_get_data(content, NULL), (gssize)size);
    return g_str_equal(g_checksum_get_string(sum), id);
}

GBytes *repository_load(Repository *repository, const char *path, const CommittedFile *file,
                        GBytes *likely)
{
    const GitReader *reader = reader_around(repository, &path);
    g_autoptr(git_blob) blob = NULL;
    g_autoptr(GError) error = NULL;
    git_oid id;

    if (likely && has_blob_id(likely, file->id))
        return g_bytes_ref(likely);
    if (reader->library && git_oid_fromstr(&id, file->id) == 0 &&
        git_blob_lookup(&blob, reader->library, &id) == 0)
        return g_bytes_new(git_blob_rawcontent(blob), git_blob_rawsize(blob));
    GBytes *content = reader->query ? gitquery_load(reader->query, file, &error) : NULL;
    return has_failed(repository, error) ? NULL : content;
}

gboolean repository_filters(Repository *repository, const char *path)
{
    GitReader *reader = reader_around(repository, &path);
    g_autoptr(git_index) index = read_index(reader); /* Attributes may come from it. */
    g_autoptr(GError) error = NULL;
    const char *value = NULL;

    if (index && git_attr_get(&value, reader->library, 0, path, "filter") == 0)
        return GIT_ATTR_HAS_VALUE(value);
    return reader->query &&
           (gitquery_filters(reader->query, path, &error) || has_failed(repository, error));
}

gboolean repository_looks_clean(Repository *repository, const char *path)
{
    g_autofree char *file = g_build_filename(repository->root, path, NULL);
    GitReader *reader = reader_around(repository, &path);
    g_autoptr(git_index) index = read_index(reader);
    CommittedFile committed = { 0 };
    struct stat st;

    if (!index || !library_finds(reader, path, &committed))
        return reader->query && gitquery_looks_clean(reader->query, path);
    const git_index_entry *entry = git_index_get_bypath(index, path, 0);
    return entry && committed.mode && git_oid_streq(&entry->id, committed.id) == 0 &&
           lstat(file, &st) == 0 && entry->file_size == (guint32)st.st_size &&
           entry->mtime.seconds == st.st_mtime && entry->mtime.nanoseconds == st.st_mtim.tv_nsec;
}
