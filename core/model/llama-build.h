/* Whether a build of llama.cpp suits this processor. One that is made for every processor leaves
 * the vector instructions unused, and is several times slower. Any thread. */
#pragma once
#include <glib.h>

/* Newer builds say what they use only from this level of logging on. */
#define LLAMA_BUILD_VERBOSITY "4"

typedef enum {
    LLAMA_BUILD_UNKNOWN, /* It did not say what it uses. */
    LLAMA_BUILD_SUITED,
    LLAMA_BUILD_SLOW,
} LlamaBuild;

/* The instructions that matter most here, by llama.cpp's name for them; NULL if there are none. */
const char *llama_build_wanted_instructions(void);
/* Judges by what llama-server printed as it started. `wanted` may be NULL. */
LlamaBuild llama_build_judge(const char *log, const char *wanted);
/* Starts the program with no model, so that it says what it uses and ends. */
LlamaBuild llama_build_probe(const char *program);

extern const char llama_build_remedy[];
