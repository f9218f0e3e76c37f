#include "core/base/plain-file.h"

#include <sys/stat.h>

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    MAX_BYTES = 1 << 20,
};

char *plain_file_load(const char *path, GError **error)
{
    struct stat info;

    if (stat(path, &info) == 0 && (!S_ISREG(info.st_mode) || info.st_size > MAX_BYTES)) {
        error_set(error, BELAY_ERROR_USAGE, "%s is not a plain file of at most 1 MiB.", path);
        return NULL;
    }
    return text_load(path, error);
}
