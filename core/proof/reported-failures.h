/* Some test programs print their failures and still exit with 0. Pure. */
#pragma once
#include <glib.h>

/* The last such count near the end of `output`, as in "Tests failed: 2"; or NULL. */
char *reported_failures_find(const char *output);
