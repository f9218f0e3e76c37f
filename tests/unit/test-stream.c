/* Replies as servers send them, read whole and byte by byte. In the samples, ' stands for ", and
 * ~ for a quote inside a string. */
#include "core/model/reply-finish.h"
#include "core/model/reply-reader.h"

#define DELTA(members) "data: {'choices':[{'delta':{" members "}}]}\n\n"
#define TEXT(text) DELTA("'content':'" text "'")
#define CALL(members, function) DELTA("'tool_calls':[{" members "'function':{" function "}}]")
#define OPEN(members, arguments) CALL(members, "'name':'put','arguments':'" arguments "'")
#define MORE(members, arguments) CALL(members, "'arguments':'" arguments "'")
#define FINISH(reason) "data: {'choices':[{'delta':{},'finish_reason':'" reason "'}]}\n\n"
#define STOP FINISH("stop")
#define EVENT(type, members) "event: " type "\ndata: {'type':'" type "'" members "}\n\n"
#define BLOCK(index, block)                                                                        \
    EVENT("content_block_start", ",'index':" index ",'content_block':" block)
#define PIECE(index, delta) EVENT("content_block_delta", ",'index':" index ",'delta':" delta)
#define ITEM(stage, item) EVENT("response.output_item." stage, ",'item':" item)

typedef struct {
    const char *name, *body;
    const char *expected; /* As describe() puts it. */
} Sample;

static const Sample chat_samples[] = {
    { "interleaved",
      OPEN("'index':0,'id':'a',", "{~n~:") OPEN("'index':1,'id':'b',", "{~n~:")
          MORE("'index':0,", "1}") MORE("'index':1,", "2}") STOP,
      "put{'n':1} put{'n':2}" },
    { "no-index", OPEN("'id':'a',", "{~n~") MORE("", ":1}") OPEN("'id':'b',", "{}") STOP,
      "put{'n':1} put{}" },
    { "no-index-or-id", OPEN("", "{~n~:1}") OPEN("", "") MORE("", "{~n~:2}") STOP,
      "put{'n':1} put{'n':2}" },
    { "index-always-0",
      OPEN("'index':0,'id':'a',", "{~n~:1}") OPEN("'index':0,'id':'b',", "{~n~:1}") STOP,
      "put{'n':1} put{'n':1}" },
    { "index-grows", OPEN("'index':0,", "{~n~") MORE("'index':1,", ":1}") STOP, "put{'n':1}" },
    { "shared-id", OPEN("'index':0,'id':'a',", "{}") OPEN("'index':1,'id':'a',", "{}") STOP,
      "put{} put{}" },
    { "changing-id",
      OPEN("'index':0,'id':'a',", "{~n~") MORE("'index':0,'id':'b',", ":")
          OPEN("'index':0,'id':'c',", "1}") STOP,
      "put{'n':1}" },
    { "name-in-pieces", CALL("'index':0,", "'name':'p'") CALL("'index':0,", "'name':'ut'") STOP,
      "put{}" },
    { "object", CALL("", "'name':'put','arguments':{'n':1}") STOP, "put{'n':1}" },
    { "resent", OPEN("", "{~n~") MORE("", ":1}") OPEN("", "{~n~:1}") STOP, "put{'n':1}" },
    { "repeat-that-is-meant", OPEN("", "{~n~:") MORE("", "{~n~:") MORE("", "1}}") STOP,
      "put{'n':{'n':1}}" },
    { "cut-off", OPEN("'index':0,", "{}") OPEN("'index':1,", "{~n") FINISH("length"),
      "put{} put!" },
    { "filtered", TEXT("a") OPEN("", "{}") FINISH("content_filter"), "[a]" },
    { "malformed", OPEN("", "{}") FINISH("function_call_filter: MALFORMED_FUNCTION_CALL"), "put!" },
    { "unknown-end", OPEN("'index':0,", "{}") OPEN("'index':1,", "") FINISH("other"),
      "put{} put!" },
    { "cut-off-before-arguments", OPEN("", "") FINISH("length"), "put!" },
    { "split-pair", OPEN("", "{~s~:~\\ud83e") MORE("", "\\uddd7~}") STOP, "put{'s':'🧗'}" },
    { "split-character", TEXT("a\xe2\x82") TEXT("\xac") TEXT("\\ud83e") TEXT("\\uddd7") STOP,
      "[a€🧗]" },
    { "lone-half", OPEN("", "{~s~:~\\ud83e~}") STOP, "put!" },
    { "nul", OPEN("", "{~s~:~a\\u0000b~}") STOP, "put!" },
    { "nul-in-text", TEXT("a\\u0000b\\\\u0000") STOP, "[a\uFFFDb\\u0000]" },
    { "blank-finish", TEXT("a") FINISH(""), "unfinished" },
    { "done-alone", TEXT("a") "data: [DONE]", "[a]" },
    { "framing",
      "\xef\xbb\xbf: hello\r\n\r\ndata:{'choices':[{'delta':\r\ndata:{'content':'a'}}]}\r\n\r\n"
      "data: {'choices':[{'delta':{'content':'b'}}]}\ndata: {'choices':[]}\n\n" STOP,
      "[ab]" },
    { "broken-event", OPEN("", "{~s~:~a") "data: {'choices\n\n" MORE("", "~}") STOP, "failed" },
    { "error-line", TEXT("a") "error: {'code':500,'message':'no'}\n\n" STOP, "failed" },
    { "error-null", "data: {'error':null,'choices':[]}\n\n" TEXT("a") STOP, "[a]" },
    { "groq-error", "data: {'x_groq':{'error':'busy'}}\n\n" STOP, "failed" },
    { "no-resources", TEXT("a") FINISH("insufficient_system_resource"), "failed" },
    { "whole", "\n\n{'choices':[{'message':{'content':'a','reasoning':'r'}}]}", "(r) [a]" },
    { "both-reasoning-fields", DELTA("'reasoning':'r','reasoning_content':'r'") STOP, "(r)" },
    { "mistral-parts",
      DELTA("'content':[{'thinking':[{'text':'r'}]},{'type':'text','text':'a'}]") STOP, "(r) [a]" },
    { "think", TEXT(" <th") TEXT("ink>a < b</") TEXT("think>\\n") TEXT("\\nc") STOP,
      "(a < b) [c]" },
    { "think-unclosed", TEXT("<think><function=put></function>") FINISH("length"),
      "(<function=put></function>)" },
    { "think-late", TEXT("a <think><function=put></function></think>b") STOP,
      "(<function=put></function>) [a b]" },
    { "think-unopened", TEXT("<function=put></function></think>b") STOP,
      "(<function=put></function>) [b]" },
    { "text-json", TEXT("a<tool_call>{~name~:~put~,~arguments~:{~s~:~</tool_call>~}}") STOP,
      "[a] put{'s':'</tool_call>'}" },
    { "text-list", TEXT("[TOOL_CALLS][{~name~:~put~},{~name~:~put~,~parameters~:{~n~:1}}]") STOP,
      "put{} put{'n':1}" },
    { "text-bare", TEXT("```json\\n{~name~:~put~,~arguments~:{}}\\n```") STOP, "put{}" },
    { "text-broken", TEXT("<tool_call>{~name~:~put~,~arguments~:{~s~:~a") STOP, "put!" },
    { "text-nul", TEXT("<tool_call>{~name~:~put~,~arguments~:{~s~:~\\\\u0000~}}") STOP, "put!" },
    { "text-not-offered", TEXT("<tool_call>{~name~:~rm~}</tool_call>") STOP, "unnamed!" },
    { "text-indented", TEXT("So:\\n\\n    <function=put></function>\\nb") STOP,
      "[So:\n\n    <function=put></function>\nb]" },
    { "think-as-a-word", TEXT("a </think> b") STOP, "[a </think> b]" },
    { "text-quoted", TEXT("Like `<function=put></function>`") STOP,
      "[Like `<function=put></function>`]" },
    { "text-beside-structured", TEXT("<function=put></function>") OPEN("", "{}") STOP,
      "[<function=put></function>] put{}" },
    { "text-tags",
      TEXT("<tool_call>\\n<function=put>\\n<parameter=n>\\n7\\n</parameter>\\n<parameter=s>\\n"
           " 7</parameter>.\\n\\n</parameter></function>\\n</tool_call>") STOP,
      "put{'n':7,'s':' 7</parameter>.\\n'}" },
    { "text-tags-cut-off", TEXT("<function=put><parameter=s>a") STOP, "put!" },
    { 0 },
};

