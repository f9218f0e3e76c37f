/* Where the user wants to go from this session. */
#pragma once
#include <glib.h>

typedef enum {
    NEXT_STAY,
    NEXT_QUIT,
    NEXT_STOP,    /* The same, and its work stops even if another screen shows it. */
    NEXT_DETACH,  /* Quit, but the session goes on. */
    NEXT_SESSION, /* The one named, or a new one. */
    NEXT_FORK,    /* The one named, which is a copy of this one. */
    NEXT_CHOSEN,  /* The one named, which was chosen on the board. */
    NEXT_HANDOFF, /* A new one, from the handoff of the one named. */
    NEXT_RELOAD,  /* The one named or a new one, with the settings read again. */
    NEXT_MODEL,   /* The same, for the model that was just saved there. */
    NEXT_DEMO,
} Next;

typedef struct {
    Next next;
    char *session;
    char *news; /* To say on the next screen; or NULL. Owned, and freed by departure_set(). */
} Departure;

/* `session` may be NULL. Setting NEXT_STAY with none frees what it holds. */
void departure_set(Departure *departure, Next next, const char *session);
