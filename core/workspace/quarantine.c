#include "core/workspace/quarantine.h"

#include <stdio.h>

#include "core/base/child.h"
#include "core/base/paths.h"

#define OBJECT_FILE "^([0-9a-f]{2}/[0-9a-f]{38,62}|pack/[\\w.-]+\\.(pack|idx))$"
#define LFS_FILE "^[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{64}$"

enum {
    PACK_COUNT_AT = 8, /* A pack's header ends in its count of objects, in four bytes. */
    PACK_HEADER_BYTES = 12,
};

/* git reads a list of folders with colons between them, each of which may be quoted as in C. */
static void append_alternate(GString *list, const char *folder)
{
    g_autofree char *objects = g_build_filename(folder, "objects", NULL);
    g_autofree char *escaped = g_strescape(objects, NULL);

    g_string_append_printf(list, "%s\"%s\"", g_str_has_suffix(list->str, "=") ? "" : ":", escaped);
}

/* It sees its own objects, the user's, and those of `below` unless that is NULL. */
static Quarantine *quarantine_new(const char *root, const char *folder, const char *below)
{
    Checkout *checkout = checkout_open(root);

    if (!checkout)
        return NULL;
    Quarantine *quarantine = g_new(Quarantine, 1);
    GString *alternates = g_string_new("GIT_ALTERNATE_OBJECT_DIRECTORIES=");
    append_alternate(alternates, checkout->common_dir);
    if (below)
        append_alternate(alternates, below);
    *quarantine = (Quarantine){ checkout, g_strdup(folder), g_new0(char *, 3) };
    quarantine->variables[0] = g_strdup_printf("GIT_OBJECT_DIRECTORY=%s/objects", folder);
    quarantine->variables[1] = g_string_free(alternates, FALSE);
    return quarantine;
}

Quarantine *quarantine_open(const Workspace *ws, const char *path)
{
    g_autofree char *root = g_build_filename(ws->project->root, path, NULL);
    g_autofree char *folder = g_build_filename(ws->folder, FOLDER_QUARANTINE, NULL);

    return quarantine_new(root, folder, NULL);
}

void quarantine_free(Quarantine *quarantine)
{
    checkout_free(quarantine->checkout);
    g_free(quarantine->folder);
    g_strfreev(quarantine->variables);
    g_free(quarantine);
}

/* Asking */

GString *quarantine_ask(const Quarantine *quarantine, const char *const *args, const GString *input,
                        GError **error)
{
    CheckoutRun run = { .variables = (const char *const *)quarantine->variables, .input = input };

    return checkout_run(quarantine->checkout, &run, args, error);
}

char *quarantine_line(const Quarantine *quarantine, const char *const *args)
{
    GString *line = quarantine_ask(quarantine, args, NULL, NULL);

    return line ? g_strchomp(g_string_free(line, FALSE)) : NULL;
}

GPtrArray *quarantine_list(const Quarantine *quarantine, const char *const *args,
                           const GString *input, GError **error)
{
    g_autoptr(GString) output = quarantine_ask(quarantine, args, input, error);
    GPtrArray *parts = output ? g_ptr_array_new_with_free_func(g_free) : NULL;

    for (gsize at = 0; output && at < output->len; at += strlen(output->str + at) + 1)
        g_ptr_array_add(parts, g_strdup(output->str + at));
    return parts;
}

char *quarantine_tree(const Quarantine *quarantine, const char *commit)
{
    g_autofree char *name = commit ? g_strconcat(commit, "^{tree}", NULL) : NULL;

    return quarantine_line(quarantine, name ? CHILD_ARGV("rev-parse", "--verify", "-q", name)
                                            : CHILD_ARGV("hash-object", "-t", "tree", "--stdin"));
}

/* Files of the view */

char *quarantine_entry_path(const Workspace *ws, const char *absolute)
{
    const char *common = repository_common_dir(ws->repository);

    if (path_within(absolute, ws->project->root))
        return g_strdup(absolute + strlen(ws->project->root) + 1);
    return path_within(absolute, common) ? g_strconcat(OUTER_GIT, absolute + strlen(common), NULL)
                                         : NULL;
}

gboolean quarantine_copy_out(Workspace *ws, const LedgerEntry *entry, int root, const char *path,
                             GError **error)
{
    g_autofree char *above = path_parent(path);
    g_auto(Fd) parent = tree_make_folder(root, above);

    return (parent >= 0 && sync_extract(ws, entry->path, &entry->shown, parent, path_name(path))) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot copy %s", entry->path);
}

/* The agent's files under a folder of the repository whose paths from there match `pattern`.
 * `skipped` gets the length of what comes before those paths. */
static GPtrArray *new_files(Workspace *ws, const Quarantine *quarantine, const char *folder,
                            const char *pattern, gsize *skipped)
{
    g_autofree char *absolute = g_build_filename(quarantine->checkout->common_dir, folder, NULL);
    g_autofree char *prefix = quarantine_entry_path(ws, absolute);
    g_autoptr(GRegex) wanted = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    GPtrArray *found = g_ptr_array_new();

    *skipped = prefix ? strlen(prefix) + 1 : 0;
    for (guint i = 0; prefix && i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (S_ISREG(entry->shown.mode) && !entry->real.mode && path_within(entry->path, prefix) &&
            entry->path[*skipped - 1] && g_regex_match(wanted, entry->path + *skipped, 0, NULL))
            g_ptr_array_add(found, entry);
    }
    return found;
}

