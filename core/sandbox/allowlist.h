/* What commands may see of the host: folders, services and environment variables. Everything that
 * is not named here does not exist for them. */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"

typedef enum {
    ALLOWED_SYSTEM,
    ALLOWED_TOOLCHAIN, /* Writable through a layer of its own, where belay can mount one. */
    ALLOWED_FOLDER,    /* Read-only. */
    ALLOWED_SOCKET,    /* A socket, or a folder of them. */
    ALLOWED_ONLINE,    /* Read-only, and only with network access. */
    ALLOWED_ALIAS,     /* A path by which the user reaches the project, through a link. */
} AllowedKind;

typedef struct {
    AllowedKind kind;
    char *path; /* As programs name it. */
    char *real; /* The same without links. */
} AllowedPath;

typedef struct {
    const Project *project;
    char *home;
    GPtrArray *paths;   /* AllowedPath */
    GPtrArray *aliases; /* The same, for ALLOWED_ALIAS. */
    GPtrArray *hidden;  /* Paths without links, kept from commands even inside what is allowed. */
    char **added;       /* The settings' read-only folders. */
    GArray *ports;      /* int: the host's, which commands may reach. */
    char **offline_environment, **online_environment;
} Allowlist;

/* BELAY_ERROR_USAGE for a wrong setting. */
Allowlist *allowlist_new(const Project *project, const Settings *settings, GError **error);
void allowlist_free(Allowlist *allowlist);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Allowlist, allowlist_free)

/* These take a path without links. See sandbox_hides() and sandbox_is_added(). */
gboolean allowlist_hides(const Allowlist *allowlist, const char *real);
gboolean allowlist_is_added(const Allowlist *allowlist, const char *real);
/* `path` with the start that is an alias replaced by the project's own path. */
char *allowlist_without_alias(const Allowlist *allowlist, const char *path);

/* Whether [sandbox] environment gives commands a proxy variable of the user's choice. */
gboolean allowlist_names_proxy(const Allowlist *allowlist);
/* Points a command at belay's proxy, with the user's mirrors and certificates. Takes and returns
 * the environment, as g_environ_setenv() does. */
char **environment_add_proxy(char **environment, int port);

/* For commands in an image: its own variables, and of the user's only those that name nothing on
 * this machine. Each of `certificate_variables` that the user has set leads to the file with its
 * name in IMAGE_CERTIFICATES. */
char **environment_for_image(const Allowlist *allowlist, const Settings *settings,
                             char *const *of_image, gboolean online);
#define IMAGE_CERTIFICATES "/run/belay/certificates"
extern const char *const certificate_variables[]; /* Ends with NULL. */
/* What one of them names, without links; NULL if there is nothing for commands to read. */
char *environment_certificates(const Allowlist *allowlist, const char *variable);

/* The largest parts of `real` that hold none of `left_out`. All are paths without links. */
GPtrArray *path_split_around(const char *real, const GPtrArray *left_out);
/* What is left of `path` below `folder`: "" or "/REST". NULL if it is elsewhere. */
const char *path_below(const char *path, const char *folder);

/* For the files that fill an Allowlist in. */

/* Skips what is missing, hidden, in the project, or allowed already. Returns NULL then. */
const AllowedPath *allowlist_add(Allowlist *allowlist, AllowedKind kind, const char *path);
void allowlist_hide(Allowlist *allowlist, const char *folder, const char *name); /* If it exists. */
void allowlist_add_toolchains(Allowlist *allowlist);
/* Whether a folder is, or holds, more than a tool's own: HOME, /tmp or the project, say. */
gboolean allowlist_is_too_wide(const Allowlist *allowlist, const char *path);
/* For commands with and without network access, unless the settings give it a value. */
void allowlist_set_variable(Allowlist *allowlist, const char *name, const char *value);
void allowlist_add_environment(Allowlist *allowlist, const Settings *settings);

/* The variables that name a toolchain's folder; ends with NULL. */
extern const char *const toolchain_variables[];
/* What a command on another machine gets from this one, beside that account's own; or NULL. */
char **environment_for_elsewhere(const Settings *settings);
