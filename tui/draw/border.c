#include "tui/draw/border.h"

enum {
    MIN_RIGHT_WIDTH = 12
};

Rect border_inside(Rect rect)
{
    return (Rect){ rect.x + BORDER_MARGIN, rect.y + 1, MAX(rect.width - 2 * BORDER_MARGIN, 0),
                   MAX(rect.height - 2, 0) };
}

static void draw_edge(Canvas *canvas, int y, Role border, const char *left, const char *right)
{
    canvas_move(canvas, 0, y);
    canvas_put(canvas, border, left);
    canvas_repeat(canvas, border, "─", canvas->width - 2);
    canvas_put(canvas, border, right);
}

/* Where both do not fit, each keeps at least half of the room. */
static void draw_labels(Canvas *canvas, int y, const Styled *left, const Styled *right)
{
    int room = canvas->width - 2 * BORDER_MARGIN, right_width = styled_width(right);

    right_width = MIN(right_width, MAX(room - styled_width(left), room / 2) - BORDER_MARGIN);
    if (right_width < MIN(styled_width(right), MIN_RIGHT_WIDTH))
        right_width = 0;
    canvas_move(canvas, 1, y);
    canvas_put_fitted(canvas, left, room + 1 - (right_width ? right_width + BORDER_MARGIN : 0));
    if (right_width <= 0)
        return;
    canvas_move(canvas, canvas->width - BORDER_MARGIN - right_width - 2, y);
    canvas_put(canvas, ROLE_TEXT, " ");
    canvas_put_fitted(canvas, right, right_width);
    canvas_put(canvas, ROLE_TEXT, " ");
}

void border_draw(Canvas *screen, Rect rect, Role border, const Styled *left, const Styled *right)
{
    Canvas canvas = canvas_part(screen, rect);

    for (int y = 1; y < canvas.height - 1; y++) {
        canvas_move(&canvas, 0, y);
        canvas_put(&canvas, border, "│");
        canvas_move(&canvas, canvas.width - 1, y);
        canvas_put(&canvas, border, "│");
    }
    draw_edge(&canvas, canvas.height - 1, border, "└", "┘");
    draw_edge(&canvas, 0, border, "┌", "┐");
    draw_labels(&canvas, 0, left, right);
}
