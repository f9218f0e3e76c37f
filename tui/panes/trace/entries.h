/* A session's events, folded into the entries that the Trace pane lists. An entry keeps its index
 * for good. */
#pragma once
#include <stdbool.h>

#include "core/base/json.h"

typedef enum {
    ENTRY_VOID, /* A reply that was begun and taken back; it shows nothing. */
    ENTRY_USER,
    ENTRY_REPLY,
    ENTRY_REASONING,
    ENTRY_CALL,
    ENTRY_CHECK,
    ENTRY_GATE,
    ENTRY_EVENT,  /* One line, which may open to a body. */
    ENTRY_NOTICE, /* Always shown whole. */
    ENTRY_END,
} EntryKind;

/* What a step's request to the model took. */
typedef struct {
    const char *model;
    gint64 input, cached, output, ms;
    double cost; /* Below 0 when unknown. */
} StepUsage;

typedef struct {
    EntryKind kind;
    const char *status; /* A word for glyph_for_status(); NULL for none. */
    const char *label, *worker;
    gint64 step; /* That it is part of or, unless `in_step`, that it follows. */
    gint64 seq, time, ms;
    char *subject, *summary;
    char *input; /* A call's arguments, as JSON. */
    char *body;
    char *ref; /* Names the whole output, when `body` is less than that. */
    char **changed, **deleted;
    guint added, removed;
    StepUsage *usage; /* Only the first entry of a step has it. */
    bool in_step, open, undone;
} Entry;

typedef struct Entries Entries;

/* `on_change` is told of every entry that is altered after it was added. */
Entries *entries_new(void (*on_change)(gpointer data, guint index), gpointer data);
void entries_free(Entries *entries);

void entries_fold(Entries *entries, const cJSON *event);
guint entries_count(const Entries *entries);
Entry *entries_at(const Entries *entries, guint index);
/* That of the step which the entry is part of; or NULL. */
const StepUsage *entries_usage(const Entries *entries, guint index);
/* Puts a call's whole output in the place of its body. */
void entries_set_output(Entries *entries, guint index, const char *text);

gboolean entry_has_status(const Entry *entry, const char *status);
void entry_set_body(Entry *entry, const char *text); /* A blank text is none. */
void entry_set_paths(Entry *entry, const cJSON *event);
