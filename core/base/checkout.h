/* A git checkout: where its git folders are, what HEAD names, and a way to ask git's own program
 * about the rest. Nothing here starts libgit2, which takes milliseconds. Any thread. */
#pragma once
#include <glib.h>

#include "core/base/cancel.h"

typedef struct {
    char *root;
    char *git_dir;    /* Absolute, with no links. */
    char *common_dir; /* Holds the objects and branches; `git_dir`, except in a linked worktree. */
} Checkout;

/* NULL unless `root` has a .git that is, or names, a git folder. */
Checkout *checkout_open(const char *root);
void checkout_free(Checkout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkout, checkout_free)

typedef struct {
    char *ref;    /* Such as "refs/heads/main"; NULL when detached. */
    char *commit; /* NULL before the first commit. */
} CheckoutHead;

/* Both fields are NULL where `checkout` is, or where HEAD cannot be read. */
CheckoutHead checkout_head(const Checkout *checkout);
/* A copy of `stand_in` instead, if that is not NULL and has a commit. */
CheckoutHead checkout_head_or(const Checkout *checkout, const CheckoutHead *stand_in);
/* The commit that a branch such as "refs/heads/main" names; NULL if there is no such branch. */
char *checkout_commit_of(const Checkout *checkout, const char *ref);
void checkout_head_clear(CheckoutHead *head);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckoutHead, checkout_head_clear)

/* belay's environment, for any run of git: without the variables by which a hook or an editor that
 * started belay may name another repository. */
char **checkout_environment(void);

/* Runs a git command that only reads, and returns its output. Paths in `args` are literal. git
 * takes no lock, fetches nothing and starts no file monitor. Exit code 1 is how git answers "no" or
 * "not set": it gives NULL with BELAY_ERROR_NOT_FOUND, as no other failure does. */
GString *checkout_ask(const Checkout *checkout, const char *const *args, GError **error);

typedef struct {
    const char *const *variables; /* Added to git's environment, each as NAME=VALUE; or NULL. */
    const GString *input;         /* Or NULL. */
    const Cancel *cancel;         /* Or NULL. */
} CheckoutRun;

/* The same for a command that may write, or wait for a passphrase. It has no time limit, runs no
 * hook, and every failure is BELAY_ERROR_FAILED. */
GString *checkout_run(const Checkout *checkout, const CheckoutRun *run, const char *const *args,
                      GError **error);
