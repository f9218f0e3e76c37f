/* Which TCP ports and abstract sockets a command's processes listen on. */
#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "core/sandbox/runner/runner.h"

#define TCP_LISTENING 0x0A
#define UNIX_LISTENING 0x10000

typedef struct {
    int next_table;
    FILE *table;
    unsigned short port;
    unsigned long inode;
} Listener;

/* Start with a zeroed Listener, and go on until it returns false. */
static bool next_listener(Listener *listener)
{
    static const char *const tables[] = { "/proc/net/tcp", "/proc/net/tcp6", NULL };

    for (;;) {
        unsigned state;
        for (char line[512]; listener->table && fgets(line, sizeof line, listener->table);)
            if (sscanf(line, "%*d: %*[^:]:%hx %*s %x %*s %*s %*s %*s %*s %lu", &listener->port,
                       &state, &listener->inode) == 3 &&
                state == TCP_LISTENING)
                return true;
        if (listener->table)
            fclose(listener->table);
        if (!tables[listener->next_table])
            return false;
        listener->table = fopen(tables[listener->next_table++], "re");
    }
}

static bool holds_socket(pid_t pid, unsigned long inode)
{
    char path[64];
    bool found = false;

    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *fds = opendir(path);
    if (!fds)
        return false;
    for (const struct dirent *fd; !found && (fd = readdir(fds));) {
        struct stat status;
        found = fstatat(dirfd(fds), fd->d_name, &status, 0) == 0 && S_ISSOCK(status.st_mode) &&
                status.st_ino == inode;
    }
    closedir(fds);
    return found;
}

static bool belongs(unsigned long inode, const Descendants *descendants)
{
    for (size_t i = 0; i < descendants->count; i++)
        if (holds_socket(descendants->pids[i], inode))
            return true;
    return false;
}

void ports_report(const Descendants *descendants, int reply)
{
    static bool reported[USHRT_MAX + 1];

    for (Listener listener = { 0 }; next_listener(&listener);)
        if (!reported[listener.port] && belongs(listener.inode, descendants)) {
            WireMessage news = wire_message(WIRE_PORT, listener.port);
            reported[listener.port] = wire_send(reply, &news);
        }
}

bool ports_has_outside_listener(const Descendants *descendants, int port)
{
    bool outside = false;

    for (Listener listener = { 0 }; next_listener(&listener);)
        outside |= listener.port == port && !belongs(listener.inode, descendants);
    return outside;
}

bool ports_has_outside_abstract(const Descendants *descendants, const char *name)
{
    FILE *table = fopen("/proc/net/unix", "re");
    bool outside = !table;

    for (char line[512]; !outside && fgets(line, sizeof line, table);) {
        unsigned flags;
        unsigned long inode;
        int start = 0;
        line[strcspn(line, "\n")] = '\0';
        if (sscanf(line, "%*s %*s %*s %x %*s %*s %lu %n", &flags, &inode, &start) == 2 &&
            flags & UNIX_LISTENING && strcmp(line + start, name) == 0)
            outside = !belongs(inode, descendants);
    }
    if (table)
        fclose(table);
    return outside;
}
