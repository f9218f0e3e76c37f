/* What a session's events say of the session that it was forked from, and of those that it forked
 * and runs. It is a part of State. */
#pragma once
#include "core/base/json.h"

/* Read the fields freely; only family_fold() writes them. */
typedef struct {
    cJSON *forked; /* Its "forked" event; NULL unless it is a child. */
    /* Oldest first, each with the fields of its "child" events: "child" (the id), "name", "task",
     * "model", "saw", the "seq" of its fork and, once its turn has ended, "status" and "reason". */
    cJSON *children;
    /* The gates that children passed up since the user's last message. One that is answered has
     * that event as "answer", and in "given" the other children that it was used for. */
    cJSON *gates;
    gint64 steps;      /* That children took since the user's last message. */
    cJSON *tries;      /* The last "tries_start" event; or NULL. */
    cJSON *ranking;    /* The "tries" event that followed it; NULL while one of them works. */
    gboolean in_tries; /* The session has not gone on by itself since those tries began. */
} Family;

void family_init(Family *family);
void family_clear(Family *family);
void family_fold(Family *family, const cJSON *event);

const cJSON *family_child(const Family *family, const char *id); /* Or NULL. */
