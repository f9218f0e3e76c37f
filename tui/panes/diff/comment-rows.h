/* The user's comments, each drawn under the line or the heading that it is about. The session keeps
 * them and follows their lines; they come in "review_state" events. */
#pragma once
#include "core/base/json.h"
#include "tui/panes/diff/listing.h"
#include "tui/widgets/scroller.h"

typedef struct CommentRows CommentRows;

CommentRows *comment_rows_new(void);
void comment_rows_free(CommentRows *rows);

void comment_rows_set(CommentRows *rows, const cJSON *comments);
/* While the agent works, lines that it has not changed yet are no news. Returns whether any row
 * may look different for it. */
gboolean comment_rows_set_working(CommentRows *rows, gboolean is_working);
guint comment_rows_count(const CommentRows *rows, gboolean sent);
/* Finds each comment's anchor: its last ChangeLine, else its ChangeFile, else NULL. Call it after
 * either the comments or the listing changed. Unless `is_pending`, the listing's old side is not
 * the one that the comments know. Returns the set of anchors, borrowed. */
GHashTable *comment_rows_place(CommentRows *rows, const DiffListing *listing, gboolean is_pending);

/* The anchor of the comment that the last comment_rows_set() added unsent; else NULL. */
gconstpointer comment_rows_added(const CommentRows *rows);
gboolean comment_rows_has(const CommentRows *rows, gconstpointer anchor);
void comment_rows_lay_out(CommentRows *rows, gconstpointer anchor, guint item, Layout *layout);
/* The comment that was laid out on that row; or NULL. */
const cJSON *comment_rows_at(const CommentRows *rows, ScrollPlace place);
/* The row on which a laid out item's first comment starts. */
guint comment_rows_start(const CommentRows *rows, guint item);
/* An item's last comment; or NULL. */
const cJSON *comment_rows_last(const CommentRows *rows, guint item);
/* The last comment on exactly the "line", "end_line" and "old" of `lines`; or NULL. */
const cJSON *comment_rows_find(const CommentRows *rows, const char *path, const cJSON *lines);
