#include "core/policy/mode.h"

static const struct {
    const char *name, *meaning;
} modes[] = {
    [MODE_NORMAL] = { "normal", "Deleting, deploying, credentials, changing a service and leaving "
                                "the sandbox ask." },
    [MODE_STRICT] = { "strict", "Every edit and every command asks." },
    [MODE_PLAN] = { "plan", "Nothing may change: edits, and whatever would ask, are refused." },
};

const char *mode_meaning(Mode mode)
{
    return modes[mode].meaning;
}

const char *mode_name(Mode mode)
{
    return modes[mode].name;
}

gboolean mode_from_name(const char *name, Mode *mode)
{
    for (Mode each = MODE_NORMAL; name && each <= MODE_PLAN; each++)
        if (g_ascii_strcasecmp(name, modes[each].name) == 0) {
            *mode = each;
            return TRUE;
        }
    return FALSE;
}
