/* A run of lines, counted from 1, with both ends included. */
#pragma once
#include <glib.h>

typedef struct {
    guint first, last;
} ProbeLines;
