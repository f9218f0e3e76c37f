/* The project's secrets files, and masking of the values in them. Any thread. */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"

typedef struct Secrets Secrets;

/* Reads nothing until the first mask. `project` must outlive it. */
Secrets *secrets_new(const Project *project, const Settings *settings);
void secrets_free(Secrets *secrets);

gboolean secrets_is_file(const Secrets *secrets, const char *path); /* From the root. */
/* Tells of an absolute path that a call names, which may be a secrets file that lies deeper than
 * the search goes. */
void secrets_notice(Secrets *secrets, const char *path);
void secrets_add(Secrets *secrets, const char *value);
char *secrets_mask(Secrets *secrets, const char *text);
/* The first mask in use that `text` holds; or NULL. */
const char *secrets_find_mask(Secrets *secrets, const char *text);
