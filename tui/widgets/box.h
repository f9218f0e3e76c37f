/* Boxes lie over the panes, one upon another. The topmost takes every key until it closes. */
#pragma once
#include "tui/widgets/editor.h"

typedef struct {
    ViewOps view;
    int max_width;
    int (*rows)(gpointer self, int width); /* That would show it all. */
    Editor *(*editor)(gpointer self);      /* Where typing goes; may be NULL. */
} BoxOps;

typedef struct {
    const BoxOps *ops;
    Window window;
} Box;

/* An empty stack of Box, topmost last. */
GPtrArray *boxes_new(void);
void boxes_open_take(GPtrArray *boxes, const BoxOps *ops, const char *title, gpointer self);
void boxes_close(GPtrArray *boxes);     /* Destroys the topmost. */
Box *boxes_top(const GPtrArray *boxes); /* NULL when none is open. */
