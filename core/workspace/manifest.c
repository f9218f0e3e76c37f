#include "core/workspace/manifest.h"

#include "core/base/glob.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/workspace/tree.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

const Ecosystem ecosystems[] = {
    { "package.json;pnpm-workspace.yaml",
      "package-lock.json;npm-shrinkwrap.json;yarn.lock;pnpm-lock.yaml;bun.lock;bun.lockb",
      "node_modules", PACKAGES_NODE },
    { "pyproject.toml;setup.py;setup.cfg;Pipfile;" REQUIREMENT_FILES,
      "uv.lock;poetry.lock;pdm.lock;Pipfile.lock", ".venv;venv;env", PACKAGES_PYTHON },
    { "Cargo.toml", "Cargo.lock", "", PACKAGES_UNREAD },
    { "composer.json", "composer.lock", "vendor", PACKAGES_UNREAD },
    { "go.mod", "go.sum", "vendor", PACKAGES_UNREAD },
    { "Gemfile", "Gemfile.lock", "vendor", PACKAGES_UNREAD },
    { "mix.exs", "mix.lock", "deps", PACKAGES_UNREAD },
    { "Podfile", "Podfile.lock", "Pods", PACKAGES_UNREAD },
    { "bower.json", "", "bower_components", PACKAGES_UNREAD },
    { ".terraform.lock.hcl", "", ".terraform", PACKAGES_UNREAD },
    { 0 },
};

const char *const manifest_install_scripts[] = {
    "preinstall",
    "install",
    "postinstall",
    "preprepare",
    "prepare",
    "postprepare",
    "prepublish",
    "pre-install-cmd",
    "post-install-cmd",
    "pre-update-cmd",
    "post-update-cmd",
    "pre-autoload-dump",
    "post-autoload-dump",
    NULL,
};

/* Files */

gboolean manifest_is_among(const char *patterns, const char *path)
{
    g_auto(GStrv) each = g_strsplit(patterns, ";", -1);

    for (char **pattern = each; *pattern; pattern++)
        if (glob_matches_path(*pattern, path))
            return TRUE;
    return FALSE;
}

gboolean ecosystem_locks_with(const Ecosystem *ecosystem, const char *path)
{
    return manifest_is_among(ecosystem->locks, path);
}

gboolean ecosystem_installs_into(const Ecosystem *ecosystem, const char *folder)
{
    return manifest_is_among(ecosystem->folders, folder);
}

const Ecosystem *ecosystem_of_file(const char *path)
{
    for (const Ecosystem *each = ecosystems; each->manifests; each++)
        if (manifest_is_among(each->manifests, path) || manifest_is_among(each->locks, path))
            return each;
    return NULL;
}

char *manifest_folder(const char *path)
{
    g_autofree char *folder = path_parent(path);

    return g_str_has_suffix(path, ".txt") && g_str_equal(path_name(folder), "requirements")
               ? path_parent(folder)
               : g_steal_pointer(&folder);
}

/* Requirements */

void requirement_free(gpointer data)
{
    Requirement *requirement = data;

    g_free(requirement->name);
    g_free(requirement->range);
    g_free(requirement->extras);
    g_free(requirement->group);
    g_free(requirement->text);
    g_free(requirement->file);
    g_free(requirement);
}

char *requirement_python_name(const char *name)
{
    return g_strdelimit(g_ascii_strdown(name, -1), "_.", '-');
}

static char *without_spaces(const char *text, gsize length)
{
    GString *kept = g_string_new(NULL);

    for (gsize i = 0; i < length; i++)
        if (!strchr(" \t\r()", text[i]))
            g_string_append_c(kept, text[i]);
    return g_string_free(kept, FALSE);
}

Requirement *requirement_parse(const char *text)
{
    const char *at = text + strspn(text, " \t");
    gsize length = strspn(at, NAME_CHARACTERS);

    if (!g_ascii_isalnum(*at) || (at[length] && strchr("+:/", at[length])))
        return NULL; /* An option, an address or a path. */
    Requirement *requirement = g_new0(Requirement, 1);
    g_autofree char *name = g_strndup(at, length);
    requirement->name = requirement_python_name(name);
    at += length + strspn(at + length, " \t");
    if (*at == '[' && strchr(at, ']')) {
        g_autofree char *list = without_spaces(at + 1, strcspn(at + 1, "]"));
        g_autofree char *closed = g_strconcat(",", list, ",", NULL);
        requirement->extras = requirement_python_name(closed);
        at = strchr(at, ']') + 1;
    }
    requirement->range = without_spaces(at, strcspn(at, ";#\\"));
    const char *marker = strchr(at, ';'), *hash = strchr(at, '#');
    /* A comment starts after a blank. Any other # is part of an address. */
    if (marker && hash && hash < marker && g_ascii_isspace(hash[-1]))
        marker = NULL;
    g_auto(GStrv) parts =
        g_regex_split_simple("extra\\s*==\\s*[\"']([^\"']+)", marker ? marker : "", 0, 0);
    requirement->optional = marker != NULL;
    requirement->is_extra = parts[0] && parts[1];
    requirement->group = requirement->is_extra ? requirement_python_name(parts[1]) : NULL;
    return requirement;
}

