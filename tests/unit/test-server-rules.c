/* Servers' wordings, and the schemas that they take. In the samples, ' stands for ". */
#include "core/model/error-wording.h"
#include "core/model/llama-build.h"
#include "core/model/schema-repair.h"

static void test_overflows(void)
{
    static const struct {
        const char *text;
        gint64 window; /* Below 0: it is no overflow. */
    } samples[] = {
        { "prompt is too long: 213462 tokens > 200000 maximum", 200000 },
        { "Your input exceeds the context window of this model", 0 },
        { "Requested token count exceeds the model's maximum context length of 131,072 tokens",
          131072 },
        { "The input token count (9000) exceeds the maximum number of tokens allowed (8000)",
          8000 },
        { "This model's maximum prompt length is 7500 but the request contains 9000", 7500 },
        { "Input length 9000 exceeds the maximum allowed input length of 8000 tokens.", 8000 },
        { "The input (9000 tokens) is longer than the model's context length (8000 tokens).",
          8000 },
        { "prompt token count of 9000 exceeds the limit of 8000", 8000 },
        { "Your request exceeded model token limit: 8000 (requested: 9000)", 8000 },
        { "Prompt has 9,000 tokens, but the configured context size is 8,000 tokens", 8000 },
        { "Prompt contains 9000 tokens, too large for model with 8000 maximum context length",
          8000 },
        { "Range of input length should be [1, 8000]", 8000 },
        { "`inputs` tokens + `max_new_tokens` must be <= 8192.", 8192 },
        { "input length and `max_tokens` exceed context limit: 7000 + 2000 > 8000", 8000 },
        { "invalid params, context window exceeds limit", 0 },
        { "Context size has been exceeded.", 0 },
        { "Input is too long for requested model.", 0 },
        { "Prompt exceeds max length", 0 },
        { "exceed_context_size_error", 0 },
        { "Too many tokens, please wait before trying again.", -1 },
        { "Rate limit: the request exceeds your token limit", -1 },
        { "Invalid 'tools[0].name': string too long.", -1 },
        { "Request exceeds the maximum size", -1 },
        { "`max_tokens` must be <= 8192", -1 },
        { "max_tokens 32000 exceeds the model limit", -1 },
        { "The image exceeds the maximum input size", -1 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(samples); i++) {
        const char *text = samples[i].text;
        if ((wording_says_too_many_tokens(text) ? wording_window(text) : -1) != samples[i].window)
            g_test_fail_printf("Misread: %s", text);
    }
}

static void test_waits(void)
{
    g_assert_cmpint(wording_wait_ms("Please try again in 1.5s. Visit us."), ==, 1500);
    g_assert_cmpint(wording_wait_ms("Please try again in 820ms."), ==, 820);
    g_assert_cmpint(wording_wait_ms("Try again in 2m3.5s"), ==, 123500);
    g_assert_cmpint(wording_wait_ms("Please retry after 7 seconds."), ==, 7000);
    g_assert_cmpint(wording_wait_ms("Try again in 3 steps, or later."), ==, 0);
}

static void check_repair(const char *given, const char *expected)
{
    g_autofree char *text = g_strdelimit(g_strdup(given), "'", '"');
    g_autofree char *expected_text = g_strdelimit(g_strdup(expected), "'", '"');
    g_autoptr(cJSON) repaired = schema_for_server(text);
    g_autoptr(cJSON) wanted = json_parse(expected_text, -1, NULL);
    g_autofree char *printed = json_print(repaired);

    if (!cJSON_Compare(repaired, wanted, TRUE))
        g_test_fail_printf("%s became %s", given, printed);
}

static void test_schemas(void)
{
    check_repair(
        "{'properties':{'items':{'anyOf':[{'type':['array','null']}],'default':{'type':'array'}}}}",
        "{'type':'object','properties':{'items':{'anyOf':[{'type':['array','null'],'items':{}}],'"
        "default':{'type':'array'}}}}");
    check_repair("{'allOf':[{'properties':{'a':{}},'required':['a']}],'oneOf':[{'properties':{'b':{"
                 "'const':1}},'required':['b']},{'properties':{'b':{'const':2}}}]}",
                 "{'type':'object','required':['a'],'properties':{'a':{},'b':{'anyOf':[{'const':1},"
                 "{'const':2}]}}}");
    check_repair("{'$ref':'#/$defs/a','$defs':{'a':{'$ref':'#/$defs/a','properties':{'b':{}}}}}",
                 "{'type':'object','required':[],'properties':{'b':{}},'$defs':{'a':{'$ref':'#/"
                 "$defs/a','properties':{'b':{}}}}}");
    check_repair("{'type':'object'}",
                 "{'type':'object','properties':{},'required':[],'additionalProperties':true}");
}

static void test_llama_builds(void)
{
    const char *plain = "I system_info: n_threads = 2 / 2 | CPU : SSE3 = 1 | OPENMP = 1 |\n";
    g_autofree char *with_card = g_strconcat("I   - Vulkan0 : A card\n", plain, NULL);

    g_assert_cmpint(llama_build_judge(plain, "AVX2"), ==, LLAMA_BUILD_SLOW);
    g_assert_cmpint(llama_build_judge("system_info: | AVX2 = 0 |", "AVX2"), ==, LLAMA_BUILD_SLOW);
    g_assert_cmpint(llama_build_judge("system_info: | AVX2 = 1 |", "AVX2"), ==, LLAMA_BUILD_SUITED);
    g_assert_cmpint(llama_build_judge(plain, NULL), ==, LLAMA_BUILD_SUITED);
    g_assert_cmpint(llama_build_judge(with_card, "AVX2"), ==, LLAMA_BUILD_SUITED);
    g_assert_cmpint(llama_build_judge("No such option.", "AVX2"), ==, LLAMA_BUILD_UNKNOWN);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/server-rules/overflows", test_overflows);
    g_test_add_func("/server-rules/waits", test_waits);
    g_test_add_func("/server-rules/schemas", test_schemas);
    g_test_add_func("/server-rules/llama-builds", test_llama_builds);
    return g_test_run();
}
