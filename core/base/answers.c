#include "core/base/answers.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    FORMAT = 1
};

struct AnswersLock {
    char *path;
    int fd;
};

char **answers_load(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_new0(char *, 1);
    g_autoptr(cJSON) store = json_load(path, error);
    if (!store)
        return NULL;
    if (json_int(store, "version", 0) <= FORMAT)
        return json_strv(store, "allow");
    error_set(error, BELAY_ERROR_USAGE,
              "%s is from a newer belay. Use that one, or remove the file.", path);
    return NULL;
}

/* The lock is on another file, since saving replaces this one. */
AnswersLock *answers_lock(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *lock_path = g_build_filename(folder, "answers-lock", NULL);

    if (!paths_make_folder(folder, error))
        return NULL;
    g_autoptr(AnswersLock) lock = g_new(AnswersLock, 1);
    *lock = (AnswersLock){ g_strdup(path), open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) };
    if (lock->fd >= 0 && TEMP_FAILURE_RETRY(flock(lock->fd, LOCK_EX)) == 0)
        return g_steal_pointer(&lock);
    error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot lock %s", lock_path);
    return NULL;
}

void answers_unlock(AnswersLock *lock)
{
    if (lock->fd >= 0)
        close(lock->fd);
    g_free(lock->path);
    g_free(lock);
}

/* It is formatted, since a person may take an answer out of it. */
gboolean answers_save(const AnswersLock *lock, char *const *texts, GError **error)
{
    g_autoptr(cJSON) store = cJSON_CreateObject();

    json_set_number(store, "version", FORMAT);
    json_set_strv(store, "allow", texts);
    char *printed = cJSON_Print(store);
    gboolean ok = g_file_set_contents(lock->path, printed, -1, error);
    cJSON_free(printed);
    return ok;
}
