/* A question that stops a call until a person answers it. */
#pragma once
#include "core/base/json.h"

typedef enum {
    GATE_DELETE,
    GATE_DEPLOY,
    GATE_CREDENTIALS,
    GATE_NETWORK,
    GATE_HOST,
    GATE_TOOL,
    GATE_SERVICE,
} GateKind;

typedef struct {
    GateKind kind;
    char *subject;    /* The whole command as given; else the tool and its object. */
    char *reason;     /* Why it asks: a sentence. */
    GPtrArray *files; /* Paths at stake; never NULL. */
    char *rule;       /* What "always" would allow, exactly; NULL where it is not offered. */
    char *scope;      /* Where and how long that rule would hold, in words. */
    /* Hosts that the person may allow for the project in place of a yes; or NULL. */
    char **registries;
    gboolean host;      /* A yes runs it on the real tree, with the user's credentials. */
    gboolean after;     /* It has run: yes keeps what it did, and no undoes it. */
    gboolean is_edited; /* It asks because of a file that the agent has changed. */
} Gate;

Gate *gate_new(GateKind kind, const char *subject, const char *reason);
void gate_free(Gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gate, gate_free)

const char *gate_kind_name(GateKind kind);
gboolean gate_kind_from_name(const char *name, GateKind *kind);
/* Maps a card's phrase ("production deploy") to a mask of 1 << GateKind. The error for a phrase
 * that maps to none lists the kinds. */
gboolean gate_kinds_from_phrase(const char *phrase, guint *kinds, GError **error);
/* Sets the fields of an "approval" event. */
void gate_to_json(const Gate *gate, cJSON *event);
