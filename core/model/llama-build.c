#include "core/model/llama-build.h"

#include <sys/auxv.h>

#include "core/base/child.h"

enum {
    PROBE_TIMEOUT_MS = 20000,
    MAX_LOG_BYTES = 1 << 20,
};

const char llama_build_remedy[] =
    "Build one with `./quickstart --llama`, or use a release from github.com/ggml-org/llama.cpp. "
    "server under [local] names the one to use.";

const char *llama_build_wanted_instructions(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") ? "AVX2" : NULL;
#elif defined(__aarch64__)
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? "DOTPROD" : NULL;
#else
    return NULL;
#endif
}

static gboolean log_has(const char *log, const char *pattern)
{
    return g_regex_match_simple(pattern, log, G_REGEX_RAW, 0);
}

/* The line reads "system_info: n_threads = 2 / 2 | CPU : SSE3 = 1 | AVX2 = 1 | ...". */
LlamaBuild llama_build_judge(const char *log, const char *wanted)
{
    g_autofree char *uses_them = g_strdup_printf("system.info.*\\b%s = 1", wanted ? wanted : "");

    if (!log_has(log, "system.info.*\\|"))
        return LLAMA_BUILD_UNKNOWN;
    /* With a graphics card, the processor does little of the work. */
    if (!wanted || log_has(log, uses_them) || log_has(log, "\\b(CUDA|ROCm|Vulkan|SYCL)\\d"))
        return LLAMA_BUILD_SUITED;
    return LLAMA_BUILD_SLOW;
}

LlamaBuild llama_build_probe(const char *program)
{
    const ChildSpec spec = {
        .argv = CHILD_ARGV(program, "--model", "/dev/null", "--host", "127.0.0.1", "--port", "0",
                           "--verbosity", LLAMA_BUILD_VERBOSITY),
        .folder = "/",
        .group = CHILD_NEW_SESSION,
        .dies_with_parent = TRUE,
    };
    const ChildRun run = { .timeout_ms = PROBE_TIMEOUT_MS, .max_output_bytes = MAX_LOG_BYTES };
    g_autoptr(ChildResult) result = child_run(&spec, &run, NULL);

    if (!result)
        return LLAMA_BUILD_UNKNOWN;
    g_autofree char *log = g_strconcat(result->out->str, result->err->str, NULL);
    return llama_build_judge(log, llama_build_wanted_instructions());
}
