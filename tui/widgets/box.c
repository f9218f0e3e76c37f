#include "tui/widgets/box.h"

static void box_free(gpointer box)
{
    window_clear(&((Box *)box)->window);
    g_free(box);
}

GPtrArray *boxes_new(void)
{
    return g_ptr_array_new_with_free_func(box_free);
}

void boxes_open_take(GPtrArray *boxes, const BoxOps *ops, const char *title, gpointer self)
{
    Box box = { ops, { .ops = &ops->view, .self = self, .title = g_strdup(title) } };

    g_ptr_array_add(boxes, g_memdup2(&box, sizeof box));
}

void boxes_close(GPtrArray *boxes)
{
    g_ptr_array_remove_index(boxes, boxes->len - 1);
}

Box *boxes_top(const GPtrArray *boxes)
{
    return boxes->len ? boxes->pdata[boxes->len - 1] : NULL;
}
