/* PLAN, STATE, HANDOFF and the report: Markdown made from the journal, never stored as truth. */
#pragma once
#include "core/journal/state.h"
#include "core/protocol/change.h"

typedef struct {
    const Project *project;
    const State *state;
    const cJSON *facts;
    const Change *change;   /* What is pending; NULL where it was not looked up. */
    const char *revision;   /* NULL where it has moved since any check. */
    const Change *diff;     /* For the report: what is pending, else what was accepted; or NULL. */
    const Change *upstream; /* By upstream_change(), for the report; or NULL. */
    const cJSON *commits;   /* The listing of the agent's commits; or NULL. */
    gboolean is_running;    /* A turn is under way, so one that has no end was not interrupted. */
} Digest;

char *notes_plan(const Digest *digest);
char *notes_state(const Digest *digest);
char *notes_handoff(const Digest *digest);
char *notes_report(const Digest *digest);
char *notes_cost(const Digest *digest);

/* Whether a turn runs now, and waits for nobody. */
gboolean notes_is_working(const Digest *digest);
/* The session's status as things are now, and optionally why; the caller frees that. */
const char *notes_status(const Digest *digest, char **reason);

/* The repository's own file of that name ("PLAN.md"); or NULL. */
char *notes_from_project(const Project *project, const char *name);

/* Parts that several of them share. */
#define NOTES_SUMMARY_TITLE "The model's summary of earlier steps (not evidence)"
typedef void (*NotesPart)(GString *out, const Digest *digest);

/* Leaves out a section that would be empty. */
void notes_append_section(GString *out, const Digest *digest, const char *title, NotesPart part);
void notes_append_earlier_requests(GString *out, const Digest *digest);
void notes_append_summary(GString *out, const Digest *digest);
void notes_append_error(GString *out, const Digest *digest);
void notes_append_outputs(GString *out, const Digest *digest);
void notes_append_fenced(GString *out, const char *language, const char *text);
void notes_append_fact(GString *out, const cJSON *fact);
void notes_append_checks(GString *out, const Digest *digest);
void notes_append_pending(GString *out, const Digest *digest);
void notes_append_quote(GString *out, const char *text);
void notes_append_own(GString *out, const Digest *digest, const char *name);
/* One sentence on what to do now, and whether a person must do it. */
char *notes_next_action(const Digest *digest, gboolean *needs_person);
