#include "tests/unit/user-git.h"

#include "core/base/libgit.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_signature, git_signature_free)

#define CONFIG "[user]\nname=Test\nemail=test@example.org\n[maintenance]\nauto=false\n"

/* git's program */

static void program_init(const Scratch *scratch)
{
    scratch_run(scratch, "git init -q --template= -b main; printf '" CONFIG "' >>.git/config;"
                         "git add -A; git commit -qm first; git tag c0");
}

static void program_commit(const Scratch *scratch, int number, int target)
{
    g_autofree char *command =
        g_strdup_printf("git add -A && git commit -q --allow-empty -m next && git tag c%d && "
                        "git checkout -q c%d",
                        number, target);

    scratch_run(scratch, command);
}

static void program_stash(const Scratch *scratch)
{
    scratch_run(scratch, "git stash -qu");
}

static void program_pop(const Scratch *scratch)
{
    scratch_run(scratch, "git stash pop -q >/dev/null 2>&1 || git reset -q --hard");
}

const UserGit user_git_program = {
    .init = program_init, .commit = program_commit, .stash = program_stash, .pop = program_pop
};

/* libgit2 */

static void must(int code)
{
    if (code < 0)
        g_error("libgit2: %s", git_error_last()->message);
}

static git_repository *open_repository(const Scratch *scratch)
{
    git_repository *repository = NULL;

    must(git_repository_open(&repository, scratch->project));
    return repository;
}

/* NULL if there is none. */
static git_object *find(git_repository *repository, const char *name)
{
    git_object *object = NULL;

    return git_revparse_single(&object, repository, name) == 0 ? object : NULL;
}

static git_signature *new_signature(void)
{
    git_signature *signature = NULL;

    must(git_signature_now(&signature, "Test", "test@example.org"));
    return signature;
}

static void commit_all(git_repository *repository, int number)
{
    g_autofree char *tag = g_strdup_printf("refs/tags/c%d", number);
    g_autoptr(git_object) parent = find(repository, "HEAD");
    g_autoptr(git_signature) user = new_signature();
    g_autoptr(git_object) tree = NULL;
    g_autoptr(git_index) index = NULL;
    git_reference *reference = NULL;
    git_oid id;

    must(git_repository_index(&index, repository));
    must(git_index_add_all(index, &(git_strarray){ 0 }, 0, NULL, NULL));
    must(git_index_write(index));
    must(git_index_write_tree(&id, index));
    must(git_object_lookup(&tree, repository, &id, GIT_OBJECT_TREE));
    must(git_commit_create_v(&id, repository, "HEAD", user, user, NULL, "next", (git_tree *)tree,
                             parent != NULL, parent));
    must(git_reference_create(&reference, repository, tag, &id, FALSE, NULL));
    git_reference_free(reference);
}

static void library_init(const Scratch *scratch)
{
    g_autoptr(git_repository) repository = NULL;
    git_repository_init_options options;

    libgit_start();
    git_repository_init_options_init(&options, GIT_REPOSITORY_INIT_OPTIONS_VERSION);
    options.flags = GIT_REPOSITORY_INIT_MKDIR;
    options.initial_head = "main";
    must(git_repository_init_ext(&repository, scratch->project, &options));
    commit_all(repository, 0);
}

static void library_commit(const Scratch *scratch, int number, int target)
{
    g_autoptr(git_repository) repository = open_repository(scratch);
    g_autofree char *tag = g_strdup_printf("refs/tags/c%d", target);

    commit_all(repository, number);
    g_autoptr(git_object) commit = find(repository, tag);
    must(git_checkout_tree(repository, commit, NULL));
    must(git_repository_set_head_detached(repository, git_object_id(commit)));
}

static void library_stash(const Scratch *scratch)
{
    g_autoptr(git_repository) repository = open_repository(scratch);
    g_autoptr(git_signature) user = new_signature();
    git_oid id;
    int code = git_stash_save(&id, repository, user, NULL, GIT_STASH_INCLUDE_UNTRACKED);

    must(code == GIT_ENOTFOUND ? 0 : code);
}

static void library_pop(const Scratch *scratch)
{
    g_autoptr(git_repository) repository = open_repository(scratch);
    g_autoptr(git_object) head = find(repository, "HEAD");
    g_autoptr(git_index) index = NULL;

    must(git_repository_index(&index, repository));
    if (git_stash_pop(repository, 0, NULL) < 0 || git_index_has_conflicts(index))
        must(git_reset(repository, head, GIT_RESET_HARD, NULL));
}

const UserGit user_git_library = {
    .init = library_init, .commit = library_commit, .stash = library_stash, .pop = library_pop
};
