#include "tui/draw/canvas.h"

gboolean rect_contains(Rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

Canvas canvas_of(Grid *grid)
{
    return (Canvas){ .grid = grid, .width = grid->width, .height = grid->height };
}

Canvas canvas_part(const Canvas *canvas, Rect rect)
{
    int left = CLAMP(rect.x, 0, canvas->width), top = CLAMP(rect.y, 0, canvas->height);

    return (Canvas){
        .grid = canvas->grid,
        .left = canvas->left + left,
        .top = canvas->top + top,
        .width = CLAMP(rect.x + rect.width, left, canvas->width) - left,
        .height = CLAMP(rect.y + rect.height, top, canvas->height) - top,
    };
}

void canvas_move(Canvas *canvas, int x, int y)
{
    canvas->x = x;
    canvas->y = y;
}

static Cell *cell_at(const Canvas *canvas, int x, int y)
{
    if (x < 0 || x >= canvas->width || y < 0 || y >= canvas->height)
        return NULL;
    return &canvas->grid->cells[(canvas->top + y) * canvas->grid->width + canvas->left + x];
}

/* Writing over half of a wide glyph blanks its other half, even outside the canvas. */
static void set_cell(Canvas *canvas, int x, Role role, const char *text, gsize length)
{
    Cell *cell = cell_at(canvas, x, canvas->y);

    if (!cell)
        return;
    if (!cell->text[0] && length > 0)
        g_strlcpy(cell[-1].text, " ", sizeof cell->text);
    if (canvas->left + x + 1 < canvas->grid->width && !cell[1].text[0])
        g_strlcpy(cell[1].text, " ", sizeof cell->text);
    memcpy(cell->text, text, length);
    cell->text[length] = '\0';
    cell->role = role;
}

static void put_glyph(Canvas *canvas, Role role, const char *text, const Glyph *glyph)
{
    int x = canvas->x;

    if (glyph->spelled[0]) {
        for (int i = 0; i < glyph->width; i++)
            set_cell(canvas, x + i, *text == '\t' ? role : ROLE_ESCAPE, &glyph->spelled[i], 1);
    } else if (x < 0 || x + glyph->width > canvas->width) {
        for (int i = 0; i < glyph->width; i++)
            set_cell(canvas, x + i, role, " ", 1);
    } else {
        set_cell(canvas, x, role, text, glyph->length);
        if (glyph->width == 2)
            set_cell(canvas, x + 1, role, "", 0);
    }
    canvas->x += glyph->width;
}

/* Tabs count from where the text starts, as they do in glyphs_width(). */
static void put_text(Canvas *canvas, const char *text, gsize length, const guint8 *roles, Role role)
{
    int start = canvas->x;

    for (gsize at = 0; at < length && canvas->x < canvas->width;) {
        Glyph glyph = glyph_read(text + at, length - at, canvas->x - start);

        put_glyph(canvas, roles ? roles[at] : role, text + at, &glyph);
        at += glyph.length;
    }
}

void canvas_put_bytes(Canvas *canvas, Role role, const char *text, gsize length)
{
    put_text(canvas, text, length, NULL, role);
}

void canvas_put(Canvas *canvas, Role role, const char *text)
{
    if (text)
        put_text(canvas, text, strlen(text), NULL, role);
}

void canvas_printf(Canvas *canvas, Role role, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    canvas_put(canvas, role, text);
}

void canvas_put_styled(Canvas *canvas, const Styled *styled)
{
    put_text(canvas, styled->text->str, styled->text->len, styled->roles->data, ROLE_TEXT);
}

void canvas_put_fitted(Canvas *canvas, const Styled *styled, int width)
{
    const GString *text = styled->text;

    if (glyphs_fit(text->str, text->len, width) == text->len) {
        canvas_put_styled(canvas, styled);
    } else if (width > 0) {
        gsize length = glyphs_fit(text->str, text->len, width - 1);

        put_text(canvas, text->str, length, styled->roles->data, ROLE_TEXT);
        canvas_put(canvas, ROLE_MUTED, "…");
    }
}

void canvas_repeat(Canvas *canvas, Role role, const char *glyph, int count)
{
    for (int i = 0; i < count; i++)
        canvas_put(canvas, role, glyph);
}

void canvas_tint(Canvas *canvas, Rect rect, Role ground)
{
    Canvas part = canvas_part(canvas, rect);

    for (int y = 0; y < part.height; y++)
        for (int x = 0; x < part.width; x++)
            cell_at(&part, x, y)->ground = ground;
}

/* How many cells from `x` on spell `needle`; 0 if they do not. */
static int match_width(const Canvas *canvas, int x, int y, const char *needle)
{
    int width = 0;

    for (; *needle; width++) {
        const Cell *cell = cell_at(canvas, x + width, y);

        if (!cell || g_ascii_strncasecmp(needle, cell->text, strlen(cell->text)) != 0)
            return 0;
        needle += strlen(cell->text);
    }
    return width;
}

void canvas_mark(Canvas *canvas, int y, const char *needle)
{
    for (int x = 0; needle && *needle && x < canvas->width; x++) {
        const Cell *cell = cell_at(canvas, x, y);

        if (cell && cell->text[0])
            canvas_tint(canvas, (Rect){ x, y, match_width(canvas, x, y, needle), 1 }, ROLE_MATCH);
    }
}

void canvas_clear(Canvas *canvas)
{
    for (canvas->y = 0; canvas->y < canvas->height; canvas->y++)
        for (int x = 0; x < canvas->width; x++)
            set_cell(canvas, x, ROLE_TEXT, " ", 1);
    canvas_tint(canvas, (Rect){ 0, 0, canvas->width, canvas->height }, ROLE_TEXT);
    canvas_move(canvas, 0, 0);
}

void canvas_caret(Canvas *canvas)
{
    canvas->grid->has_caret = cell_at(canvas, canvas->x, canvas->y) != NULL;
    canvas->grid->caret_x = canvas->left + canvas->x;
    canvas->grid->caret_y = canvas->top + canvas->y;
}
