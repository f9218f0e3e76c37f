/* The path by which this belay starts another of itself. */
#pragma once
#include <glib.h>

char *own_program(void);
