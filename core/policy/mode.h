/* How much the agent may do without asking. */
#pragma once
#include <glib.h>

typedef enum {
    MODE_NORMAL,
    MODE_STRICT, /* Every edit and command asks. */
    MODE_PLAN,   /* Nothing may change. */
} Mode;

const char *mode_name(Mode mode);
const char *mode_meaning(Mode mode); /* A sentence. */
gboolean mode_from_name(const char *name, Mode *mode);
