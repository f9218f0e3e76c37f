#include "tui/terminal/grid.h"

static const Cell blank = { .text = " " };

Grid *grid_new(int width, int height)
{
    Grid *grid = g_new0(Grid, 1);

    grid->width = MAX(width, 0);
    grid->height = MAX(height, 0);
    grid->cells = g_new(Cell, grid->width * grid->height);
    for (int i = 0; i < grid->width * grid->height; i++)
        grid->cells[i] = blank;
    return grid;
}

void grid_free(Grid *grid)
{
    if (grid)
        g_free(grid->cells);
    g_free(grid);
}

char *grid_to_text(const Grid *grid)
{
    GString *text = g_string_new(NULL);

    for (int y = 0; y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++)
            g_string_append(text, grid->cells[y * grid->width + x].text);
        while (text->len && text->str[text->len - 1] == ' ')
            g_string_truncate(text, text->len - 1);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}
