/* The person's comments on the change. They gather until they are sent, all in one message, and
 * then stay for one round, to show what became of their lines. They are folded from "comment"
 * events. Needs the session's lock. */
#pragma once
#include "core/agent/actor.h"

typedef struct Comments Comments;

Comments *comments_load(Agent *agent);
void comments_free(Comments *comments);

/* What a comment is on. */
typedef struct {
    const char *path; /* NULL for the whole change. */
    const char *id;   /* file_id_new_side() of the file. */
    GBytes *content;  /* The side that the lines are in. */
    int first, last;  /* 0 for the whole file. */
    gboolean is_old;  /* They are removed lines, by their old numbers. */
} CommentPlace;

/* Each refuses a blank or an overlong text, and a number that no comment has. */
gboolean comments_add(Comments *comments, const CommentPlace *place, const char *text,
                      GError **error);
gboolean comments_edit(Comments *comments, gint64 id, const char *text, GError **error);
gboolean comments_delete(Comments *comments, gint64 id, GError **error);

guint comments_count(const Comments *comments, gboolean sent);
/* Each, at its place in `change`, as the "review_state" event has them. */
cJSON *comments_describe(Comments *comments, const Change *change);
/* The message that holds the unsent ones. */
char *comments_message(Comments *comments, const Change *change);
/* Marks those as sent, and drops the ones that were sent before. */
void comments_mark_sent(Comments *comments);
/* Drops the sent ones that were on a file of `before` that `after` lacks; all, if it is empty. */
void comments_follow_answer(Comments *comments, const Change *before, const Change *after);
