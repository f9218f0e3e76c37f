/* The folders where tools keep downloads, build results and test browsers. Commands start with what
 * the user has there, and write to a layer or a mirror of the session's own. Unlike the rest of
 * HOME, a check shares them with the agent's commands. */
#pragma once
#include "core/sandbox/allowlist.h"
#include "core/sandbox/mirror.h"

typedef struct {
    const char *name; /* Of the session's own folder for it. */
    const char *path; /* Its default place, from HOME. */
    /* The variable that moves it, and what the tool appends to its value (or NULL). */
    const char *variable, *suffix;
    gboolean is_built; /* It holds no download, so the tool can make it again with no network. */
    gboolean only_if_present; /* The tool takes this folder's existence as a choice. */

    /* The rest is for where belay cannot mount a layer. */
    const char *marks; /* Files at the top of a project that uses it, with spaces between. */
    MirrorRules rules;
    /* Names the user's cache to a tool that can read a second one. It then gets no mirror. */
    const char *read_only_variable;
} CacheKind;

typedef struct {
    const CacheKind *kind;
    char *path;     /* Where commands under bubblewrap find it. */
    char *real;     /* The user's own, without links; NULL if they have none. */
    gboolean moved; /* The user's environment names its place. */
    Mirror *mirror; /* Or NULL. */
} Cache;

/* Each is a Cache. Adds the variables that name them to the allowlist's environments. */
GPtrArray *caches_find(Allowlist *allowlist);
/* Where the tool looks by default for what its variable names, from HOME. */
char *cache_default_value(const Cache *cache);
/* Whether the project has one of the cache's marks. */
gboolean cache_is_used(const Cache *cache, const Project *project);
