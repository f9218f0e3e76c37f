#include <dirent.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sandbox/runner/runner.h"

FILE *proc_open(pid_t pid, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

static void add(Descendants *descendants, pid_t pid)
{
    if (descendants->count == descendants->room) {
        size_t room = descendants->room * 2 + 64;
        pid_t *pids = realloc(descendants->pids, room * sizeof *pids);
        if (!pids)
            return;
        descendants->pids = pids;
        descendants->room = room;
    }
    descendants->pids[descendants->count++] = pid;
}

/* The kernel lists children by the thread that forked them. */
static void add_children(Descendants *descendants, pid_t parent)
{
    char name[NAME_MAX + 32];

    snprintf(name, sizeof name, "/proc/%d/task", parent);
    DIR *threads = opendir(name);
    if (!threads)
        return;
    for (const struct dirent *thread; (thread = readdir(threads));) {
        snprintf(name, sizeof name, "task/%s/children", thread->d_name);
        FILE *list = thread->d_name[0] == '.' ? NULL : proc_open(parent, name);
        if (!list)
            continue;
        for (pid_t pid; fscanf(list, "%d", &pid) == 1;)
            add(descendants, pid);
        fclose(list);
    }
    closedir(threads);
}

Descendants descendants_list(pid_t head, size_t max)
{
    Descendants descendants = { 0 };

    add_children(&descendants, head);
    for (size_t i = 0; i < descendants.count && descendants.count <= max; i++)
        add_children(&descendants, descendants.pids[i]);
    return descendants;
}

/* Only a child's id is sure not to have been given to another process, so generations are killed
 * in turn, as they become children. Killing whole groups gets ahead of a fork bomb. */
static bool end_children(bool spare_helpers)
{
    Descendants children = descendants_list(getpid(), 0);
    size_t killed = 0;

    for (size_t i = 0; i < children.count; i++) {
        pid_t pid = children.pids[i], group = getpgid(pid);
        bool helper = getsid(pid) == getsid(0);

        if (helper && spare_helpers)
            continue;
        if (!helper && group > 1)
            kill(-group, SIGKILL);
        if (kill(pid, SIGKILL) == 0)
            children.pids[killed++] = pid;
    }
    for (size_t i = 0; i < killed; i++)
        waitpid(children.pids[i], NULL, 0);
    free(children.pids);
    return killed > 0;
}

void descendants_end(bool spare_helpers)
{
    while (end_children(spare_helpers))
        continue;
}

int descendants_watch(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

void descendants_drain(int watch)
{
    struct signalfd_siginfo signal;

    while (read(watch, &signal, sizeof signal) > 0)
        continue;
}
