/* Which of a project's files go to another machine, and which come back. Paths are from the root.
 * Same thread as the workspace. */
#pragma once
#include "core/sandbox/spec.h"
#include "core/sandbox/view.h"

typedef enum {
    FATE_TRAVELS,
    FATE_SECRET, /* It goes only with content that came from there. */
    FATE_OBJECT, /* One of git's. It comes back as a file, and goes only as history.h says. */
    FATE_BUILT,  /* Build output. Each machine has its own. */
    FATE_APART,  /* Each has its own too, and belay never removes it: git's settings, say. */
} Fate;

typedef struct Travel Travel;

/* `local` is the place that mounts the view. Both must outlive it. */
Travel *travel_new(const SandboxSpec *spec, gconstpointer local);
void travel_free(Travel *travel);
void travel_set_judge(Travel *travel, const ViewJudge *judge);

Fate travel_fate(Travel *travel, const char *path, gboolean is_folder);
gboolean travel_is_object(const char *path); /* Whether it is under .git/objects. */
/* Whether a change to this file can change the fate of others. Call the second after one. */
gboolean travel_is_rule(const char *path);
void travel_reread_rules(Travel *travel);

/* Secrets files, by the hash of their content. */
void travel_note_returned(Travel *travel, const char *hash);
gboolean travel_lets_secret_go(Travel *travel, const char *path, const char *hash);

/* Whether a path in git's history is that of a secrets file or a hidden one. */
gboolean travel_is_withheld(const Travel *travel, const char *path);
/* From now on .git is FATE_APART: for a reason, which is the end of a sentence, or because its
 * history holds such a file. The first reason stands. */
void travel_keep_git(Travel *travel, const char *why);
void travel_keep_git_for(Travel *travel, const char *path);
gboolean travel_keeps_git(const Travel *travel);
/* The text of a .git/config for a copy: it names no remote, and holds no secret. */
char *travel_git_config(const Travel *travel);

/* For the user: what has been kept here since the last call. NULL if nothing. */
char *travel_take_news(Travel *travel);
/* Adds a line to `notes` for each thing kept here that a failed command's output seems to miss. */
void travel_explain(const Travel *travel, const char *output, GString *notes);
