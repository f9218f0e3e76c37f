/* Which folder a project's state belongs to, so that the state can follow a project that moves.
 *
 * The state folder is named after the project's path. Its file "origin" records that path, and what
 * a move leaves as it is: the inode and birth time of the root, and the time of a file that git
 * wrote when it made the repository. */
#pragma once
#include <glib.h>

/* Records that `state_dir` belongs to `root`, and keeps it from being moved until the descriptor
 * that is returned is closed. -1 if there is no such folder. */
int origin_hold(const char *state_dir, const char *root);

/* The root that `state_dir` was last recorded to belong to; or NULL. */
char *origin_root(const char *state_dir);

/* If `root` has moved here, moves its state to `state_dir`. Returns a sentence that says so, or
 * that says where sessions were left that may be this project's; else NULL. */
char *origin_follow(const char *state_dir, const char *root);
