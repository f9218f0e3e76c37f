#include "tools/instructions.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/string-list.h"
#include "core/base/text.h"
#include "tools/document.h"

enum {
    FILE_BYTES = 1 << 20,
    SHOWN_BYTES = 32 << 10,
};

static const char *const file_names[] = { "AGENTS.md", "agents.md", "Agents.md",
                                          "CLAUDE.md", "claude.md", "Claude.md" };

char *instructions_read(const ToolEnv *env, const char *resolved, GError **error)
{
    g_autofree char *path = g_build_filename(env->project->root, resolved, NULL);
    g_autoptr(GBytes) stored = workspace_read(env->workspace, path, FILE_BYTES, error);
    g_autofree char *target = stored ? workspace_resolve(env->workspace, path, error) : NULL;
    g_autoptr(Gate) gate = NULL;

    if (!target)
        return NULL;
    if (!g_str_equal(target, resolved) &&
        (!policy_judge_tool(env->policy, "read_file", TOOL_READS, target, &gate, NULL) || gate)) {
        error_set(error, BELAY_ERROR_REFUSED, "%s leads to %s, which may not be read unasked.",
                  resolved, target);
        return NULL;
    }
    g_autoptr(Document) document = document_new(stored, resolved, error);
    g_autofree char *valid = document ? g_utf8_make_valid(document->text, -1) : NULL;
    return valid ? line_ends_strip(valid) : NULL;
}

char *instructions_read_own(const char *path, GError **error)
{
    g_autofree char *text = text_load(path, error);

    return text ? line_ends_strip(text) : NULL;
}

static void append_file(GString *out, const char *heading, char *text, GPtrArray *warnings)
{
    if (text_is_blank(text))
        return;
    g_autofree char *shown = text_clip(g_strchomp(text), SHOWN_BYTES, "The file has the rest.");
    if (warnings && strlen(text) > SHOWN_BYTES)
        g_ptr_array_add(warnings, g_strdup_printf("%s are longer than %d KiB, so the model gets "
                                                  "only their start and end.",
                                                  heading, SHOWN_BYTES >> 10));
    g_string_append_printf(out, "\n\n# %s\n%s\n", heading, shown);
}

/* `folder` is from the root, and "" for the root itself. TRUE if it has instructions. */
static gboolean append_folder(GString *out, const ToolEnv *env, const char *folder,
                              GPtrArray *warnings)
{
    for (gsize i = 0; i < G_N_ELEMENTS(file_names); i++) {
        g_autofree char *path = g_build_filename(folder, file_names[i], NULL);
        g_autoptr(GError) error = NULL;
        g_autofree char *text = instructions_read(env, path, &error);

        if (text) {
            g_autofree char *heading = g_strdup_printf(
                "Instructions in %s%s", path, *folder ? " (in that folder, these come first)" : "");
            append_file(out, heading, text, warnings);
            return TRUE;
        }
        if (warnings && !error_is(error, BELAY_ERROR_NOT_FOUND))
            g_ptr_array_add(warnings, g_strdup_printf("%s is not used. %s", path, error->message));
    }
    return FALSE;
}

/* For "a/b": "a", then "a/b". */
static GPtrArray *folders_down_to(const char *path)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

    for (const char *at = path; *at; at += *at == '/') {
        at = strchrnul(at, '/');
        g_ptr_array_add(folders, g_strndup(path, at - path));
    }
    return folders;
}

static GPtrArray *folders_in_prompt(const Project *project)
{
    const char *start = project->start + strlen(project->root);

    return folders_down_to(start + (*start == '/'));
}

Instructions *instructions_find(const Call *call, const char *resolved)
{
    Instructions *found = g_new(Instructions, 1);
    gboolean nested = !g_path_is_absolute(resolved) && !g_str_equal(resolved, ".");
    g_autoptr(GPtrArray) folders = folders_down_to(nested ? resolved : "");
    g_autoptr(GPtrArray) known = folders_in_prompt(call->env->project);

    found->text = g_string_new(NULL);
    found->keys = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < folders->len; i++) {
        const char *folder = folders->pdata[i];
        g_autofree char *key =
            g_strdup_printf("instructions %" G_GINT64_FORMAT " %s", call->epoch, folder);

        if (!string_list_has(known, folder) && !call_noted(call, key) &&
            append_folder(found->text, call->env, folder, NULL))
            g_ptr_array_add(found->keys, g_steal_pointer(&key));
    }
    return found;
}

void instructions_give(const Instructions *instructions, Call *call)
{
    g_string_append(call->text, instructions->text->str);
    for (guint i = 0; i < instructions->keys->len; i++)
        call_note(call, instructions->keys->pdata[i], "given");
}

void instructions_free(Instructions *instructions)
{
    g_string_free(instructions->text, TRUE);
    g_ptr_array_unref(instructions->keys);
    g_free(instructions);
}

static char *own_file(void)
{
    for (gsize i = 0; !g_ascii_strcasecmp(file_names[i], file_names[0]); i++) {
        g_autofree char *path = paths_config(file_names[i]);

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return paths_config(file_names[0]);
}

static gpointer instructions_open(const ToolEnv *env, G_GNUC_UNUSED GPtrArray *tools,
                                  GString *prompt, GPtrArray *warnings)
{
    g_autofree char *own_path = own_file();
    g_autoptr(GError) error = NULL;
    g_autofree char *own = instructions_read_own(own_path, &error);
    g_autoptr(GPtrArray) folders = folders_in_prompt(env->project);

    if (own)
        append_file(prompt, "The user's instructions for every project", own, warnings);
    else if (!error_is(error, BELAY_ERROR_NOT_FOUND))
        g_ptr_array_add(warnings, g_strdup(error->message));
    append_folder(prompt, env, "", warnings);
    for (guint i = 0; i < folders->len; i++)
        append_folder(prompt, env, folders->pdata[i], warnings);
    return NULL;
}

const ToolSource source_instructions = {
    .open = instructions_open,
    .close = g_free,
};
