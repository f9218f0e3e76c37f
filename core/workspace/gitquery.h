/* Answers from git's own program, for a repository or an index that libgit2 cannot read. It lists
 * the index and HEAD once each, and again only when they change. Paths are from the checkout's
 * root. Where there is a GError, it is set if git fails, and the result then means nothing. */
#pragma once
#include "core/base/checkout.h"

/* A file in HEAD. All zero where HEAD has none. */
typedef struct {
    guint mode;
    char id[65];
} CommittedFile;

typedef struct GitQuery GitQuery;

/* Both must outlive it. For `stand_in`, see checkout_head_or(). */
GitQuery *gitquery_new(const Checkout *checkout, const CheckoutHead *stand_in);
void gitquery_free(GitQuery *query);
/* HEAD may have moved, and what failed may be tried again. */
void gitquery_forget(GitQuery *query);

/* Whether the index has this file, or anything below this folder. */
gboolean gitquery_tracks(GitQuery *query, const char *path, GError **error);
/* FALSE, with no error, before the first commit. */
gboolean gitquery_committed(GitQuery *query, const char *path, CommittedFile *file, GError **error);
GBytes *gitquery_load(GitQuery *query, const CommittedFile *file, GError **error);
gboolean gitquery_filters(GitQuery *query, const char *path, GError **error);
gboolean gitquery_looks_clean(GitQuery *query, const char *path); /* FALSE if git fails. */
const char *gitquery_excludes_file(GitQuery *query);              /* NULL if it is not set. */
