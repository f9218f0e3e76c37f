/* What the workspace knows, in SQLite: an entry for each path in the layer, and the edits that undo
 * and review can take back. Writes gather in one transaction, and report failure at its commit. */
#pragma once
#include "core/workspace/store.h"

/* What the layer on disk still owes an entry. It is committed first, so a kill only delays it. */
typedef enum {
    DUE_NOTHING,
    DUE_WRITE, /* Put `shown` in the view. */
    DUE_DROP,  /* Let the real path show, and forget the entry. */
} LedgerDue;

typedef struct {
    char *path;
    Version base;  /* The real version that `work` is a change to. */
    Version work;  /* The agent's version. */
    Version real;  /* The real version as last seen: `base`, except in a conflict. */
    Version shown; /* What the view holds: `work`, except for the markers of a conflict. */
    FileStamp real_stamp, shown_stamp;
    LedgerDue due;
    gboolean marked; /* `work` itself still holds conflict markers. */
    gboolean bulk;   /* A build folder, whose content has no entries. */
    /* Not stored: */
    guint scan;       /* The last scan that met it. */
    guint bulk_files; /* 0 until counted. */
} LedgerEntry;

LedgerEntry *entry_new(const char *path);

typedef enum {
    EDIT_UNCLAIMED = 1, /* Found in the view, and waiting for the next record. */
    EDIT_STEP,
    EDIT_REJECT,
    EDIT_ACCEPT,
    EDIT_COMMITTED, /* Accepted, and then committed. */
    EDIT_APPLYING,  /* The real tree may hold either side; a restart goes back to `before`. */
    EDIT_APPLIED,   /* The real tree holds `after`; only `temporary` is left to remove. */
    EDIT_DORMANT,   /* Pending work that the real file holds for now; only `work` is used. */
    EDIT_DORMANT_REJECTED,
    EDIT_FORK_POINT, /* `after` is the real and the shown version in a parent; see join.h. */
} EditKind;

typedef struct {
    Version base, work;
} EditSide;

/* One path's change: in the view, or for an accept in the real tree, where only `work` is used. */
typedef struct {
    gint64 id;
    EditKind kind;
    gint64 batch; /* Shared by the edits of one record, accept or reject. */
    gint64 step;
    gint64 since_ns; /* It happened after this. */
    char *path;
    char *temporary; /* An accept's, in the real tree. */
    EditSide before, after;
} LedgerEdit;

LedgerEdit *edit_new(const char *path);
void edit_free(gpointer edit);

/* All give edits oldest first. `n` is the argument of ledger_edits(). */
typedef enum {
    EDITS_OF_KIND,     /* n */
    EDITS_OF_STEP,     /* n */
    EDITS_AFTER_STEP,  /* n; unclaimed ones too. */
    EDITS_LAST_RECORD, /* The last whose batch is below n. */
    EDITS_LAST_REVIEW,
} EditQuery;

typedef struct Ledger Ledger;

Ledger *ledger_open(const char *folder, gboolean read_only, GError **error);
void ledger_free(Ledger *ledger);
gboolean ledger_exists(const char *folder);
gboolean ledger_copy(Ledger *ledger, const char *folder, GError **error);

gboolean ledger_commit(Ledger *ledger, GError **error); /* Free when nothing was written. */
void ledger_rollback(Ledger *ledger);
/* Commits survive a kill. This makes them survive a power cut too. */
void ledger_flush(Ledger *ledger);

char *ledger_get(Ledger *ledger, const char *key);
void ledger_set(Ledger *ledger, const char *key, const char *value);
gint64 ledger_get_number(Ledger *ledger, const char *key); /* 0 if it is not set. */
void ledger_set_number(Ledger *ledger, const char *key, gint64 value);

GHashTable *ledger_entries(Ledger *ledger, GError **error); /* LedgerEntry, by path. */
void ledger_save_entry(Ledger *ledger, const LedgerEntry *entry);
void ledger_delete_entry(Ledger *ledger, const char *path);

GPtrArray *ledger_edits(Ledger *ledger, EditQuery query, gint64 n);
gint64 ledger_new_batch(Ledger *ledger);
void ledger_save_edit(Ledger *ledger, LedgerEdit *edit); /* Sets the id of a new one. */
void ledger_delete_edits(Ledger *ledger, const GPtrArray *edits);
/* Undo forgets what steps did at `folder` and below. */
void ledger_forget_steps(Ledger *ledger, const char *folder);
