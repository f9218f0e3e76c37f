#include "tui/widgets/view.h"

void window_clear(Window *window)
{
    window->ops->destroy(window->self);
    g_free(window->title);
    g_free(window->search);
}
