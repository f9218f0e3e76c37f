/* Agent Skills: the prompt has each one's name and description, and the `skill` tool the rest. */
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/string-list.h"
#include "core/base/text.h"
#include "core/policy/trust.h"
#include "tools/instructions.h"
#include "tools/skillfile.h"

enum {
    LISTED_FILES = 50,
};

/* Where a skill is. In the project `path` is from the root, and is read through the view. */
typedef struct {
    char *path;
    gboolean in_project;
} SkillFolder;

typedef struct {
    Tool tool;
    GHashTable *places; /* By name. */
} Skills;

static const char *const usual_folders[] = { SKILL_FOLDER, ".claude/skills" };

static void skill_place_free(gpointer place)
{
    g_free(((SkillFolder *)place)->path);
    g_free(place);
}

/* As workspace_list() gives them, but never NULL. */
static GPtrArray *list_folder(const ToolEnv *env, const char *path, gboolean in_project)
{
    g_autofree char *whole = g_canonicalize_filename(path, env->project->root);
    GPtrArray *names = in_project ? workspace_list(env->workspace, whole, NULL) : NULL;
    g_autoptr(GDir) folder = in_project ? NULL : g_dir_open(path, 0, NULL);

    if (names)
        return names;
    names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        g_ptr_array_add(names,
                        g_strconcat(name, g_file_test(child, G_FILE_TEST_IS_DIR) ? "/" : "", NULL));
    }
    g_ptr_array_sort(names, text_compare);
    return names;
}

static char *read_in(const ToolEnv *env, const SkillFolder *place, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(place->path, name, NULL);

    return place->in_project ? instructions_read(env, path, error)
                             : instructions_read_own(path, error);
}

static SkillFile *load(const ToolEnv *env, const SkillFolder *place, GError **error)
{
    g_autoptr(GPtrArray) names = list_folder(env, place->path, place->in_project);
    const char *name = SKILL_FILE;

    /* A person may write the name in any letter case. Capitals are sorted first, and win. */
    for (guint i = names->len; i-- > 0;)
        if (!g_ascii_strcasecmp(names->pdata[i], SKILL_FILE))
            name = names->pdata[i];
    g_autofree char *text = read_in(env, place, name, error);

    return text ? skill_file_parse(text, error) : NULL;
}

/* The tool */

static GPtrArray *other_files(const ToolEnv *env, const SkillFolder *place)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(folders, g_strdup(""));
    for (guint f = 0; f < MIN(folders->len, LISTED_FILES); f++) {
        g_autofree char *path = g_build_filename(place->path, folders->pdata[f], NULL);
        g_autoptr(GPtrArray) names = list_folder(env, path, place->in_project);

        for (guint i = 0; i < names->len; i++) {
            const char *name = names->pdata[i];
            if (name[0] != '.' && g_ascii_strcasecmp(name, SKILL_FILE) != 0)
                g_ptr_array_add(g_str_has_suffix(name, "/") ? folders : files,
                                g_strconcat(folders->pdata[f], name, NULL));
        }
    }
    return files;
}

static gboolean give_body(Call *call, const SkillFolder *place, GError **error)
{
    g_autoptr(SkillFile) skill = load(call->env, place, error);
    g_autoptr(GPtrArray) files = other_files(call->env, place);

    if (!skill)
        return FALSE;
    g_string_append(call->text, skill->body);
    if (files->len == 0)
        return TRUE;
    guint unlisted = files->len - MIN(files->len, LISTED_FILES);
    g_ptr_array_set_size(files, (int)(files->len - unlisted));
    g_autofree char *list = text_join(files, ", ");
    if (place->in_project)
        g_string_append_printf(call->text, "\n\n[Its files are in %s/%s", call->env->project->root,
                               place->path);
    else
        g_string_append(call->text, "\n\n[Commands cannot see its files; pass one as `file`");
    g_string_append_printf(call->text, ": %s", list);
    if (unlisted)
        g_string_append_printf(call->text, " and %u more", unlisted);
    g_string_append_c(call->text, ']');
    return TRUE;
}

/* Only what other_files() finds is given, so no argument reaches out of the skill's folder. */
static gboolean give_file(Call *call, const SkillFolder *place, const char *file, GError **error)
{
    g_autoptr(GPtrArray) files = other_files(call->env, place);
    const char *name = g_str_has_prefix(file, "./") ? file + 2 : file;
    g_autofree char *path = g_build_filename(place->path, name, NULL);

    if (!string_list_has(files, name))
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "The skill has no file %s. Call it without `file` for the list.", file);
    g_autofree char *text =
        call_permit(call, path, error) ? read_in(call->env, place, name, error) : NULL;
    if (text)
        g_string_append(call->text, *text ? text : "[The file is empty.]");
    return text != NULL;
}

