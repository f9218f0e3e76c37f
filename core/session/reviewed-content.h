/* The contents that a person has seen or commented on, kept in the session's folder by their hash.
 * They only help a review along: whoever loads one must do without it when it is missing. */
#pragma once
#include "core/agent/agent.h"

/* Returns its name, to g_free(); NULL for none, for one over 4 MiB, and if it cannot be written. */
char *reviewed_content_keep(const Agent *agent, GBytes *content);
GBytes *reviewed_content_load(const Agent *agent, const char *name); /* NULL if it is not there. */
char *reviewed_content_name(GBytes *content);                        /* "" for NULL. */
void reviewed_content_drop_all(const Agent *agent);

/* The user's own file at a path from the root; NULL unless it is a plain file of at most 4 MiB. */
GBytes *reviewed_content_of_user(const Agent *agent, const char *path);
