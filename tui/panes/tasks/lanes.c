#include "tui/panes/tasks/lanes.h"

#define FREE (-1)

typedef struct {
    int count;
    const cJSON **tasks; /* In the order of their rows. */
    guint8 *edges;       /* [row * count + earlier row] */
    int *last_use;       /* The last row that has an edge to this one; 0 for none. */
    int *lanes;          /* The row that each lane comes from, or FREE. */
    int lane_count;
} Graph;

static gboolean is_ready(const cJSON *task, GHashTable *unplaced)
{
    const cJSON *ids = json_get(task, "depends_on"), *id;

    cJSON_ArrayForEach (id, ids)
        if (cJSON_IsString(id) && g_hash_table_contains(unplaced, id->valuestring))
            return FALSE;
    return TRUE;
}

/* Keeps the plan's own order wherever the dependencies allow it. */
static void sort_tasks(Graph *graph, const cJSON *tasks)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_autoptr(GHashTable) unplaced = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON *task;

    cJSON_ArrayForEach (task, tasks) {
        g_ptr_array_add(left, task);
        g_hash_table_add(unplaced, (char *)json_string(task, "id", ""));
    }
    for (int row = 0; row < graph->count; row++) {
        guint next = 0;

        while (next < left->len && !is_ready(left->pdata[next], unplaced))
            next++;
        graph->tasks[row] = g_ptr_array_steal_index(left, next < left->len ? next : 0);
        g_hash_table_remove(unplaced, json_string(graph->tasks[row], "id", ""));
    }
}

static void find_edges(Graph *graph)
{
    int count = graph->count;
    g_autofree guint8 *reached = g_malloc0((gsize)count * count);

    for (int row = 0; row < count; row++) {
        g_auto(GStrv) ids = json_strv(graph->tasks[row], "depends_on");
        guint8 *reaches = &reached[row * count];

        /* Nearest first, so that an edge is met after any that imply it. */
        for (int earlier = row - 1; earlier >= 0; earlier--) {
            if (reaches[earlier] || !g_strv_contains((const char *const *)ids,
                                                     json_string(graph->tasks[earlier], "id", "")))
                continue;
            graph->edges[row * count + earlier] = TRUE;
            graph->last_use[earlier] = row;
            for (int i = 0; i < earlier; i++)
                reaches[i] |= reached[earlier * count + i];
        }
    }
}

static gboolean feeds(const Graph *graph, int lane, int row)
{
    return graph->lanes[lane] != FREE && graph->edges[row * graph->count + graph->lanes[lane]];
}

static gboolean ends(const Graph *graph, int lane, int row)
{
    return feeds(graph, lane, row) && graph->last_use[graph->lanes[lane]] == row;
}

/* A lane that ends at the task, or else a free one right of all that feed it. */
static int choose_lane(Graph *graph, int row)
{
    int lane = 0;

    for (int i = 0; i < graph->lane_count; i++) {
        if (ends(graph, i, row))
            return i;
        lane = feeds(graph, i, row) ? i + 1 : lane;
    }
    while (lane < graph->lane_count && graph->lanes[lane] != FREE)
        lane++;
    if (lane == graph->lane_count)
        graph->lanes[graph->lane_count++] = FREE;
    return lane;
}

static Styled *draw_node(const Graph *graph, int row, int own)
{
    static const char *const joints[2][3] = { { "├", "┼", "┤" }, { "└", "┴", "┘" } };
    const char *status = json_string(graph->tasks[row], "status", "todo");
    Styled *node = styled_new();
    int left = own, right = own;

    for (int lane = 0; lane < graph->lane_count; lane++) {
        left = feeds(graph, lane, row) ? MIN(left, lane) : left;
        right = feeds(graph, lane, row) ? MAX(right, lane) : right;
    }
    for (int lane = 0; lane < graph->lane_count; lane++) {
        const char *gap = lane >= left && lane < right ? "─" : " ";

        if (lane == own)
            styled_add(node, role_for_status(status), glyph_for_status(status));
        else if (feeds(graph, lane, row))
            styled_add(node, ROLE_MUTED,
                       joints[ends(graph, lane, row)][(lane > left) + (lane == right)]);
        else
            styled_add(node, ROLE_MUTED, graph->lanes[lane] == FREE ? gap : "│");
        styled_add(node, ROLE_MUTED, gap);
    }
    return node;
}

static void place(Graph *graph, GArray *rows, int row)
{
    int own = choose_lane(graph, row);
    LaneRow drawn = { graph->tasks[row], draw_node(graph, row, own), styled_new(), FALSE };

    if (row > 0 && graph->lanes[own] == row - 1)
        g_array_index(rows, LaneRow, row - 1).needs_link = TRUE;
    for (int lane = 0; lane < graph->lane_count; lane++) {
        if (ends(graph, lane, row))
            graph->lanes[lane] = FREE;
        if (lane == own && graph->last_use[row] > 0)
            graph->lanes[lane] = row;
        styled_add(drawn.below, ROLE_MUTED, graph->lanes[lane] == FREE ? "  " : "│ ");
    }
    g_array_append_val(rows, drawn);
}

static void lane_row_clear(gpointer data)
{
    LaneRow *row = data;

    styled_free(row->node);
    styled_free(row->below);
}

GArray *lanes_lay_out(const cJSON *tasks)
{
    int count = cJSON_GetArraySize(tasks);
    g_autofree const cJSON **sorted = g_new(const cJSON *, count);
    g_autofree guint8 *edges = g_malloc0((gsize)count * count);
    g_autofree int *last_use = g_new0(int, count);
    g_autofree int *lanes = g_new(int, count);
    Graph graph = { count, sorted, edges, last_use, lanes, 0 };
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(LaneRow));

    g_array_set_clear_func(rows, lane_row_clear);
    sort_tasks(&graph, tasks);
    find_edges(&graph);
    for (int row = 0; row < count; row++)
        place(&graph, rows, row);
    for (int row = 0; row < count; row++) {
        LaneRow *drawn = &g_array_index(rows, LaneRow, row);
        int missing = 2 * graph.lane_count - styled_width(drawn->node);

        styled_addf(drawn->node, ROLE_TEXT, "%*s", missing, "");
        styled_addf(drawn->below, ROLE_TEXT, "%*s", missing, "");
    }
    return rows;
}