/* Compares as many leading numbers as `bound` has, but at most `parts`. */
static int compare_versions(const char *version, const char *bound, guint parts)
{
    for (char *rest; parts > 0 && g_ascii_isdigit(*bound); parts--) {
        guint64 ours = g_ascii_strtoull(version, &rest, 10);
        version = rest + (*rest == '.');
        guint64 theirs = g_ascii_strtoull(bound, &rest, 10);
        bound = *rest == '.' ? rest + 1 : "";
        if (ours != theirs)
            return ours < theirs ? -1 : 1;
    }
    return 0;
}

static gboolean clause_allows(const char *clause, const char *version)
{
    gsize length = strspn(clause, "^~=<>!");
    g_autofree char *sign = g_strndup(clause, length);
    const char *bound = clause + length;
    int order = compare_versions(version, bound, G_MAXUINT);

    if (!g_ascii_isdigit(*bound) || *sign == '!')
        return TRUE;
    if (*sign == '^' || *sign == '~') {
        gboolean fixes_minor = g_str_equal(sign, "~") || g_str_has_prefix(clause, "^0.");
        return order >= 0 && compare_versions(version, bound, fixes_minor ? 2 : 1) == 0;
    }
    if (*sign == '>')
        return order >= 0;
    return *sign == '<' ? order < 0 || (order == 0 && sign[1] == '=') : order == 0;
}

gboolean requirement_allows(const Requirement *requirement, const char *version)
{
    g_auto(GStrv) clauses = g_strsplit_set(requirement->range, ", ", -1);

    /* Alternatives, spans, addresses and a sign apart from its number are not read. */
    if (!g_ascii_isdigit(*version) ||
        g_regex_match_simple("[|:/@]| - |[=<>^~] ", requirement->range, 0, 0))
        return TRUE;
    for (char **clause = clauses; *clause; clause++)
        if (!clause_allows(*clause, version))
            return FALSE;
    return TRUE;
}

/* Reading manifests */

static const char *const node_keys[] = { "dependencies", "devDependencies", "optionalDependencies",
                                         "peerDependencies", NULL };

static void read_package_json(const char *text, GPtrArray *requirements)
{
    g_autoptr(cJSON) manifest = json_parse(text, -1, NULL);
    const cJSON *item;

    for (const char *const *key = node_keys; *key; key++)
        cJSON_ArrayForEach (item, json_get(manifest, *key)) {
            if (!item->string || !cJSON_IsString(item))
                continue;
            Requirement *requirement = g_new0(Requirement, 1);
            requirement->name = g_strdup(item->string);
            requirement->range = g_strdup(item->valuestring);
            requirement->optional = key - node_keys >= 2;
            requirement->group = key - node_keys == 1 ? g_strdup("dev") : NULL;
            g_ptr_array_add(requirements, requirement);
        }
}

static Requirement *add_parsed(GPtrArray *requirements, const char *text)
{
    Requirement *requirement = requirement_parse(text);

    if (requirement)
        g_ptr_array_add(requirements, requirement);
    return requirement;
}

typedef struct {
    GPtrArray *requirements;
    char *section, *key;
    int depth; /* Of brackets, inside the value of `key`. */
} TomlReader;

/* A string in the value of the reader's key. */
static void read_toml_string(const TomlReader *reader, const char *value, gboolean is_first)
{
    const char *section = reader->section;
    gboolean is_extra = g_str_equal(section, "project.optional-dependencies");
    gboolean is_group = g_str_equal(section, "dependency-groups");
    gboolean by_name =
        g_str_has_suffix(section, "packages") ||
        (g_str_has_prefix(section, "tool.poetry") && g_str_has_suffix(section, "dependencies"));
    gboolean is_list =
        is_extra || is_group || g_str_has_suffix(section, "dev-dependencies") ||
        (g_str_equal(section, "project") && g_str_equal(reader->key, "dependencies")) ||
        g_str_equal(reader->key, "dev-dependencies");

    if (by_name && is_first && !g_str_has_prefix(section, "tool.setuptools") &&
        !g_str_equal(reader->key, "python")) {
        g_autofree char *line = g_strconcat(reader->key, " ", value, NULL);
        add_parsed(reader->requirements, line);
    }
    Requirement *requirement = is_list && !by_name ? add_parsed(reader->requirements, value) : NULL;
    if (requirement && (is_extra || is_group) && !requirement->group) {
        requirement->group = g_strdup(reader->key);
        requirement->is_extra = is_extra;
        requirement->text = is_group ? g_strdup(value) : NULL;
    }
}

