/* edit_file: replaces a piece of a file, and leaves every other byte. */
#include "core/agent/reply-check.h"
#include "core/base/error.h"
#include "tools/apply-patch.h"
#include "tools/files.h"
#include "tools/notebook.h"

/* A notebook is edited by its cells. What is in none of them may be in its JSON, such as the
 * kernel's name. */
static Splice *splice_notebook(const char *json, const char *old, const char *fresh, gboolean all,
                               const char **unit, GError **error)
{
    g_autoptr(GError) problem = NULL;
    Splice *in_cells = notebook_splice(json, old, fresh, all, &problem);

    if (in_cells) {
        *unit = "cell";
        return in_cells;
    }
    g_autoptr(Splice) in_json = splice_new(json, old, fresh, all, NULL);
    g_autofree char *cells = in_json ? notebook_render(in_json->text) : NULL;
    if (cells)
        return g_steal_pointer(&in_json);
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}

/* `edit` has old_string, new_string and replace_all. `unit` is what the splice's line counts. */
static Splice *splice_edit(Call *call, const FileTarget *target, const char *text,
                           const cJSON *edit, const char **unit, GError **error)
{
    const char *old = json_string(edit, "old_string", "");
    const char *fresh = json_string(edit, "new_string", NULL);
    gboolean all = json_true(edit, "replace_all");

    if (!*old || !fresh) {
        error_set(error, BELAY_ERROR_ARGUMENT,
                  fresh ? "old_string is empty. To insert, give a neighbouring line as old_string "
                          "and repeat it in new_string. To create a file, use write_file."
                        : "new_string is missing.");
        return NULL;
    }
    if (!policy_check_unmasked(call->env->policy, old, error) ||
        !policy_check_unmasked(call->env->policy, fresh, error))
        return NULL;
    g_autofree char *cells = notebook_has_name(target->resolved) ? notebook_render(text) : NULL;
    return cells ? splice_notebook(text, old, fresh, all, unit, error)
                 : splice_new(text, old, fresh, all, error);
}

/* The call's own edit, or each of its "edits" on the result of the one before. */
static Splice *splice_all(Call *call, const FileTarget *target, const char *text, const char **unit,
                          GError **error)
{
    const cJSON *edits = json_get(call->args, "edits"), *edit;
    g_autoptr(Splice) sum = NULL;
    guint number = 0;

    if (!edits || !edits->child)
        return splice_edit(call, target, text, call->args, unit, error);
    cJSON_ArrayForEach (edit, edits) {
        g_autoptr(Splice) earlier = g_steal_pointer(&sum);

        number++;
        sum = splice_edit(call, target, earlier ? earlier->text : text, edit, unit, error);
        if (!sum) {
            g_prefix_error(error, "Nothing was changed, because of edit %u: ", number);
            return NULL;
        }
        sum->count += earlier ? earlier->count : 0;
        sum->loose |= earlier && earlier->loose;
    }
    return g_steal_pointer(&sum);
}

static void report(Call *call, const FileTarget *target, const Splice *splice, const char *unit)
{
    if (splice->count == 1)
        json_set_printf(call->result, "summary", "%s %u", unit, splice->line);
    else
        json_set_printf(call->result, "summary", "%u places", splice->count);
    g_string_append_printf(call->text, "Edited %s at %s.", target->given,
                           json_string(call->result, "summary", ""));
    if (splice->loose)
        g_string_append(call->text, " old_string was spaced differently from the file, whose "
                                    "indentation was kept.");
}

static gboolean edit_target(Call *call, const FileTarget *target, GError **error)
{
    const char *unit = "line";
    g_autoptr(Document) document = files_load(call, target, error);
    g_autoptr(Splice) splice =
        document ? splice_all(call, target, document->text, &unit, error) : NULL;

    if (!splice) {
        if (document)
            reply_check_expect_call(call->actor);
        return FALSE;
    }
    if (g_str_equal(splice->text, document->text))
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "This edit changes nothing: new_string must differ from old_string, in "
                         "more than line ends.");
    g_autoptr(GBytes) after = document_encode(document, splice->text, error);
    if (!after)
        return FALSE;
    report(call, target, splice, unit);
    if (!files_store(call, target, document->stored, after, error))
        return FALSE;

    /* The model knows what it changed, but still not what someone else did before. */
    FileKnowledge knowledge = files_knowledge(call, target, document->stored);
    if (knowledge.current)
        files_note_seen(call, target, after, knowledge.unseen_line);
    return TRUE;
}

static gboolean edit_run(Call *call, GError **error)
{
    int forms = (json_get(call->args, "patch") != NULL) +
                (cJSON_GetArraySize(json_get(call->args, "edits")) > 0) +
                (*json_string(call->args, "old_string", "") != '\0');

    if (forms > 1)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "Give only one of old_string, edits and patch.");
    if (json_get(call->args, "workdir") && !json_get(call->args, "patch"))
        return error_set(error, BELAY_ERROR_ARGUMENT, "Make workdir a part of path.");
    return json_get(call->args, "patch") ? apply_patch(call, error)
                                         : files_run(call, edit_target, error);
}

const Tool tool_edit = {
    .name = "edit_file",
    .description = "Replace old_string, copied exactly from the file, with new_string. It must "
                   "match once, unless replace_all.",
    .schema = "{\"type\":\"object\",\"required\":[\"path\",\"old_string\",\"new_string\"],"
              "\"properties\":{\"path\":{\"type\":\"string\"},\"old_string\":{\"type\":\"string\"},"
              "\"new_string\":{\"type\":\"string\"},\"replace_all\":{\"type\":\"boolean\"}}}",
    .unadvertised = "{\"edits\":\"array\",\"patch\":\"string\",\"workdir\":\"string\"}",
    .effect = TOOL_EDITS,
    .subject = "path",
    .run = edit_run,
};
