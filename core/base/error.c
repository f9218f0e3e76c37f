#include "core/base/error.h"

#include <errno.h>

#include "core/base/exit-codes.h"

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
        [BELAY_ERROR_USAGE] = EXIT_USAGE,           [BELAY_ERROR_ARGUMENT] = EXIT_USAGE,
        [BELAY_ERROR_NOT_FOUND] = EXIT_USAGE,       [BELAY_ERROR_BUSY] = EXIT_USAGE,
        [BELAY_ERROR_STORAGE] = EXIT_USAGE,         [BELAY_ERROR_SANDBOX] = EXIT_USAGE,
        [BELAY_ERROR_BUDGET] = EXIT_BUDGET,         [BELAY_ERROR_WAITING] = EXIT_PERSON,
        [BELAY_ERROR_SERVER] = EXIT_SERVER,         [BELAY_ERROR_OVERFLOW] = EXIT_SERVER,
        [BELAY_ERROR_CANCELLED] = EXIT_INTERRUPTED,
    };

    /* GLib's own errors are about files and options that the user named. */
    if (error->domain != BELAY_ERROR)
        return EXIT_USAGE;
    return codes[error->code] ? codes[error->code] : EXIT_FAILED;
}
