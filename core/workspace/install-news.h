/* What an install would bring into the user's tree that it does not have: for the person who is
 * asked to run it. */
#pragma once
#include "core/workspace/site.h"

typedef struct InstallNews InstallNews;

InstallNews *install_news_new(void);
void install_news_free(InstallNews *news);

/* Each package is named once, by the first of these calls that knows it. So add lock files first,
 * which have exact versions and indirect packages. `before` and `after` are texts, or NULL. */
void install_news_add_lock(InstallNews *news, const char *path, const char *before,
                           const char *after);
void install_news_add_folder(InstallNews *news, const Site *site, ViewLayer *view);
void install_news_add_manifest(InstallNews *news, const char *path, const char *before,
                               const char *after);

/* Sentences on one line, such as "New: chalk 5.3.0. Changed: ms 2.0.0 → 2.1.3." */
char *install_news_text(const InstallNews *news);
