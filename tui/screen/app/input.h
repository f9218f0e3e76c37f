/* Sends each key, paste and click to the part of the frame that it is for. */
#pragma once
#include "tui/screen/app/typing.h"
#include "tui/screen/frame/frame.h"

/* Adds every table of actions to the keymap. */
void input_bind(const Frame *frame);
/* The KeyScope that have the keys now, to g_array_unref(). The first has the first say. */
GArray *input_scopes(const Frame *frame);

void input_key(Frame *frame, Typing *typing, const char *key);
/* The key's action alone, as if nothing had been typed before it. */
void input_press(Frame *frame, const char *key);
void input_paste(Frame *frame, const char *text); /* NULL for one past the limit. */
void input_click(Frame *frame, int x, int y);
void input_wheel(Frame *frame, int x, int y, gboolean up);
