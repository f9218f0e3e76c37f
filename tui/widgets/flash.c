#include "tui/widgets/flash.h"

struct Flash {
    Styled *text;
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
    flash->text = styled_of(role, trimmed);
}

void flash_clear(Flash *flash)
{
    g_clear_pointer(&flash->text, styled_free);
}

const Styled *flash_text(const Flash *flash)
{
    return flash->text;
}
