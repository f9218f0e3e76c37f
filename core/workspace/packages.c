#include "core/workspace/packages.h"

#include "core/base/json.h"

enum {
    MAX_TEXT_BYTES = 64 << 20,
    MAX_NESTING = 8, /* Of node_modules inside packages. */
};

/* Sides */

static int side_root(LayerSide side, const char *path, struct stat *st)
{
    if (!side.real)
        return side.layer->ops->locate(side.layer, path, st);
    return tree_stat(side.layer->real, path, st) ? side.layer->real : -1;
}

gboolean side_stat(LayerSide side, const char *path, struct stat *st)
{
    return side_root(side, path, st) >= 0;
}

char *side_text(LayerSide side, const char *path)
{
    struct stat st;
    int root = side_root(side, path, &st);
    g_auto(Fd) file = root >= 0 && S_ISREG(st.st_mode) ? tree_open(root, path) : -1;
    g_autoptr(GBytes) text = file < 0 ? NULL : tree_read(file, MAX_TEXT_BYTES);

    return text ? g_strdup(g_bytes_get_data(text, NULL)) : NULL;
}

GPtrArray *side_list(LayerSide side, const char *folder)
{
    g_auto(Fd) real = side.real ? tree_folder(side.layer->real, folder) : -1;
    GPtrArray *names = side.real ? tree_list(real, -1) : layer_list(side.layer, folder);

    for (guint i = 0; i < names->len; i++)
        *strchrnul(names->pdata[i], '/') = '\0';
    return names;
}

/* Packages */

static void package_free(gpointer data)
{
    Package *package = data;

    g_free(package->name);
    g_free(package->version);
    g_free(package->home);
    g_free(package->receipt);
    g_ptr_array_unref(package->requirements);
    g_free(package);
}

/* NULL where there is one of that name already. */
static Package *add_package(Packages *packages, const char *name, const char *version,
                            const char *home, const char *receipt)
{
    if (g_hash_table_contains(packages->by_name, name))
        return NULL;
    Package *package = g_new(Package, 1);
    *package = (Package){ .name = g_strdup(name),
                          .version = g_strdup(version),
                          .home = g_strdup(home),
                          .receipt = path_join(home, receipt),
                          .requirements = g_ptr_array_new_with_free_func(requirement_free) };
    g_hash_table_insert(packages->by_name, package->name, package);
    g_hash_table_insert(packages->owners, g_strdup(home), package);
    return package;
}

/* "NAME" and "@SCOPE/NAME". */
static GPtrArray *list_node_names(LayerSide side, const char *folder)
{
    g_autoptr(GPtrArray) top = side_list(side, folder);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < top->len; i++) {
        const char *name = top->pdata[i];
        g_autofree char *path = path_join(folder, name);
        g_autoptr(GPtrArray) inside = *name == '@' ? side_list(side, path) : NULL;
        for (guint j = 0; inside && j < inside->len; j++)
            g_ptr_array_add(names, path_join(name, inside->pdata[j]));
        if (!inside && *name != '.')
            g_ptr_array_add(names, g_strdup(name));
    }
    return names;
}

/* What the packages nested in a package ask for may be found at the top too. */
static void read_node_requirements(LayerSide side, const char *home, GPtrArray *all, guint depth)
{
    g_autofree char *file = path_join(home, "package.json");
    g_autofree char *nested = path_join(home, "node_modules");
    g_autofree char *text = side_text(side, file);
    g_autoptr(GPtrArray) names = list_node_names(side, nested);

    manifest_read(file, text, all);
    for (guint i = 0; depth < MAX_NESTING && i < names->len; i++) {
        g_autofree char *inner = path_join(nested, names->pdata[i]);
        read_node_requirements(side, inner, all, depth + 1);
    }
}

static void read_node(Packages *packages, LayerSide side)
{
    g_autoptr(GPtrArray) names = list_node_names(side, packages->root);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *home = path_join(packages->root, names->pdata[i]);
        g_autofree char *file = path_join(home, "package.json");
        g_autofree char *text = side_text(side, file);
        g_autoptr(cJSON) manifest = text ? json_parse(text, -1, NULL) : NULL;
        Package *package = add_package(packages, names->pdata[i],
                                       json_string(manifest, "version", ""), home, "package.json");
        struct stat st;
        package->is_elsewhere = side_stat(side, home, &st) && S_ISLNK(st.st_mode);
        read_node_requirements(side, home, package->requirements, 0);
    }
}

static char **lines_of(LayerSide side, const char *folder, const char *name)
{
    g_autofree char *path = path_join(folder, name);
    g_autofree char *text = side_text(side, path);

    return g_strsplit(text ? text : "", "\n", -1);
}

