/* Lines above the composer, none of which takes a key from it. */
#pragma once
#include "tui/screen/ask/ask.h"

typedef struct Banners Banners;

Banners *banners_new(AppParts *parts, const Ask *ask);
void banners_free(Banners *banners);

/* Looks, off the main thread, for sessions with pending changes and for settings to trust. */
void banners_look_around(Banners *banners);
/* Styled lines, the most pressing first. What one quotes is cut so that it fits `width`. */
GPtrArray *banners_make(Banners *banners, int width);
