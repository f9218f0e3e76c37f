#include "tools/apply-patch.h"

#include "core/base/error.h"
#include "tools/instructions.h"
#include "tools/patch.h"
#include "tools/web/web.h"
#include "tools/write.h"

/* What one section of the patch will do. */
typedef struct {
    const PatchFile *file;
    char *path, *resolved;
    char *moved_to, *resolved_to;
    char *command; /* That deletes or moves the file; or NULL. */
    Document *old; /* NULL for a new file, and for one that is only deleted or moved. */
    GBytes *after; /* NULL when the content stays. */
    char *text;    /* The same as the model would read it. */
} PatchStep;

static void step_clear(gpointer data)
{
    PatchStep *step = data;

    g_free(step->path);
    g_free(step->resolved);
    g_free(step->moved_to);
    g_free(step->resolved_to);
    g_free(step->command);
    g_clear_pointer(&step->old, document_free);
    g_bytes_unref(step->after);
    g_free(step->text);
}

static const char *tool_for(const PatchStep *step)
{
    return step->file->action == PATCH_ADD ? "write_file" : "edit_file";
}

static char *in_workdir(const Call *call, const char *path)
{
    const char *workdir = json_string(call->args, "workdir", NULL);

    return path && workdir && !g_path_is_absolute(path) ? g_build_filename(workdir, path, NULL)
                                                        : g_strdup(path);
}

/* The last name is kept as it is, so that a link is removed and not what it points to. */
static char *quote_for_command(const Call *call, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *resolved = workspace_resolve(call->env->workspace, folder, error);
    g_autofree char *start = resolved ? files_path_for_command(call->env->project, resolved) : NULL;
    g_autofree char *whole = start ? g_build_filename(start, name, NULL) : NULL;

    return whole ? g_shell_quote(whole) : NULL;
}

static gboolean permit_path(Call *call, const char *tool, const char *path, char **resolved,
                            GError **error)
{
    g_autoptr(Gate) gate = NULL;

    return (*resolved = workspace_resolve(call->env->workspace, path, error)) &&
           policy_judge_tool(call->env->policy, tool, TOOL_EDITS, *resolved, &gate, error) &&
           (!gate || call_ask(call, gate, error));
}

/* A deletion or a move is a command, and meets the same rules and gates as any other. */
static gboolean permit_command(Call *call, PatchStep *step, GError **error)
{
    g_autofree char *from = quote_for_command(call, step->path, error);
    g_autofree char *to =
        from && step->moved_to ? quote_for_command(call, step->moved_to, error) : NULL;
    g_autoptr(Gate) gate = NULL;
    Access access = ACCESS_VIEW;

    if (!from || (step->moved_to && (!to || !permit_path(call, "write_file", step->moved_to,
                                                         &step->resolved_to, error))))
        return FALSE;
    if (to) {
        g_autofree char *plain = g_shell_unquote(to, NULL), *folder = g_path_get_dirname(plain);
        g_autofree char *quoted = g_shell_quote(folder);
        step->command = g_strdup_printf("mkdir -p %s && mv -T %s %s", quoted, from, to);
    } else {
        step->command = g_strconcat("rm ", from, NULL);
    }
    return policy_judge_command(call->env->policy, step->command, &access, &gate, error) &&
           (!gate || call_ask(call, gate, error));
}

static gboolean permit(Call *call, PatchStep *step, GError **error)
{
    return permit_path(call, tool_for(step), step->path, &step->resolved, error) &&
           ((step->file->action != PATCH_DELETE && !step->moved_to) ||
            permit_command(call, step, error));
}

static gboolean work_out(Call *call, PatchStep *step, GError **error)
{
    Workspace *ws = call->env->workspace;
    FileTarget target = { step->path, step->resolved };
    const char *body = step->file->body->str;

    if (step->file->action == PATCH_ADD) {
        step->text = g_strdup(body);
        step->after = write_prepare(call, &target, body, &step->old, error);
        return step->after && files_is_writable(ws, step->path, error);
    }
    if (!files_mode(ws, step->path, error))
        return FALSE;
    if (step->moved_to && files_mode(ws, step->moved_to, NULL))
        return error_set(error, BELAY_ERROR_ARGUMENT, "%s exists already.", step->moved_to);
    if (!*body)
        return step->command || error_set(error, BELAY_ERROR_ARGUMENT, "Its section has no hunk.");
    return policy_check_unmasked(call->env->policy, body, error) &&
           files_is_writable(ws, step->path, error) &&
           (step->old = files_load(call, &target, error)) &&
           (step->text = patch_apply(step->old->text, body, error)) &&
           (step->after = document_encode(step->old, step->text, error));
}

