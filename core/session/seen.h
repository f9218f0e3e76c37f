/* Which content of each pending file the person has seen, folded from "seen" events. Needs the
 * session's lock. */
#pragma once
#include "core/agent/actor.h"

/* One version of a pending file, as it was shown. */
typedef struct {
    char *path, *id; /* As in ChangeFile. */
    GBytes *before, *after;
    guint mode; /* The new one. */
} FileVersion;

FileVersion *file_version_new(const ChangeFile *file);
void file_version_free(FileVersion *version);

typedef struct Seen Seen;

Seen *seen_load(Agent *agent);
void seen_free(Seen *seen);

gboolean seen_has_ticks(const Seen *seen);
gboolean seen_is_empty(const Seen *seen);              /* Nor could a take-back restore any. */
void seen_mark(Seen *seen, const GPtrArray *versions); /* FileVersion */
void seen_forget(Seen *seen, const GPtrArray *paths);
/* Sets "seen" and "changed" of a "review_state" event. */
void seen_describe(const Seen *seen, const Change *change, cJSON *event);
/* What a person accepts or rejects is no news to them. */
void seen_follow_answer(Seen *seen, const Change *before, const Change *after);
/* A take-back leaves each tick as it was before the answer. */
void seen_follow_take_back(Seen *seen, const Change *before, const Change *after);

/* From what they had seen by the event `seq` to what is pending now. A file that they had not seen
 * is there whole, and so is one whose seen content was not kept. */
Change *seen_unseen_change(const Seen *seen, const Change *change, gint64 seq);
