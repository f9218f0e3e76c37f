/* Questions about one place in a syntax tree, for those who place probes. */
#pragma once
#include "core/syntax/grammar.h"

/* A node, with what a walk from the root knows about its surroundings. */
typedef struct ProbeSpot ProbeSpot;
struct ProbeSpot {
    const ProbeSpot *parent;
    const char *text; /* Of the whole file. */
    TSNode node;
    TSNode previous;   /* The named sibling before it, comments aside; or the null node. */
    const char *field; /* Its role in the parent, or "". */
    guint lead;        /* The byte at which its attributes and documentation start. */
    gboolean listed;   /* It stands in a row of statements, so another can go before it. */
    guint function;    /* The innermost one around it, counted from 1; or 0. */
};

/* `types` has a space around each, or is NULL for none. */
gboolean node_is_among(TSNode node, const char *types);
gboolean node_is_comment(TSNode node);
/* The byte after its last token: a grammar may count a comment that follows as part of a node. */
guint node_code_end(TSNode node);
/* Its named children that are no comments, as an array of TSNode. */
GArray *node_parts(TSNode node);

/* Whether a regular expression matches in the bytes from `start` to `end`, or in a node. */
gboolean spot_range_matches(const ProbeSpot *spot, guint start, guint end, const char *pattern);
gboolean spot_node_matches(const ProbeSpot *spot, TSNode node, const char *pattern);
/* The same for what precedes the node's field `field`, and for its attributes. */
gboolean spot_head_matches(const ProbeSpot *spot, const char *field, const char *pattern);
gboolean spot_lead_matches(const ProbeSpot *spot, const char *pattern);