/* A hook that guards a path sees each file as the call that would have had the same effect. */
static gboolean pass_hooks(Call *call, PatchStep *step, GError **error)
{
    g_autoptr(cJSON) edit = cJSON_CreateObject(), run = cJSON_CreateObject();

    json_set_string(edit, "path", step->path);
    if (step->file->action == PATCH_ADD) {
        json_set_string(edit, "content", step->text);
    } else {
        json_set_string(edit, "old_string", step->old ? step->old->text : "");
        json_set_string(edit, "new_string", step->text ? step->text : "");
    }
    json_set_string(run, "command", step->command);
    return call_pass_hooks(call, tool_for(step), edit, error) &&
           (!step->command || call_pass_hooks(call, "run_command", run, error));
}

static gboolean store(Call *call, const PatchStep *step, GError **error)
{
    FileTarget target = { step->path, step->resolved };
    GBytes *before = step->old ? step->old->stored : NULL;
    FileKnowledge knowledge =
        before ? files_knowledge(call, &target, before) : (FileKnowledge){ 0 };
    g_autofree char *so_far = g_strdup(call->text->str);

    g_string_append_printf(call->text, "%s %s.", before ? "Edited" : "Created", step->path);
    if (!files_store(call, &target, before, step->after, error)) {
        g_string_assign(call->text, so_far);
        return FALSE;
    }
    if (!before || knowledge.current)
        files_note_seen(call, &target, step->after, knowledge.unseen_line);
    g_string_append_c(call->text, '\n');
    return TRUE;
}

static gboolean carry_out(Call *call, PatchStep *step, GError **error)
{
    if (step->after && !store(call, step, error))
        return FALSE;
    if (!step->command)
        return TRUE;
    g_autoptr(CommandResult) ran = files_command(call, step->command, NULL, error);
    if (!ran)
        return FALSE;
    if (!command_result_passed(ran))
        return error_set(error, BELAY_ERROR_FAILED, "%s", g_strchomp(ran->err));
    g_string_append_printf(call->text, "%s %s%s%s.\n", step->moved_to ? "Moved" : "Deleted",
                           step->path, step->moved_to ? " to " : "",
                           step->moved_to ? step->moved_to : "");
    return TRUE;
}

/* Two spellings of one path would each be worked out from the old content. */
static gboolean are_distinct(const GArray *steps, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < steps->len; i++) {
        const PatchStep *step = &g_array_index(steps, PatchStep, i);

        if (!g_hash_table_add(seen, step->resolved) ||
            (step->moved_to && !g_hash_table_add(seen, step->resolved_to)))
            return error_set(error, BELAY_ERROR_ARGUMENT,
                             "Nothing was changed: the section for %s shares a file with another.",
                             step->path);
    }
    return TRUE;
}

static gboolean for_each(Call *call, GArray *steps, gboolean (*act)(Call *, PatchStep *, GError **),
                         const char *outcome, GError **error)
{
    for (guint i = 0; i < steps->len; i++) {
        PatchStep *step = &g_array_index(steps, PatchStep, i);

        if (act(call, step, error))
            continue;
        if (outcome)
            g_prefix_error(error, "%s, because of %s: ", outcome, step->path);
        return FALSE;
    }
    return TRUE;
}

static gboolean give_instructions(Call *call, PatchStep *step, G_GNUC_UNUSED GError **error)
{
    g_autoptr(Instructions) nested = instructions_find(call, step->resolved);

    instructions_give(nested, call);
    return TRUE;
}

gboolean apply_patch(Call *call, GError **error)
{
    g_autoptr(GPtrArray) files = patch_parse(json_string(call->args, "patch", ""), error);
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(PatchStep));

    if (!files || !web_allows_edit(call, error))
        return FALSE;
    g_array_set_clear_func(steps, step_clear);
    for (guint i = 0; i < files->len; i++) {
        const PatchFile *file = files->pdata[i];
        PatchStep step = { .file = file,
                           .path = in_workdir(call, file->path),
                           .moved_to = in_workdir(call, file->moved_to) };
        g_array_append_val(steps, step);
    }
    json_set_printf(call->result, "summary", "%u file%s", files->len, files->len == 1 ? "" : "s");
    /* Every gate comes first, since the user may edit files while one is open. */
    return for_each(call, steps, permit, NULL, error) && are_distinct(steps, error) &&
           for_each(call, steps, work_out, "Nothing was changed", error) &&
           for_each(call, steps, pass_hooks, "Nothing was changed", error) &&
           for_each(call, steps, carry_out, "The rest of the patch is not applied", error) &&
           for_each(call, steps, give_instructions, NULL, error);
}
