/* The short notice above the composer. There is one at a time, and it goes when it has had time to
 * be read. Times are monotonic. */
#pragma once
#include "tui/draw/styled.h"

typedef struct Flash Flash;

Flash *flash_new(void);
void flash_free(Flash *flash);

void flash_show(Flash *flash, Role role, const char *text);
/* The notice that shows now is about typing that goes on, so it stays until a key ends that. */
void flash_outlast_keys(Flash *flash);
void flash_on_key(Flash *flash, gboolean ends_typing);
void flash_clear(Flash *flash);
/* NULL while none shows. Its time runs from the first call, which is when it is first drawn. */
const Styled *flash_text(Flash *flash, gint64 now_ms);
int flash_timeout_ms(const Flash *flash, gint64 now_ms); /* Until it goes; -1 for none. */
