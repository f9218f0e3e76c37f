/* The short notice at the foot of the screen. There is one at a time. */
#pragma once
#include "tui/draw/styled.h"

typedef struct Flash Flash;

Flash *flash_new(void);
void flash_free(Flash *flash);

void flash_show(Flash *flash, Role role, const char *text);
void flash_clear(Flash *flash);
const Styled *flash_text(const Flash *flash); /* NULL while none shows. */