static const Sample anthropic_samples[] = {
    { "calls",
      BLOCK("0", "{'type':'thinking','thinking':''}") PIECE("0", "{'thinking':'r'}")
          EVENT("ping", "") BLOCK("1", "{'type':'text','text':''}") PIECE("1", "{'text':'a'}")
              BLOCK("2", "{'type':'tool_use','id':'a','name':'put','input':{}}")
                  PIECE("2", "{'partial_json':'{~n~'}") PIECE("2", "{'partial_json':':1}'}")
                      BLOCK("3", "{'type':'tool_use','id':'b','name':'put','input':{}}")
                          EVENT("message_stop", ""),
      "(r) [a] put{'n':1} put{}" },
    { "cut-off",
      BLOCK("0", "{'type':'tool_use','name':'put'}")
          EVENT("message_delta", ",'delta':{'stop_reason':'max_tokens'}"),
      "put!" },
    { "overloaded", EVENT("error", ",'error':{'type':'overloaded_error'}"), "failed" },
    { "broken-off", BLOCK("0", "{'type':'text','text':'a'}"), "unfinished" },
    { "whole",
      "{'type':'message','stop_reason':'tool_use','content':[{'type':'tool_use','name':'put',"
      "'input':{'n':1}}]}",
      "put{'n':1}" },
    { 0 },
};

