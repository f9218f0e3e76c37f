/* The folder that stands in for HOME. Commands own it, so nothing in it can be trusted. */
#pragma once
#include "core/sandbox/allowlist.h"

/* Gives it the lines of the user's own settings that tools need and that hold no secret: who
 * commits, and which mirror serves packages. Files that are there already stay. */
void home_copy_settings(const char *folder, const Allowlist *allowlist);
/* Allows the certificate files that those lines name, for commands with network access. */
void home_allow_certificates(Allowlist *allowlist);
/* Where nothing can be mounted: links to the toolchains that the real HOME has. */
void home_link_toolchains(const char *folder, const Allowlist *allowlist);

/* Removes any link on the way from `folder` to `rest` ("/a/b"), and any file but the last, so that
 * what is then made or mounted there stays inside `folder`. */
void home_remove_links(const char *folder, const char *rest);
