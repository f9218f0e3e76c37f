/* Where some lines of a text are in a later version of it. */
#pragma once
#include <glib.h>

typedef enum {
    LINES_UNCHANGED, /* They may have moved. */
    LINES_CHANGED,
    LINES_REMOVED, /* `first` and `last` are then the line before the gap, or 1. */
} LinesFate;

/* Lines count from 1. */
typedef struct {
    int first, last;
    LinesFate fate;
} LinePlace;

LinePlace lines_follow(GBytes *before, GBytes *after, int first, int last);
/* Where `lines` stand in `content`, if they stand there exactly once; else 0. */
int lines_find(GBytes *content, GBytes *lines);

/* Those lines, as far as there are any, with their line ends. NULL content is empty. */
GBytes *lines_slice(GBytes *content, int first, int last);
int lines_count(GBytes *content);
