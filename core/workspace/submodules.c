/* An accept carries files, and never git's state. So the files of a submodule that the agent
 * filled, added, moved or checked out anew stay pending, and the user is told the git command that
 * brings them whole. Once that has run, what is still pending is what the agent changed by hand. */
#include "core/workspace/submodules.h"

#include "core/base/checkout.h"
#include "core/base/child.h"
#include "core/base/text.h"
#include "core/workspace/git-index.h"

#define MODULES_FILE ".gitmodules"
#define MAX_FILE_BYTES (1 << 20)

typedef struct {
    char *name, *url;
    char *real_path, *view_path; /* NULL on a side whose .gitmodules lacks it. */
} Submodule;

static void submodule_free(gpointer data)
{
    Submodule *module = data;

    g_free(module->name);
    g_free(module->url);
    g_free(module->real_path);
    g_free(module->view_path);
    g_free(module);
}

static char *read_text(int root, const char *path)
{
    g_auto(Fd) fd = tree_open(root, path);
    g_autoptr(GBytes) bytes = tree_read(fd, MAX_FILE_BYTES);

    return bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

/* `key` is an entry's path. */
static char *read_in_view(Workspace *ws, const char *key)
{
    ViewLayer *layer = ws_layer(ws, &key);
    struct stat st;

    return read_text(layer->ops->locate(layer, key, &st), key);
}

static Submodule *find_or_add(GPtrArray *modules, const char *name)
{
    for (guint i = 0; i < modules->len; i++)
        if (g_str_equal(((Submodule *)modules->pdata[i])->name, name))
            return modules->pdata[i];
    Submodule *module = g_new0(Submodule, 1);
    module->name = g_strdup(name);
    g_ptr_array_add(modules, module);
    return module;
}

static void add_side(Workspace *ws, GPtrArray *modules, gboolean in_view)
{
    g_autofree char *text =
        in_view ? read_in_view(ws, MODULES_FILE) : read_text(ws->layers[0]->real, MODULES_FILE);
    g_autoptr(GString) input = g_string_new(text);
    g_autoptr(GPtrArray) settings =
        text ? git_index_list(&(GitIndex){ .root = "/" },
                              CHILD_ARGV("config", "--no-includes", "--file", "-", "-z", "--list"),
                              input, NULL)
             : NULL;

    for (guint i = 0; settings && i < settings->len; i++) {
        /* The groups come second to fourth. */
        g_auto(GStrv) parts = g_regex_split_simple("^submodule\\.(.+)\\.(path|url)\\n(.+)$",
                                                   settings->pdata[i], 0, 0);
        if (g_strv_length(parts) < 4)
            continue;
        Submodule *module = find_or_add(modules, parts[1]);
        char **field = g_str_equal(parts[2], "url") ? &module->url
                       : in_view                    ? &module->view_path
                                                    : &module->real_path;
        g_free(*field);
        *field = g_strdup(parts[3]);
    }
}

/* The commit that the agent last checked out in it, from its reflog. NULL if HEAD was left alone,
 * and after a commit of the agent's own, which the user could not fetch: `committed` is then set.
 */
static char *checked_out_commit(Workspace *ws, const Submodule *module, gboolean *committed)
{
    g_autofree char *absorbed = g_strdup_printf("/modules/%s/logs/HEAD", module->name);
    g_autofree char *inside = g_strdup_printf("%s/.git/logs/HEAD", module->view_path);
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);

    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        gboolean is_log = g_str_equal(entry->path, inside) ||
                          (classify_is_git(entry->path) && g_str_has_suffix(entry->path, absorbed));
        g_autofree char *log =
            is_log && entry_is_pending(entry) ? read_in_view(ws, entry->path) : NULL;
        const char *newline = log ? strrchr(g_strchomp(log), '\n') : NULL;
        const char *last = newline ? newline + 1 : log;
        if (!last ||
            !g_regex_match_simple("^[0-9a-f]{40,64} [0-9a-f]{40,64} ", last, G_REGEX_RAW, 0))
            continue;
        const char *id = strchr(last, ' ') + 1;
        *committed = strstr(last, "\tcommit") != NULL;
        return *committed ? NULL : g_strndup(id, strcspn(id, " "));
    }
    return NULL;
}

