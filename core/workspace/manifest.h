/* The files in which a project names its dependencies. Nothing here reads a file. */
#pragma once
#include <glib.h>

/* How a dependency folder lays its packages out, where belay can read that. */
typedef enum {
    PACKAGES_UNREAD,
    PACKAGES_NODE,
    PACKAGES_PYTHON,
} PackageFormat;

typedef struct {
    const char *manifests, *locks; /* Patterns of names, with ";" between them. */
    const char *folders;           /* The usual names of its dependency folder, likewise. */
    PackageFormat format;
} Ecosystem;

/* In order of preference; the last has no `manifests`. */
extern const Ecosystem ecosystems[];

#define REQUIREMENT_FILES "*requirements*.txt;**/requirements/*.txt"

gboolean manifest_is_among(const char *patterns, const char *path); /* As an Ecosystem has them. */
/* The ecosystem whose manifest or lock file this is; or NULL. */
const Ecosystem *ecosystem_of_file(const char *path);
gboolean ecosystem_locks_with(const Ecosystem *ecosystem, const char *path);
gboolean ecosystem_installs_into(const Ecosystem *ecosystem, const char *folder);
/* The folder that a manifest or lock file speaks for. */
char *manifest_folder(const char *path);

typedef struct {
    char *name;   /* For Python, in lower case and with "-" for "_" and ".". */
    char *range;  /* The versions that it asks for; "" for any. */
    char *extras; /* Python's, between commas, as ",socks,"; or NULL. */
    /* The extra or group that it is part of; or NULL. */
    char *group;
    gboolean is_extra;
    char *text;        /* For a member of one of Python's dependency groups: as it is written. */
    char *file;        /* The manifest's path, where it comes from one. */
    gboolean optional; /* An install may well leave it out. */
} Requirement;

void requirement_free(gpointer data);
/* Reads one of Python's, such as `requests[socks] >= 2; extra == "net"`; or NULL. */
Requirement *requirement_parse(const char *text);
/* FALSE only where `version` is plainly outside the range. */
gboolean requirement_allows(const Requirement *requirement, const char *version);
char *requirement_python_name(const char *name);

/* The "scripts" of package.json and composer.json that an install runs; the last is NULL. */
extern const char *const manifest_install_scripts[];

/* Adds what the manifest at `path` asks for to `requirements`. NULL text adds nothing. */
void manifest_read(const char *path, const char *text, GPtrArray *requirements);
/* Whether two versions of a manifest or lock file may install different things. */
gboolean manifest_differs(const char *path, const char *before, const char *after);
