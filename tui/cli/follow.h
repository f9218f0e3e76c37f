/* Prints a turn as it goes, for `belay run` and `belay wait`. */
#pragma once
#include "tui/cli/client.h"

typedef struct {
    const Cli *cli;
    char *answer; /* The model's last words to the user; or NULL. */
    cJSON *end;   /* NULL until that event has come. */
    gboolean has_ranking;
} Follower;

void follower_clear(Follower *follower);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Follower, follower_clear)

/* Any event but "done" and "fatal". */
void follower_print(Follower *follower, const cJSON *event);
/* After the end: the answer, the status, and what waits for review. `pending` may be NULL. */
void follower_sum_up(const Follower *follower, const Change *pending);
