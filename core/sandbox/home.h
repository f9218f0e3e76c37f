/* The folder that stands in for HOME. Commands own it, so nothing in it can be trusted. */
#pragma once
#include "core/sandbox/allowlist.h"

/* The lines of the user's own settings that tools need and that hold no secret, such as which
 * mirror serves packages: the text of each file by its path from HOME ("/.npmrc"). */
GHashTable *home_read_settings(const Allowlist *allowlist);
/* Writes those files. With a `record` folder, which keeps track, only those whose text has changed
 * since they were last written, so that what a command has set in the others stays. */
void home_write_settings(const char *folder, GHashTable *files, const char *record);
/* Allows the certificate files that those lines name, for commands with network access. */
void home_allow_certificates(Allowlist *allowlist);
/* Makes `rest` ("/a/b") in `folder` a link to `target`, unless a command has put its own file or
 * folder there. */
void home_link(const char *folder, const char *rest, const char *target);

/* Removes any link on the way from `folder` to `rest` ("/a/b"), and any file but the last, so that
 * what is then made or mounted there stays inside `folder`. */
void home_remove_links(const char *folder, const char *rest);
