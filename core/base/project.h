/* The project around a folder, and its place in the state folder. Immutable, so any thread. */
#pragma once
#include <glib.h>

typedef struct {
    char *root;      /* The real tree: the nearest folder with a .git, else the start. No links. */
    char *start;     /* Where belay was started: `root` or a folder in it. */
    char *name;      /* The last part of `root`. */
    char *state_dir; /* Holds the journal and a folder for each session. Made on first use. */
    char *news; /* For the user: that the project has moved, and where its sessions are. Or NULL. */
    /* Where commands also find `root`, and work: for an image that was built around such a path.
     * Or NULL. */
    const char *alias;
} Project;

/* If the project has moved, its state follows it; see origin.h. */
Project *project_find(const char *folder, GError **error);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* The checked-out branch, "detached", or NULL outside git. */
char *project_branch(const Project *project);
/* HEAD's id; NULL outside git, and before the first commit. */
char *project_commit(const Project *project);
/* The path from the root, or ".", for one that a person typed: absolute or from `start`, and maybe
 * through a link into the project. It need not exist. NULL if it is outside. */
char *project_relative(const Project *project, const char *path);
/* A key file of the answers that the user gave on screen for this project. */
char *project_answers_path(const Project *project);
char *project_session_dir(const Project *project, const char *session);
