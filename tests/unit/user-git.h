/* What a user does with git in a scratch project. A failure aborts. */
#pragma once
#include "tests/support/scratch.h"

typedef struct {
    /* Makes a repository, and commits all files with the tag c0. */
    void (*init)(const Scratch *scratch);
    /* Commits all files with the tag c`number`, and checks out the tag c`target`. */
    void (*commit)(const Scratch *scratch, int number, int target);
    /* Untracked files too. */
    void (*stash)(const Scratch *scratch);
    /* Where there is no stash, or it does not apply, this resets to HEAD. */
    void (*pop)(const Scratch *scratch);
} UserGit;

extern const UserGit user_git_program;
extern const UserGit user_git_library; /* libgit2, which starts no process. */
