/* What a command uses. It is sampled, since an ordinary user cannot count on having cgroups, and
 * limits of address space break Go, Java and sanitizers. */
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "core/sandbox/runner/runner.h"

/* On a disk that is nearly full already, small commands must still run: one may free space. */
#define RESERVE_GRACE_MIB 16

/* Adds up the lines "NAME: N kB" of /proc/PID/FILE that have either name. */
static int64_t sum_mib(const Descendants *descendants, const char *file, const char *one,
                       const char *other)
{
    int64_t kib = 0;

    for (size_t i = 0; i < descendants->count; i++) {
        FILE *lines = proc_open(descendants->pids[i], file);
        if (!lines)
            continue;
        for (char line[256]; fgets(line, sizeof line, lines);) {
            char *value = line;
            const char *name = strsep(&value, ":");
            if (value && (strcmp(name, one) == 0 || strcmp(name, other) == 0))
                kib += strtoll(value, NULL, 10);
        }
        fclose(lines);
    }
    return kib / 1024;
}

/* The first sum is quick, but counts a page once for each process that shares it. */
static bool uses_more_memory(const Descendants *descendants, int64_t mib)
{
    return sum_mib(descendants, "status", "RssAnon", "RssShmem") > mib &&
           sum_mib(descendants, "smaps_rollup", "Pss_Anon", "Pss_Shmem") > mib;
}

int64_t usage_free_mib(const WireMessage *message)
{
    struct statvfs disk;

    if (fstatvfs(message->fds[FD_OBJECT], &disk) != 0)
        return 0;
    return (int64_t)(disk.f_bavail * disk.f_frsize >> 20);
}

Limit usage_limit_passed(const Descendants *descendants, const WireMessage *message,
                         int64_t free_at_start_mib)
{
    const int64_t *limits = message->limits;
    int64_t free_mib = usage_free_mib(message), used_mib = free_at_start_mib - free_mib;

    if (limits[LIMIT_PROCESSES] && (int64_t)descendants->count > limits[LIMIT_PROCESSES])
        return LIMIT_PROCESSES;
    if (limits[LIMIT_MEMORY] && uses_more_memory(descendants, limits[LIMIT_MEMORY]))
        return LIMIT_MEMORY;
    if (limits[LIMIT_DISK] && used_mib > limits[LIMIT_DISK])
        return LIMIT_DISK;
    if (free_mib < limits[LIMIT_RESERVE] && used_mib > RESERVE_GRACE_MIB)
        return LIMIT_RESERVE;
    return LIMIT_COUNT;
}