static gboolean make_folders(const char *folder, GError **error)
{
    g_autofree char *packs = g_build_filename(folder, "objects", "pack", NULL);

    return paths_make_folder(packs, error);
}

Quarantine *quarantine_open_unchecked(Workspace *ws, const Quarantine *quarantine, GError **error)
{
    g_autofree char *folder = g_build_filename(ws->folder, "unchecked", NULL);
    g_autofree char *objects = g_build_filename(folder, "objects", NULL);
    gsize skipped;
    g_autoptr(GPtrArray) files = new_files(ws, quarantine, "objects", OBJECT_FILE, &skipped);

    if (!paths_remove_tree(folder, error) || !make_folders(folder, error) ||
        !make_folders(quarantine->folder, error))
        return NULL;
    g_auto(Fd) root = tree_root(objects);
    for (guint i = 0; i < files->len; i++) {
        const LedgerEntry *entry = files->pdata[i];
        const char *path = entry->path + skipped;
        g_autofree char *above = path_parent(path);
        g_auto(Fd) parent = tree_make_folder(root, above);
        if (linkat(ws->store.folder, entry->shown.id, parent, path_name(path), 0) < 0 &&
            !quarantine_copy_out(ws, entry, root, path, error))
            return NULL;
    }
    Quarantine *unchecked = quarantine_new(quarantine->checkout->root, folder, quarantine->folder);
    if (!unchecked)
        error_set(error, BELAY_ERROR_NOT_FOUND, "Your repository is gone.");
    return unchecked;
}

void quarantine_close_unchecked(Quarantine *unchecked)
{
    paths_remove_tree(unchecked->folder, NULL);
    quarantine_free(unchecked);
}

/* Moving objects */

/* Fails unless all that `tips` need is there. */
static GString *list_objects(const Quarantine *quarantine, const GString *tips, GError **error)
{
    return quarantine_ask(quarantine,
                          CHILD_ARGV("rev-list", "--objects", "--missing=allow-promisor", "--stdin",
                                     "--not", "--branches", "--tags", "--remotes"),
                          tips, error);
}

/* Packs those objects of `tips` that only `from` has, for the git that has `variables`. */
static gboolean send_pack(const Quarantine *from, char **variables, const GString *tips,
                          GError **error)
{
    g_autoptr(GString) names = list_objects(from, tips, error);
    g_autoptr(GString) pack =
        names ? quarantine_ask(from, CHILD_ARGV("pack-objects", "-q", "--local", "--stdout"), names,
                               error)
              : NULL;

    if (!pack)
        return FALSE;
    if (pack->len >= PACK_HEADER_BYTES && memcmp(pack->str + PACK_COUNT_AT, "\0\0\0", 4) == 0)
        return TRUE;
    g_autoptr(GString) said =
        checkout_run(from->checkout,
                     &(CheckoutRun){ .variables = (const char *const *)variables, .input = pack },
                     CHILD_ARGV("index-pack", "--stdin", "--fsck-objects"), error);
    return said != NULL;
}

gboolean quarantine_admit(const Quarantine *quarantine, const Quarantine *unchecked,
                          const GString *tips, GError **error)
{
    /* An object under a false name arrives under its true one, and is then found missing. */
    g_autoptr(GString) names = send_pack(unchecked, quarantine->variables, tips, error)
                                   ? list_objects(quarantine, tips, error)
                                   : NULL;

    return names != NULL;
}

/* Git LFS names a file by its SHA-256, as the store does with all but the very large. */
static gboolean release_lfs(Workspace *ws, const Quarantine *quarantine, GError **error)
{
    gsize skipped;
    g_autoptr(GPtrArray) files = new_files(ws, quarantine, "lfs/objects", LFS_FILE, &skipped);
    g_auto(Fd) common = tree_root(quarantine->checkout->common_dir);

    for (guint i = 0; i < files->len; i++) {
        const LedgerEntry *entry = files->pdata[i];
        g_autofree char *path = path_join("lfs/objects", entry->path + skipped);
        g_autofree char *above = path_parent(path);
        const char *temporary = "lfs/tmp/belay";
        if (!version_is_unread(&entry->shown) && !g_str_equal(entry->shown.id, path_name(path)))
            continue;
        unlinkat(common, temporary, 0);
        if (!quarantine_copy_out(ws, entry, common, temporary, error))
            return FALSE;
        g_auto(Fd) parent = tree_make_folder(common, above);
        if (renameat(common, temporary, parent, path_name(path)) < 0)
            return error_set_errno(error, BELAY_ERROR_FAILED, "Cannot write %s", entry->path);
    }
    return TRUE;
}

gboolean quarantine_release(Workspace *ws, const Quarantine *quarantine, const GString *tips,
                            GError **error)
{
    return fault_allows("the repository's objects", error) &&
           send_pack(quarantine, NULL, tips, error) && release_lfs(ws, quarantine, error);
}
