/* edit_file: replaces a piece of a file, and leaves every other byte. */
#include "core/base/error.h"
#include "tools/files.h"
#include "tools/splice.h"

static void report(Call *call, const FileTarget *target, const Splice *splice)
{
    if (splice->count == 1)
        json_set_printf(call->result, "summary", "line %u", splice->line);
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
    const char *old = json_string(call->args, "old_string", "");
    const char *fresh = json_string(call->args, "new_string", "");

    if (!*old)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "old_string is empty. To insert, give a neighbouring line as old_string "
                         "and repeat it in new_string. To create a file, use write_file.");
    g_autoptr(Document) document = files_load(call, target, error);
    if (!document || !policy_check_unmasked(call->env->policy, old, error) ||
        !policy_check_unmasked(call->env->policy, fresh, error))
        return FALSE;
    g_autoptr(Splice) splice =
        splice_new(document->text, old, fresh, json_true(call->args, "replace_all"), error);
    if (!splice)
        return FALSE;
    if (g_str_equal(splice->text, document->text))
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "This edit changes nothing: new_string must differ from old_string, in "
                         "more than line ends.");
    g_autoptr(GBytes) after = document_encode(document, splice->text, error);
    if (!after)
        return FALSE;
    report(call, target, splice);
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
    return files_run(call, edit_target, error);
}

const Tool tool_edit = {
    .name = "edit_file",
    .description = "Replace old_string, copied exactly from the file, with new_string. It must "
                   "match once, unless replace_all.",
    .schema = "{\"type\":\"object\",\"required\":[\"path\",\"old_string\",\"new_string\"],"
              "\"properties\":{\"path\":{\"type\":\"string\"},\"old_string\":{\"type\":\"string\"},"
              "\"new_string\":{\"type\":\"string\"},\"replace_all\":{\"type\":\"boolean\"}}}",
    .effect = TOOL_EDITS,
    .subject = "path",
    .run = edit_run,
};
