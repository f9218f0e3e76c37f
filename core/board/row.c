#include "core/board/row.h"

BoardRow *board_row_new(const char *key)
{
    BoardRow *row = g_atomic_rc_box_new0(BoardRow);

    row->key = g_strdup(key);
    row->urgency = URGENCY_GONE;
    return row;
}

BoardRow *board_row_ref(BoardRow *row)
{
    return g_atomic_rc_box_acquire(row);
}

static void row_clear(gpointer data)
{
    BoardRow *row = data;
    char *texts[] = { row->key,    row->id,     row->root,       row->project, row->task,
                      row->branch, row->parent, row->name,       row->state,   row->detail,
                      row->answer, row->recent, row->first_task, row->address };
    cJSON *values[] = { row->gate, row->proof, row->review, row->commits };

    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(values); i++)
        cJSON_Delete(values[i]);
    g_strfreev(row->ranking);
    g_clear_pointer(&row->change, change_unref);
    g_clear_pointer(&row->footprint, footprint_unref);
}

void board_row_unref(BoardRow *row)
{
    g_atomic_rc_box_release_full(row, row_clear);
}

gboolean board_row_has_commits(const BoardRow *row)
{
    return json_get(row->commits, "summary") != NULL;
}

static const char *family_of(const BoardRow *row)
{
    return row->parent ? row->parent : row->id;
}

static gboolean may_land(const BoardRow *row)
{
    return row->change->files->len && row->urgency != URGENCY_DONE && !row->is_task;
}

gboolean board_rows_compete(const BoardRow *a, const BoardRow *b)
{
    return may_land(a) && may_land(b) && !g_str_equal(family_of(a), family_of(b)) &&
           g_strcmp0(a->branch, b->branch) == 0 && g_str_equal(a->root, b->root);
}
