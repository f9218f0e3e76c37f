/* What the person accepted or rejected and the agent has not yet carried out.
 *
 * Carrying one out changes the file's id and the hunks' numbers, so they go one at a time. Each
 * remembers the content that was on screen, and is dropped if that is not what is there when its
 * turn comes. */
#pragma once
#include "tui/panes/diff/listing.h"
#include "tui/panes/panes.h"

typedef enum {
    SCOPE_ITEM, /* A piece, or an ignored folder. */
    SCOPE_GROUP,
    SCOPE_FILE,
    SCOPE_ALL,
} DecisionScope;

typedef struct Decision Decision;
typedef struct Decisions Decisions;

/* `verb` is "accept" or "reject", about what lies at `item`. */
Decision *decision_new(const char *verb, DecisionScope scope, const DiffListing *listing,
                       guint item);
Decision *decision_new_take_back(void);
gboolean decision_takes_back(const Decision *decision);
void decision_set_comment(Decision *decision, const char *comment);
void decision_free(Decision *decision);

/* Gets the item that the last of the waiting decisions, a take-back, has made pending again. */
typedef void (*OnTakenBack)(gpointer self, guint item);

Decisions *decisions_new(const Host *host, OnTakenBack on_taken_back, gpointer self);
void decisions_free(Decisions *decisions);

/* Borrows the pending change, until the next call. */
void decisions_set_listing(Decisions *decisions, const DiffListing *listing);
void decisions_add_take(Decisions *decisions, Decision *decision);
/* Those that were added while `Ui.holds_keys` are held until they are released. */
void decisions_release(Decisions *decisions);
/* How many are on their way to the session, and so not held. */
guint decisions_count_released(const Decisions *decisions);
const Decision *decisions_last_held(const Decisions *decisions); /* Or NULL. */
/* Returns where it was given, for the caller to free; NULL for a take-back. */
Bookmark *decisions_drop_last_held(Decisions *decisions);
/* The verb of a waiting decision that covers the item, which may be a group's row; or NULL. */
const char *decisions_about_item(const Decisions *decisions, guint item);
