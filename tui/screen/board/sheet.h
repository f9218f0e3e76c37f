/* A box over the board with all about one session, in which the person answers its gate, accepts it
 * or drops it. It keeps the row as it was shown, and its requests name that. Only one that decides
 * nothing follows its session. */
#pragma once
#include "tui/screen/board/roster.h"
#include "tui/widgets/ui.h"

typedef enum {
    SHEET_LOOK, /* At a gate, it asks for the answer. */
    SHEET_ACCEPT,
    SHEET_DROP,
    SHEET_KEEP, /* Its row is a try, and the others are dropped. */
} SheetKind;

typedef struct {
    void (*send_take)(gpointer self, const BoardRow *row, cJSON *request);
    void (*open_session)(gpointer self, const BoardRow *row);
    void (*keep_try)(gpointer self, const BoardRow *row);
    gpointer self;
} SheetHost;

typedef struct Sheet Sheet;

extern const Action sheet_actions[];

Sheet *sheet_new(Ui *ui, const SheetHost *host);
void sheet_free(Sheet *sheet);

void sheet_open(Sheet *sheet, SheetKind kind, BoardRoster *roster, BoardRow *row);
/* Call it once `roster` has been updated with `rows`. */
void sheet_on_rows(Sheet *sheet, BoardRoster *roster, const GPtrArray *rows);
