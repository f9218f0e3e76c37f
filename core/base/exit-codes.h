/* How belay exits. Scripts depend on these numbers. */
#pragma once

typedef enum {
    EXIT_OK = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_BUDGET = 3,
    EXIT_PERSON = 4, /* A gate or a review waits for one. */
    EXIT_SERVER = 5, /* The model's server failed. */
    EXIT_INTERRUPTED = 130,
} ExitCode;
