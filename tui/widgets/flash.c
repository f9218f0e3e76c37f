#include "tui/widgets/flash.h"

enum {
    LEAST_MS = 4000,
    MS_PER_BYTE = 40,
    MOST_MS = 12000,
    FAILURE_MS = 30000,
};

struct Flash {
    Styled *text;
    int lasts_ms;
    gboolean outlasts_keys;
    gint64 until_ms; /* 0 until it is drawn. */
};

Flash *flash_new(void)
{
    return g_new0(Flash, 1);
}

void flash_free(Flash *flash)
{
    flash_clear(flash);
    g_free(flash);
}

void flash_show(Flash *flash, Role role, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));

    flash_clear(flash);
    flash->text = *trimmed ? styled_of(role, trimmed) : NULL;
    flash->lasts_ms = role == ROLE_FAILED
                          ? FAILURE_MS
                          : (int)MIN(LEAST_MS + strlen(trimmed) * MS_PER_BYTE, MOST_MS);
}

void flash_outlast_keys(Flash *flash)
{
    flash->outlasts_keys = TRUE;
}

void flash_on_key(Flash *flash, gboolean ends_typing)
{
    if (ends_typing || !flash->outlasts_keys)
        flash_clear(flash);
}

void flash_clear(Flash *flash)
{
    g_clear_pointer(&flash->text, styled_free);
    flash->until_ms = 0;
    flash->outlasts_keys = FALSE;
}

const Styled *flash_text(Flash *flash, gint64 now_ms)
{
    if (flash->text && !flash->until_ms)
        flash->until_ms = now_ms + flash->lasts_ms;
    if (now_ms >= flash->until_ms)
        flash_clear(flash);
    return flash->text;
}

int flash_timeout_ms(const Flash *flash, gint64 now_ms)
{
    return flash->text ? (int)MAX(flash->until_ms - now_ms, 0) : -1;
}
