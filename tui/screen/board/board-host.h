/* What the board needs of the program around it, and what it keeps from one session's screen to the
 * next. The program owns it. */
#pragma once
#include "core/session/connection.h"

typedef struct {
    /* Attaches to a session of the project at `root`, or starts a server for it that stays. With
     * `session` NULL it begins a new one there. `how` needs neither options nor a kind. */
    Connection *(*connect)(gpointer data, const char *root, const char *session, ConnectionSpec how,
                           GError **error);
    gpointer data;
    gboolean of_all;                /* It lists the sessions of every project. */
    char *chosen_root, *chosen_key; /* Of the session that was last opened from it; or NULL. */
    gboolean has_shown;
    guint at_work; /* How many sessions had a turn under way when it last looked. */
} BoardHost;