/* The command that does to the user's repository what the agent did to the submodule, or NULL. */
static char *needed_command(Workspace *ws, const Submodule *module, gboolean *committed)
{
    g_autofree char *from = text_shell_word(module->real_path ? module->real_path : "");
    g_autofree char *to = text_shell_word(module->view_path ? module->view_path : "");
    g_autofree char *url = text_shell_word(module->url ? module->url : "");

    if (!module->view_path)
        return module->real_path ? g_strdup_printf("git rm -- %s", from) : NULL;
    if (module->real_path && !g_str_equal(module->real_path, module->view_path))
        return g_strdup_printf("git mv -- %s %s", from, to);
    g_autofree char *folder = g_build_filename(ws->project->root, module->view_path, NULL);
    g_autoptr(Checkout) checkout = checkout_open(folder);
    g_auto(CheckoutHead) head = checkout_head(checkout);
    g_autofree char *commit = checked_out_commit(ws, module, committed);
    if (!module->real_path)
        return g_strdup_printf("git submodule add -- %s %s%s%s%s%s", url, to,
                               commit ? " && git -C " : "", commit ? to : "",
                               commit ? " checkout " : "", commit ? commit : "");
    if (!checkout)
        return g_strdup_printf("git submodule update --init --recursive -- %s", to);
    if (commit && g_strcmp0(commit, head.commit) != 0)
        return g_strdup_printf("git -C %s fetch; git -C %s checkout %s", to, to, commit);
    return NULL;
}

static gboolean holds(const Submodule *module, const char *path)
{
    return (module->real_path && path_within(path, module->real_path)) ||
           (module->view_path && path_within(path, module->view_path));
}

static gboolean is_named(const Submodule *module, const Selection *selection)
{
    for (char *const *path = selection->paths; path && *path; path++)
        if (holds(module, *path))
            return TRUE;
    return select_by_hunk(selection);
}

static gboolean is_edited(const Submodule *module, const GPtrArray *edits)
{
    for (guint i = 0; i < edits->len; i++)
        if (holds(module, ((const LedgerEdit *)edits->pdata[i])->path))
            return TRUE;
    return FALSE;
}

static void judge(Workspace *ws, const Submodule *module, const Selection *selection,
                  GPtrArray *held)
{
    const char *path = module->view_path ? module->view_path : module->real_path;
    gboolean committed = FALSE;
    g_autofree char *command = needed_command(ws, module, &committed);

    if (command && !is_named(module, selection)) {
        ws_notice(ws, TELL_USER,
                  "The submodule %s stays pending, since its files would arrive without their git "
                  "state. To get it whole, run this in the project's root, then accept again: %s",
                  path, command);
        g_ptr_array_add(held, g_strdup(path));
        if (g_strcmp0(module->real_path, module->view_path) == 0)
            return;
        g_ptr_array_add(held, g_strdup(MODULES_FILE)); /* The command changes it too. */
        if (module->real_path)
            g_ptr_array_add(held, g_strdup(module->real_path));
    } else if (command || committed) {
        ws_notice(ws, TELL_USER,
                  "You get the files of the submodule %s, but not what the agent did to its git "
                  "state: its commits, its HEAD, or its place in your repository.",
                  path);
    }
}

gboolean submodules_holds_path(const GPtrArray *held, const char *path)
{
    for (guint i = 0; i < held->len; i++)
        if (path_within(path, held->pdata[i]))
            return TRUE;
    return FALSE;
}

GPtrArray *submodules_hold_back(Workspace *ws, const Selection *selection, GPtrArray *edits,
                                Outcome *outcome)
{
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func(submodule_free);
    GPtrArray *held = g_ptr_array_new_with_free_func(g_free);

    if (edits->len && repository_git_dir(ws->repository)) {
        add_side(ws, modules, FALSE);
        add_side(ws, modules, TRUE);
    }
    for (guint i = 0; i < modules->len; i++)
        if (is_edited(modules->pdata[i], edits))
            judge(ws, modules->pdata[i], selection, held);
    for (guint i = edits->len; i-- > 0;)
        if (submodules_holds_path(held, ((const LedgerEdit *)edits->pdata[i])->path))
            g_ptr_array_remove_index(edits, i);
    for (guint i = outcome->paths->len; i-- > 0;)
        if (submodules_holds_path(held, outcome->paths->pdata[i]))
            g_ptr_array_remove_index(outcome->paths, i);
    return held;
}