static gboolean skill_run(Call *call, GError **error)
{
    const Skills *skills = call->tool->data;
    const char *name = json_string(call->args, "name", "");
    const char *file = json_string(call->args, "file", "");
    const SkillFolder *place = g_hash_table_lookup(skills->places, name);

    if (!place) {
        g_autofree char **names = (char **)g_hash_table_get_keys_as_array(skills->places, NULL);
        g_autofree char *list = g_strjoinv(", ", names);
        return error_set(error, BELAY_ERROR_ARGUMENT, "There is no skill %s. Choose from: %s.",
                         name, list);
    }
    if (*file && g_ascii_strcasecmp(file, SKILL_FILE) != 0)
        return give_file(call, place, file, error);
    return call_permit(call, NULL, error) && give_body(call, place, error);
}

static const Tool tool_skill = {
    .name = "skill",
    .description = "Load a skill's instructions, or one of its files.",
    .schema = "{\"type\":\"object\",\"required\":[\"name\"],\"properties\":{"
              "\"name\":{\"type\":\"string\"},\"file\":{\"type\":\"string\"}}}",
    .effect = TOOL_READS,
    .subject = "name",
    .lasting = TRUE,
    .run = skill_run,
};

/* Finding them */

typedef struct {
    const ToolEnv *env;
    GHashTable *places;
    GString *catalogue;
    GPtrArray *warnings;
} SkillScan;

static void scan_skill(SkillScan *scan, const SkillFolder *place)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SkillFile) skill = load(scan->env, place, &error);
    g_autofree char *name = g_path_get_basename(place->path);

    if (!skill) {
        if (!error_is(error, BELAY_ERROR_NOT_FOUND))
            g_ptr_array_add(scan->warnings, g_strdup_printf("The skill in %s is not used. %s",
                                                            place->path, error->message));
        return;
    }
    if (skill->for_people)
        return;
    const char *flaw = skill_file_flaw(skill, name);
    if (flaw)
        g_ptr_array_add(scan->warnings, g_strdup_printf("The skill in %s: %s", place->path, flaw));
    char *key = text_headline(skill->name ? skill->name : name, 64);
    if (g_hash_table_contains(scan->places, key)) {
        g_free(key);
        return;
    }
    g_autofree char *description = text_headline(skill->description, SKILL_DESCRIPTION_CHARACTERS);
    g_string_append_printf(scan->catalogue, "- %s: %s\n", key, description);
    SkillFolder *kept = g_new(SkillFolder, 1);
    *kept = (SkillFolder){ g_strdup(place->path), place->in_project };
    g_hash_table_insert(scan->places, key, kept);
}

static void scan_folder(SkillScan *scan, const char *folder, gboolean in_project)
{
    g_autoptr(GPtrArray) names = list_folder(scan->env, folder, in_project);

    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        name[strcspn(name, "/")] = '\0';
        g_autofree char *path = g_build_filename(folder, name, NULL);
        scan_skill(scan, &(SkillFolder){ path, in_project });
    }
}

static void scan_side(SkillScan *scan, gboolean in_project)
{
    g_autofree char *own = paths_config("skills");

    if (!in_project)
        scan_folder(scan, own, FALSE);
    for (gsize i = 0; i < G_N_ELEMENTS(usual_folders); i++) {
        g_autofree char *folder =
            g_build_filename(in_project ? "" : g_get_home_dir(), usual_folders[i], NULL);
        scan_folder(scan, folder, in_project);
    }
}

static gpointer skills_open(const ToolEnv *env, GPtrArray *tools, GString *prompt,
                            GPtrArray *warnings)
{
    Skills *skills = g_new(Skills, 1);
    g_autoptr(GString) catalogue = g_string_new(NULL);
    gboolean project_wins = trust_state(env->project) != TRUST_MISSING;

    skills->tool = tool_skill;
    skills->tool.data = skills;
    skills->places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, skill_place_free);
    SkillScan scan = { env, skills->places, catalogue, warnings };
    scan_side(&scan, project_wins);
    scan_side(&scan, !project_wins);
    if (catalogue->len == 0)
        return skills;
    g_ptr_array_add(tools, &skills->tool);
    g_string_append_printf(prompt,
                           "\n\n# Skills\nWhen one fits the task, load it with `skill` first.\n%s"
                           "To keep what you learned as a new skill, write " SKILL_FOLDER
                           "/NAME/" SKILL_FILE " at the project's root.\n",
                           catalogue->str);
    return skills;
}

static void skills_close(gpointer state)
{
    Skills *skills = state;

    g_hash_table_unref(skills->places);
    g_free(skills);
}

const ToolSource source_skills = {
    .open = skills_open,
    .close = skills_close,
};
