/* write_file: a new file, or all of an old one's text. */
#include "tools/write.h"

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    MIN_RECOGNISED_BYTES = 16, /* A shorter text could be in the conversation by chance. */
};

/* A rewrite from the model's idea of a file loses whatever that idea lacks. */
static gboolean may_replace(Call *call, const FileTarget *target, const Document *old,
                            GError **error)
{
    FileKnowledge knowledge = files_knowledge(call, target, old->stored);

    /* The file may have been attached, or printed by a command. */
    if (!knowledge.known) {
        g_autofree char *plain = g_strchomp(line_ends_strip(old->text));
        if (!*plain || (strlen(plain) >= MIN_RECOGNISED_BYTES && call_was_shown(call, plain)))
            knowledge = (FileKnowledge){ .known = TRUE, .current = TRUE };
    }
    if (!knowledge.known)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "%s exists and you have not read it, so nothing was written. Call "
                         "read_file on it first; then use edit_file, or write_file with all that "
                         "should stay.",
                         target->given);
    if (!knowledge.current)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "%s has changed since you read it, so nothing was written. Read it again "
                         "and keep those changes, or use edit_file.",
                         target->given);
    if (knowledge.unseen_line == FILES_SEEN_CONVERTED)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "You were shown only the text of %s, and a rewrite would lose the rest. "
                         "Use edit_file, or a script.",
                         target->given);
    if (knowledge.unseen_line)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "You have not seen all of %s from line %" G_GINT64_FORMAT " on, and a "
                         "rewrite would lose that. Use edit_file, or read the rest first.",
                         target->given, knowledge.unseen_line);
    if (old->damaged)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "%s has bytes that are not UTF-8, which a rewrite would lose. Use "
                         "edit_file.",
                         target->given);
    g_autofree char *masked = policy_mask(call->env->policy, old->text);
    if (!g_str_equal(masked, old->text))
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "%s holds secrets that are masked for you, which a rewrite would lose. "
                         "Use edit_file on the text around them.",
                         target->given);
    return TRUE;
}

static GBytes *rewrite(const Document *old, const char *content, GError **error)
{
    if (*old->bom)
        content = text_skip_bom(content);
    if (!strchr(old->text, '\n'))
        return document_encode(old, content, error);
    g_autofree char *plain = line_ends_strip(content);
    g_autoptr(GString) text = g_string_new(NULL);
    line_ends_restore(text, plain, old->text, 0, strlen(old->text));
    return document_encode(old, text->str, error);
}

static guint count_lines(const char *text)
{
    return text_count_newlines(text, strlen(text)) + (*text && !g_str_has_suffix(text, "\n"));
}

GBytes *write_prepare(Call *call, const FileTarget *target, const char *content, Document **old,
                      GError **error)
{
    g_autoptr(GError) problem = NULL;

    *old = files_load(call, target, &problem);
    if (!*old && !error_is(problem, BELAY_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    if ((*old && !may_replace(call, target, *old, error)) ||
        !policy_check_unmasked(call->env->policy, content, error))
        return NULL;
    return *old ? rewrite(*old, content, error) : g_bytes_new(content, strlen(content));
}

/* A weak model copies a file back without its last line end, and takes that for its work. */
static gboolean holds_already(const Document *old, const char *content)
{
    gsize length = strlen(content);

    return length && strncmp(old->text, content, length) == 0 &&
           (!old->text[length] ||
            (content[length - 1] != '\n' && g_str_equal(old->text + length, "\n")));
}

static gboolean write_target(Call *call, const FileTarget *target, GError **error)
{
    const char *content = json_string(call->args, "content", "");
    g_autoptr(Document) old = NULL;
    g_autoptr(GBytes) after = write_prepare(call, target, content, &old, error);

    if (!after)
        return FALSE;

    if (old && holds_already(old, content)) {
        g_string_append_printf(call->text,
                               "%s holds this already, so nothing changed. If you meant to "
                               "add a file, give a new path and its own content.",
                               target->given);
        json_set_string(call->result, "summary", "unchanged");
        return TRUE;
    }
    guint lines = count_lines(content);
    g_string_append_printf(call->text, "%s %s: %u line%s", old ? "Rewrote" : "Created",
                           target->given, lines, lines == 1 ? "" : "s");
    if (old)
        g_string_append_printf(call->text, " in place of %u", count_lines(old->text));
    g_string_append_c(call->text, '.');
    json_set_string(call->result, "summary", old ? "rewritten" : "created");
    if (!files_store(call, target, old ? old->stored : NULL, after, error))
        return FALSE;
    files_note_seen(call, target, after, 0);
    return TRUE;
}

static gboolean write_run(Call *call, GError **error)
{
    return files_run(call, write_target, error);
}

const Tool tool_write = {
    .name = "write_file",
    .description = "Create a file, or replace all of its content.",
    .schema = "{\"type\":\"object\",\"required\":[\"path\",\"content\"],\"properties\":{"
              "\"path\":{\"type\":\"string\"},\"content\":{\"type\":\"string\"}}}",
    .effect = TOOL_EDITS,
    .subject = "path",
    .run = write_run,
};
