#include "core/session/review-answers.h"

#include "core/base/text.h"

enum {
    MAX_ANSWER_CHARACTERS = 400
};

/* An item starts a line, as "2. ", "2) " or "**2.** ". It goes on to the next item, or to a
 * paragraph that is not indented. */
static char **read_list(const char *reply, guint count)
{
    g_autoptr(GRegex) item = g_regex_new(
        "^(?:\\*\\*)?(\\d+)[.)](?:\\*\\*)? +(.*?)(?=^(?:\\*\\*)?\\d+[.)]|\\n\\n\\S|\\z)",
        G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GRegex) space = g_regex_new("\\s+", 0, 0, NULL);
    g_autoptr(GStrvBuilder) answers = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;
    guint found = 0;

    for (g_regex_match(item, reply, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        g_autofree char *text = g_match_info_fetch(match, 2);
        g_autofree char *line = g_regex_replace_literal(space, text, -1, 0, " ", 0, NULL);
        g_autofree char *answer = text_headline(g_strstrip(line), MAX_ANSWER_CHARACTERS);

        if (g_ascii_strtoull(number, NULL, 10) != ++found)
            return NULL;
        g_strv_builder_add(answers, answer);
    }
    return found == count ? g_strv_builder_end(answers) : NULL;
}

char **review_answers_find(const Conversation *conversation, gint64 sent_seq, guint count)
{
    gboolean is_asked = FALSE;

    for (guint i = 0; count && i < conversation->entries->len; i++) {
        const ConversationEntry *entry = conversation->entries->pdata[i];
        const Message *message = entry->message;

        if (entry->seq < sent_seq)
            continue;
        if (message->role == MESSAGE_USER && !g_str_has_prefix(message->text, "[belay]")) {
            if (is_asked)
                break;
            is_asked = g_str_has_prefix(message->text, REVIEW_OPENING);
        }
        char **answers = is_asked && message->role == MESSAGE_ASSISTANT && !message->calls->len
                             ? read_list(message->text, count)
                             : NULL;
        if (answers)
            return answers;
    }
    return NULL;
}
