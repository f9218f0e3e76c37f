#include "core/base/error.h"

#include <errno.h>

/* G_DEFINE_QUARK would keep it in a variable that threads write without a lock. */
GQuark belay_error_quark(void)
{
    return g_quark_from_static_string("belay-error");
}

gboolean error_set(GError **error, BelayError code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(BELAY_ERROR, code, format, args));
    va_end(args);
    return FALSE;
}

gboolean error_set_errno(GError **error, BelayError code, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list args;

    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    return error_set(error, code, "%s: %s.", what, cause);
}

gboolean error_is(const GError *error, BelayError code)
{
    return g_error_matches(error, BELAY_ERROR, code);
}

int error_exit_code(const GError *error)
{
    static const int codes[] = {
        [BELAY_ERROR_USAGE] = 2,    [BELAY_ERROR_ARGUMENT] = 2,    [BELAY_ERROR_NOT_FOUND] = 2,
        [BELAY_ERROR_BUSY] = 2,     [BELAY_ERROR_STORAGE] = 2,     [BELAY_ERROR_SANDBOX] = 2,
        [BELAY_ERROR_BUDGET] = 3,   [BELAY_ERROR_WAITING] = 4,     [BELAY_ERROR_SERVER] = 5,
        [BELAY_ERROR_OVERFLOW] = 5, [BELAY_ERROR_CANCELLED] = 130,
    };

    /* GLib's own errors are about files and options that the user named. */
    if (error->domain != BELAY_ERROR)
        return codes[BELAY_ERROR_USAGE];
    return codes[error->code] ? codes[error->code] : 1;
}