static void read_toml_line(TomlReader *reader, char *line)
{
    char *equals = reader->depth ? NULL : strchr(line, '=');
    gboolean is_first = !reader->depth;

    if (!reader->depth && *line == '[') {
        g_free(reader->section);
        reader->section = without_spaces(line + 1, strcspn(line + 1, "]"));
        return;
    }
    if (!reader->depth && (!equals || *line == '#'))
        return;
    if (equals) {
        g_free(reader->key);
        reader->key = g_strstrip(g_strdelimit(g_strndup(line, equals - line), "\"'", ' '));
    }
    for (char *at = equals ? equals : line; *at && *at != '#'; at++) {
        char *end = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
        reader->depth = MAX(reader->depth + (*at == '[') - (*at == ']'), 0);
        if (!end)
            continue;
        g_autofree char *before = g_strndup(line, at + 1 - line);
        g_autofree char *value = g_strndup(at + 1, end - at - 1);
        if (!g_regex_match_simple("include-group\\s*=\\s*[\"']$", before, 0, 0))
            read_toml_string(reader, value, is_first);
        is_first = FALSE;
        at = end;
    }
}

/* Enough of TOML for the lists and tables of dependencies in pyproject.toml and a Pipfile. */
static void read_toml(char **lines, GPtrArray *requirements)
{
    TomlReader reader = { requirements, g_strdup(""), g_strdup(""), 0 };

    for (; *lines; lines++)
        read_toml_line(&reader, g_strstrip(*lines));
    g_free(reader.section);
    g_free(reader.key);
}

/* setup.py is a program, so any string or line in it may be a requirement. */
static void read_loosely(const char *text, GPtrArray *requirements)
{
    g_auto(GStrv) pieces = g_strsplit_set(text, "\"'\n", -1);

    for (char **piece = pieces; *piece; piece++) {
        Requirement *requirement = add_parsed(requirements, *piece);
        if (requirement)
            requirement->optional = TRUE;
    }
}

void manifest_read(const char *path, const char *text, GPtrArray *requirements)
{
    const char *name = path_name(path);
    guint first = requirements->len;

    if (!text)
        return;
    text = text_skip_bom(text);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (g_str_equal(name, "package.json"))
        read_package_json(text, requirements);
    else if (manifest_is_among("pyproject.toml;Pipfile", name))
        read_toml(lines, requirements);
    else if (manifest_is_among("setup.py;setup.cfg", name))
        read_loosely(text, requirements);
    for (char **line = lines; *line && manifest_is_among(REQUIREMENT_FILES, path); line++)
        add_parsed(requirements, *line);
    for (guint i = first; i < requirements->len; i++)
        ((Requirement *)requirements->pdata[i])->file = g_strdup(path);
}

/* All in a manifest that bears on an install, where belay can tell that from the rest. */
static char *install_text(const char *path, const char *text)
{
    g_autoptr(GPtrArray) requirements = g_ptr_array_new_with_free_func(requirement_free);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    static const char *const steering[] = { "overrides", "resolutions", "workspaces", "pnpm" };

    if (!manifest_is_among("package.json;pyproject.toml;Pipfile;" REQUIREMENT_FILES, path))
        return g_strdup(text ? text : "");
    manifest_read(path, text, requirements);
    g_auto(GStrv) list =
        g_strsplit(text && manifest_is_among(REQUIREMENT_FILES, path) ? text : "", "\n", -1);
    for (char **line = list; *line; line++)
        if (g_regex_match_simple("^([-./]|[^#]*://)", g_strstrip(*line), 0, 0))
            g_ptr_array_add(lines, g_strdup(*line)); /* An option, a path or an address. */
    for (guint i = 0; i < requirements->len; i++) {
        const Requirement *each = requirements->pdata[i];
        g_ptr_array_add(lines, g_strjoin(" ", each->name, each->range, each->extras, NULL));
    }
    g_autoptr(cJSON) json = text ? json_parse(text, -1, NULL) : NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(steering); i++)
        if (json_get(json, steering[i]))
            g_ptr_array_add(lines, json_print(json_get(json, steering[i])));
    for (const char *const *name = manifest_install_scripts; *name; name++)
        if (json_get(json_get(json, "scripts"), *name))
            g_ptr_array_add(lines, json_print(json_get(json_get(json, "scripts"), *name)));
    g_ptr_array_sort(lines, text_compare);
    return text_join(lines, "\n");
}

gboolean manifest_differs(const char *path, const char *before, const char *after)
{
    g_autofree char *old = install_text(path, before);
    g_autofree char *new = install_text(path, after);

    return !g_str_equal(old, new);
}
