/* One entry of the trace. */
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
    ENTRY_NOTE,   /* What belay told the model. It shows only while everything is unfolded. */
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
    gboolean counted_in_part;
    StepUsage *usage; /* Only the first entry of a step has it. */
    bool in_step, open, undone;
} TraceEntry;

void trace_entry_free(TraceEntry *entry);

gboolean entry_has_status(const TraceEntry *entry, const char *status);
void entry_set_body(TraceEntry *entry, const char *text); /* A blank text is none. */
void entry_set_paths(TraceEntry *entry, const cJSON *event);