static const Sample responses_samples[] = {
    { "items",
      EVENT("response.output_text.delta", ",'delta':'a'")
          ITEM("done", "{'type':'message','content':[{'text':'a'}]}")
              ITEM("done", "{'type':'message','content':[{'text':'b'}]}")
                  EVENT("response.completed", ""),
      "[a\n\nb]" },
    { "calls",
      EVENT("response.reasoning_summary_text.delta", ",'delta':'r'")
          EVENT("response.output_text.delta", ",'delta':'a'")
              ITEM("done", "{'type':'message','content':[{'text':'a'}]}")
                  ITEM("added", "{'type':'function_call','id':'f','name':'put'}")
                      EVENT("response.function_call_arguments.delta", ",'item_id':'f','delta':'{'")
                          ITEM("done", "{'type':'function_call','id':'f','arguments':'{~n~:1}'}")
                              ITEM("done", "{'type':'function_call','id':'g','name':'put'}")
                                  EVENT("response.completed", ""),
      "(r) [a] put{'n':1} put{}" },
    { "cut-off",
      ITEM("added", "{'type':'function_call','id':'f','name':'put'}")
          EVENT("response.incomplete", ""),
      "put!" },
    { "failed", EVENT("response.failed", ",'response':{'error':{'message':'no'}}"), "failed" },
    { "whole", "{'object':'response','output':[{'type':'message','content':[{'text':'a'}]}]}",
      "[a]" },
    { 0 },
};

static const ToolSpec put = {
    "put", "", "{\"properties\":{\"n\":{\"type\":\"integer\"},\"s\":{\"type\":\"string\"}}}"
};

static void hear(gpointer data, const char *text, gboolean is_reasoning)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    if (!is_reasoning)
        g_string_append(data, text);
}

static char *describe(PartialReply *partial)
{
    if (partial->error || !(partial->finished || partial->ended))
        return g_strdup(partial->error ? "failed" : "unfinished");
    g_autoptr(ModelReply) reply = reply_finish(partial);
    const Message *message = reply->message;
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    GString *text = g_string_new(NULL);

    if (message->reasoning)
        g_string_append_printf(text, "(%s) ", message->reasoning);
    if (*message->text)
        g_string_append_printf(text, "[%s] ", message->text);
    for (guint i = 0; i < message->calls->len; i++) {
        const ToolCall *call = message->calls->pdata[i];
        g_assert_true(*call->id && g_hash_table_add(ids, call->id));
        g_string_append_printf(text, "%s%s ", call->name, call->fault ? "!" : call->arguments);
    }
    return g_strdelimit(g_strchomp(g_string_free(text, FALSE)), "\"", '\'');
}

static char *play(const WireFormat *format, const char *sample, gsize piece, GString *heard)
{
    const ModelRequest request = { .tools = &put, .tool_count = 1 };
    const ModelListener listener = { .on_delta = hear, .data = heard };
    g_autoptr(PartialReply) partial = partial_reply_new(&request, &listener);
    g_autoptr(ReplyReader) stream = reply_reader_new(format, partial);
    g_autoptr(GString) body = g_string_new(sample);

    g_string_replace(body, "'", "\"", 0);
    g_string_replace(body, "~", "\\\"", 0);
    for (gsize at = 0; at < body->len; at += piece)
        reply_reader_feed(stream, body->str + at, MIN(piece, body->len - at));
    reply_reader_end(stream);
    return describe(partial);
}

static void check_samples(const WireFormat *format, const Sample *samples)
{
    for (const Sample *sample = samples; sample->name; sample++) {
        g_autoptr(GString) heard = g_string_new(NULL);
        g_autofree char *whole = play(format, sample->body, G_MAXINT, heard);
        g_autofree char *bytewise = play(format, sample->body, 1, heard);
        if (!g_str_equal(whole, sample->expected) || !g_str_equal(bytewise, whole))
            g_test_fail_printf("%s gave %s, and in bytes %s", sample->name, whole, bytewise);
    }
}

static void test_chat(void)
{
    check_samples(&wire_chat, chat_samples);
}

static void test_anthropic(void)
{
    check_samples(&wire_anthropic, anthropic_samples);
}

static void test_responses(void)
{
    check_samples(&wire_responses, responses_samples);
}

static void test_listener_hears_whole_characters(void)
{
    g_autoptr(GString) heard = g_string_new(NULL);

    g_free(play(&wire_chat,
                TEXT("<think>r</think>\xe2") TEXT("\x82\xac\\ud83e") TEXT("\\uddd7") STOP, 1,
                heard));
    g_assert_cmpstr(heard->str, ==, "€🧗");
}

static void test_too_many_calls(void)
{
    g_autoptr(GString) body = g_string_new(NULL);

    for (int i = 0; i <= REPLY_MAX_CALLS; i++)
        g_string_append_printf(body, OPEN("'index':%d,", "{}"), i);
    g_string_append(body, STOP);
    g_autofree char *result = play(&wire_chat, body->str, G_MAXINT, NULL);
    g_assert_cmpstr(result, ==, "failed");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stream/chat", test_chat);
    g_test_add_func("/stream/anthropic", test_anthropic);
    g_test_add_func("/stream/responses", test_responses);
    g_test_add_func("/stream/listener-hears-whole-characters",
                    test_listener_hears_whole_characters);
    g_test_add_func("/stream/too-many-calls", test_too_many_calls);
    return g_test_run();
}