/* A row is "PATH,HASH,SIZE", with the path from site-packages, and in quotes if it has a comma. */
static void read_record_row(Packages *packages, Package *package, const char *row)
{
    gboolean quoted = *row == '"';
    g_autofree char *name = g_strndup(row + quoted, strcspn(row + quoted, quoted ? "\"" : ",\r"));
    g_autofree char *base = g_strconcat("/", packages->root, NULL);
    g_autofree char *absolute = g_canonicalize_filename(name, base);
    char *path = absolute + 1;

    for (gboolean more = *name != '\0'; more;) {
        more = g_hash_table_insert(packages->owners, g_strdup(path), package);
        char *slash = strrchr(path, '/');
        if (slash)
            *slash = '\0';
        more = more && slash && strlen(path) > strlen(packages->root);
    }
}

static void read_distribution(Packages *packages, LayerSide side, const char *folder_name)
{
    g_autofree char *stem = g_strndup(folder_name, strlen(folder_name) - strlen(".dist-info"));
    g_auto(GStrv) parts = g_strsplit(stem, "-", 2);
    g_autofree char *name = requirement_python_name(parts[0] ? parts[0] : "");
    g_autofree char *home = path_join(packages->root, folder_name);
    Package *package =
        add_package(packages, name, parts[0] && parts[1] ? parts[1] : "", home, "RECORD");

    if (!package)
        return;
    g_auto(GStrv) metadata = lines_of(side, home, "METADATA");
    for (char **line = metadata; *line && *g_strchomp(*line); line++) {
        Requirement *requirement = g_str_has_prefix(*line, "Requires-Dist:")
                                       ? requirement_parse(strchr(*line, ':') + 1)
                                       : NULL;
        if (requirement)
            g_ptr_array_add(package->requirements, requirement);
    }
    g_auto(GStrv) record = lines_of(side, home, "RECORD");
    for (char **row = record; *row; row++)
        read_record_row(packages, package, *row);
    g_autofree char *origin_path = path_join(home, "direct_url.json");
    g_autofree char *origin_text = side_text(side, origin_path);
    g_autoptr(cJSON) origin = origin_text ? json_parse(origin_text, -1, NULL) : NULL;
    package->is_elsewhere = json_true(json_get(origin, "dir_info"), "editable");
}

static void read_python(Packages *packages, LayerSide side)
{
    g_autoptr(GPtrArray) names = side_list(side, packages->root);

    for (guint i = 0; i < names->len; i++)
        if (g_str_has_suffix(names->pdata[i], ".dist-info"))
            read_distribution(packages, side, names->pdata[i]);
}

char *packages_root(LayerSide side, const char *folder)
{
    g_autofree char *lib = path_join(folder, "lib");
    g_autoptr(GPtrArray) pythons = side_list(side, lib);
    struct stat st;

    for (guint i = 0; i < pythons->len; i++) {
        g_autofree char *root = g_build_filename(lib, pythons->pdata[i], "site-packages", NULL);
        if (side_stat(side, root, &st))
            return g_steal_pointer(&root);
    }
    return g_strdup(folder);
}

Packages *packages_read(LayerSide side, const char *folder, PackageFormat format)
{
    Packages *packages = g_new(Packages, 1);

    *packages =
        (Packages){ .format = format,
                    .root = packages_root(side, folder),
                    .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, package_free),
                    .owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    if (format == PACKAGES_NODE)
        read_node(packages, side);
    else if (format == PACKAGES_PYTHON)
        read_python(packages, side);
    return packages;
}

void packages_free(Packages *packages)
{
    g_hash_table_unref(packages->owners);
    g_hash_table_unref(packages->by_name);
    g_free(packages->root);
    g_free(packages);
}

const Package *packages_owner(const Packages *packages, const char *path)
{
    const Package *owner = g_hash_table_lookup(packages->owners, path);
    g_autofree char *above = path_parent(path);

    /* Python's packages list each of their files. */
    if (owner || packages->format != PACKAGES_NODE || strlen(above) <= strlen(packages->root))
        return owner;
    return packages_owner(packages, above);
}

static void reach(const Packages *packages, const Requirement *from, GHashTable *followed,
                  GHashTable *names)
{
    const Package *package = g_hash_table_lookup(packages->by_name, from->name);

    if (!g_hash_table_add(followed, g_strconcat(from->name, " ", from->extras, NULL)))
        return;
    g_hash_table_add(names, from->name);
    for (guint i = 0; package && i < package->requirements->len; i++) {
        const Requirement *next = package->requirements->pdata[i];
        g_autofree char *group = g_strconcat(",", next->group, ",", NULL);
        if (!next->group || (from->extras && strstr(from->extras, group)))
            reach(packages, next, followed, names);
    }
}

GHashTable *packages_reach(const Packages *packages, const GPtrArray *requirements)
{
    g_autoptr(GHashTable) followed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < requirements->len; i++)
        reach(packages, requirements->pdata[i], followed, names);
    return names;
}

gboolean packages_is_cache(const char *name)
{
    static const char *const caches[] = { "__pycache__", ".cache", ".vite",  ".vite-temp",
                                          ".vitest",     ".tmp",   ".astro", ".DS_Store",
                                          ".lock",       NULL };

    return g_strv_contains(caches, name);
}
