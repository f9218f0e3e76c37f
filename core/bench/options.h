/* What a benchmark run is asked to do. */
#pragma once
#include "core/agent/tool.h"

typedef struct {
    const Project *project; /* Where cards without a start of their own begin. */
    const Settings *settings;
    const Toolbox *toolbox;
    char *suite; /* A name, or a folder of cards. */
    int instances, jobs;
    /* The rest may be NULL or 0. */
    char *data, *subset, *mirror, *out;
    char *shard;     /* "I/N" */
    char **only;     /* Task ids. */
    int timeout_s;   /* For scoring one task. */
    gboolean images; /* For swebench: work and grade in each instance's own image. */
    gboolean retry;  /* Run again the tasks that lacked a library. */
} BenchOptions;
