#include "core/policy/removal.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <unistd.h>

#include "core/base/products.h"
#include "core/policy/pattern.h"
#include "core/workspace/repository.h"

#define MAX_LISTED 20000 /* For one operand. What lies past it is left to the check by effect. */
#define MAX_OPENED 50    /* With this many files at stake, no more are opened to look at them. */

/* The name alone is enough here, since the removal of a file that git does not ignore is caught
 * afterwards, by its effect. */
gboolean is_build_product(Workspace *workspace, const char *path)
{
    return product_has_name(path) || workspace_is_product(workspace, path);
}

/* Whether an ignored file shows by its first bytes that a compiler or a generator wrote it, as the
 * program that a Makefile builds beside its source does. */
static gboolean looks_generated(const Removal *removal, const char *path)
{
    static const char pattern[] =
        "\\A(\\x7fELF|!<arch>\\n)|\\bgenerated (by|from) "
        ".*\\b(configure|auto(conf|make|header)|aclocal|protoc|bison|flex)\\b|CMAKE generated "
        "file|Code generated .* DO NOT EDIT|@generated\\b";
    g_autofree char *whole = g_build_filename(removal->project->root, path, NULL);
    char start[512];

    if (removal->files->len >= MAX_OPENED || !workspace_is_ignored(removal->workspace, path))
        return FALSE;
    int fd = open(whole, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return FALSE;
    ssize_t length = read(fd, start, sizeof start - 1);
    close(fd);
    start[MAX(length, 0)] = '\0';
    return g_regex_match_simple(pattern, start, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The part of an absolute glob that lies in the project: "" for the root itself, and for a folder
 * around it if `around`; NULL for all else. */
static const char *project_part(const Project *project, const char *glob, gboolean around)
{
    g_auto(GStrv) names = g_strsplit(project->root + 1, "/", -1);
    const char *rest = glob + 1;

    for (char **name = names; *name; name++) {
        g_autofree char *part = g_strndup(rest, strcspn(rest, "/"));

        if (!*rest)
            return around ? rest : NULL;
        if (fnmatch(part, *name, FNM_PERIOD) != 0)
            return NULL;
        rest += strlen(part) + (rest[strlen(part)] == '/');
    }
    return rest;
}

gboolean is_in_project(const Project *project, const char *folder)
{
    return folder && project_part(project, folder, FALSE);
}

static GPtrArray *list_outside(const char *pattern)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    glob_t found;

    if (g_str_has_prefix(pattern, "/tmp/") || glob(pattern, 0, NULL, &found) != 0)
        return paths;
    for (gsize i = 0; i < MIN(found.gl_pathc, MAX_LISTED); i++)
        g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

/* Decides on one of the files under an operand. `depth` counts the folders between the two. */
typedef gboolean (*FileFilter)(const char *path, int depth, gconstpointer data);

static int count_names(const char *path)
{
    int count = *path != '\0';

    for (; *path; path++)
        count += *path == '/';
    return count;
}

/* Adds the user's files at or under the glob `operand` that pass the filter. */
static void add_operand(Removal *removal, const char *folder, const char *operand,
                        FileFilter filter, gconstpointer data)
{
    g_autofree char *whole = shell_resolve(folder, operand);
    const char *part = whole ? project_part(removal->project, whole, TRUE) : NULL;

    removal->has_unnamed_files |= !whole;
    /* No later look at the view would show what went from a folder around the project. */
    if (removal->over_ssh && part && !is_in_project(removal->project, whole))
        part = NULL;
    if (!whole || !*operand || (part && product_has_name(part)))
        return;
    if (!part) {
        if (removal->on_host)
            g_ptr_array_extend_and_steal(removal->files, list_outside(whole));
        else if (removal->over_ssh && !g_str_has_prefix(whole, "/tmp/"))
            g_ptr_array_add(removal->files, glob_unescape(operand));
        return;
    }
    g_autofree char *root = glob_escape(removal->project->root);
    g_autofree char *pattern = g_build_filename(root, part, NULL);
    g_autoptr(GPtrArray) paths = workspace_user_files(removal->workspace, pattern, MAX_LISTED);
    gboolean has_history = FALSE;

    removal->has_unnamed_files |= paths->len == MAX_LISTED;
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        gboolean is_history = g_str_has_prefix(path, ".git/");

        if ((is_history && has_history) ||
            (filter && !filter(path, count_names(path) - count_names(part), data)) ||
            is_build_product(removal->workspace, path) || looks_generated(removal, path))
            continue;
        /* The gate lists .git once, in place of the thousands of files in it. */
        has_history |= is_history;
        g_ptr_array_add(removal->files, g_strdup(is_history ? ".git" : path));
    }
}

static gboolean is_named_itself(const char *path G_GNUC_UNUSED, int depth,
                                gconstpointer data G_GNUC_UNUSED)
{
    return depth <= 0;
}

/* The tests of a find command, where they are a plain conjunction. */
typedef struct {
    const GPtrArray *words;
    guint first;
    gboolean recursive; /* A folder that matches goes with all in it. */
} FindTests;

/* Whether the file or folder `name`, at `depth` below the start, passes every test. */
static gboolean passes(const FindTests *search, const char *name, int depth, gboolean is_folder)
{
    for (guint i = search->first; i + 1 < search->words->len; i++) {
        const char *test = words_text(search->words, i), *value = words_text(search->words, i + 1);
        gint64 number = g_ascii_strtoll(value, NULL, 10);

        if ((g_str_equal(test, "-name") && fnmatch(value, name, 0) != 0) ||
            (g_str_equal(test, "-iname") && fnmatch(value, name, FNM_CASEFOLD) != 0) ||
            (g_str_equal(test, "-type") && *value != (is_folder ? 'd' : 'f')) ||
            (g_str_equal(test, "-maxdepth") && depth > number) ||
            (g_str_equal(test, "-mindepth") && depth < number))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_found(const char *path, int depth, gconstpointer data)
{
    const FindTests *search = data;
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    int last = (int)g_strv_length(names) - 1;

    for (int up = 0; up <= (search->recursive ? depth : 0); up++)
        if (passes(search, up <= last ? names[last - up] : ".", depth - up, up > 0))
            return TRUE;
    return FALSE;
}

static gboolean is_plain_search(const FindTests *search)
{
    for (guint i = search->first; i < search->words->len; i++) {
        const Word *word = search->words->pdata[i];

        if (!word->glob)
            return FALSE;
        if (choice_matches("-exec|-execdir", word->text))
            /* Another command before the one that removes is a test too. */
            return choice_matches("rm|*/rm|unlink|shred", words_text(search->words, i + 1));
        if (choice_matches("-name|-iname|-type|-maxdepth|-mindepth", word->text))
            i++;
        else if (!choice_matches("-delete|-print|-print0|-depth|-xdev|-prune|-a", word->text))
            return FALSE;
    }
    return TRUE;
}

static void add_found(Removal *removal, const SimpleCommand *find, gboolean recursive)
{
    guint first = simple_program(find) + 1;

    while (choice_matches("-[HLP]", words_text(find->words, first)))
        first++;
    FindTests search = { find->words, first, recursive };
    while (!strchr("-(!", *words_text(find->words, search.first)))
        search.first++;
    if (!is_plain_search(&search)) {
        removal->has_unnamed_files = TRUE;
        return;
    }
    if (search.first == first)
        add_operand(removal, find->folder, ".", is_found, &search);
    for (guint i = first; i < search.first; i++)
        add_operand(removal, find->folder, ((Word *)find->words->pdata[i])->glob, is_found,
                    &search);
}

/* The index of the first word after git's subcommand, or after any other program. Sets `folder` to
 * where it acts. */
static guint first_argument(const SimpleCommand *simple, char **folder)
{
    guint index = simple_program(simple) + 1;

    *folder = g_strdup(simple->folder);
    if (!simple_is(simple, "git"))
        return index;
    for (; index < simple->words->len; index++) {
        if (choice_matches("rm|clean", words_text(simple->words, index)))
            break;
        if (g_str_equal(words_text(simple->words, index - 1), "-C")) {
            g_autofree char *old = *folder;
            *folder = shell_resolve(old, ((Word *)simple->words->pdata[index])->glob);
        }
    }
    return index + 1;
}

/* Returns how many operands there were. */
static guint add_operands(Removal *removal, const SimpleCommand *simple, FileFilter filter,
                          gconstpointer data)
{
    g_autofree char *folder = NULL;
    gboolean options_ended = FALSE;
    guint count = 0;

    for (guint i = first_argument(simple, &folder); i < simple->words->len; i++) {
        const Word *word = simple->words->pdata[i];

        if (!options_ended && word->text[0] == '-') {
            options_ended = g_str_equal(word->text, "--");
            continue;
        }
        count++;
        add_operand(removal, folder, word->glob, filter, data);
    }
    return count;
}

static void add_removed(Removal *removal, const SimpleCommand *simple, gboolean recursive)
{
    FileFilter filter = recursive ? NULL : is_named_itself;
    const SimpleCommand *feeder = simple->feeder;

    add_operands(removal, simple, filter, NULL);
    if (feeder && simple_is(feeder, "find"))
        add_found(removal, feeder, recursive);
    else if (feeder && simple_is(feeder, "echo|printf"))
        add_operands(removal, feeder, filter, NULL);
    else if (feeder &&
             simple_is(feeder, "ls")) /* For a folder, ls prints names without the folder. */
        add_operands(removal, feeder, is_named_itself, NULL);
}

/* What `git clean` is asked to remove. */
typedef struct {
    Workspace *workspace;
    Repository *repository;
    gboolean ignored, unignored, folders;
} Cleaning;

static gboolean is_cleaned(const char *path, int depth, gconstpointer data)
{
    const Cleaning *cleaning = data;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *submodule = repository_owner(cleaning->repository, path);

    if (g_str_has_prefix(path, ".git/") || *submodule ||
        repository_tracks(cleaning->repository, path) ||
        (!cleaning->folders && depth > 1 && !repository_tracks(cleaning->repository, folder)))
        return FALSE;
    return workspace_is_ignored(cleaning->workspace, path) ? cleaning->ignored
                                                           : cleaning->unignored;
}

/* Where git cannot say what it tracks, no file is listed, and the effect is judged afterwards. */
static void add_untracked(Removal *removal, const SimpleCommand *simple)
{
    guint program = simple_program(simple);
    g_autofree char *folder = NULL;

    removal->has_unnamed_files = TRUE;
    if (simple_has_option(simple, program, "-e|--exclude"))
        return;
    Cleaning cleaning = {
        .workspace = removal->workspace,
        .repository = repository_new(removal->project->root),
        .ignored = simple_has_option(simple, program, "-x|-X"),
        .unignored = !simple_has_option(simple, program, "-X"),
        .folders = simple_has_option(simple, program, "-d"),
    };
    first_argument(simple, &folder);
    if (repository_git_dir(cleaning.repository) &&
        add_operands(removal, simple, is_cleaned, &cleaning) == 0)
        add_operand(removal, folder, ".", is_cleaned, &cleaning);
    repository_free(cleaning.repository);
}

void removal_find_files(Removal *removal, const SimpleCommand *simple, RemovalKind files)
{
    switch (files) {
    case REMOVES_NO_FILES:
        break;
    case REMOVES_OPERANDS:
        add_removed(removal, simple,
                    simple_has_option(simple, simple_program(simple), "-r|-R|--recursive"));
        break;
    case REMOVES_TREES:
        add_removed(removal, simple, TRUE);
        break;
    case REMOVES_FIND:
        add_found(removal, simple, FALSE);
        break;
    case REMOVES_UNTRACKED:
        add_untracked(removal, simple);
        break;
    case REMOVES_UNKNOWN:
        removal->has_unnamed_files = TRUE;
        break;
    }
}
