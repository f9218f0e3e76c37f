/* A benchmark run: tasks go through the agent's own loop, each in a scratch project, and events
 * come out. docs/benchmarks.md lists them. Call these from one thread; the run has its own. */
#pragma once
#include "core/bench/options.h"

typedef struct Bench Bench;

/* Reads the tasks and returns. All that the options point to must outlive the run. */
Bench *bench_start(const BenchOptions *options, GError **error);
/* Interrupts it, and waits for its threads. */
void bench_free(Bench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

void bench_interrupt(Bench *bench); /* Safe in a signal handler. */

int bench_fd(const Bench *bench); /* Readable while an event waits. */
/* NULL when none waits. Each has "text" for a person; "summary" or "fatal" is the last. */
cJSON *bench_poll(Bench *bench);
