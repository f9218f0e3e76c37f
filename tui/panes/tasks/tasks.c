/* The Tasks pane: the plan as a graph, and under it the user's own checks. */
#include "tui/panes/tasks/tasks.h"

#include "core/base/string-list.h"
#include "core/base/text.h"
#include "core/plan/graph.h"
#include "tui/panes/tasks/activity.h"
#include "tui/panes/tasks/rows.h"
#include "tui/panes/trace/trace.h"
#include "tui/widgets/placeholder.h"

typedef struct {
    const Host *host;
    Scroller *scroller;
    cJSON *tasks;
    GArray *lanes; /* LaneRow; NULL until it is needed. */
    GPtrArray *checks;
    /* The last "check" event, by "task ID" and by "check COMMAND". */
    GHashTable *evidence;
    GHashTable *open; /* By the same keys. */
    char *revision;   /* That the newest check ran on. */
    Activities *activities;
    gboolean stale, planning, roomy, by_task;
    gboolean progressed; /* The plan changed since the last frame. */
} TasksPane;

static guint count_tasks(const TasksPane *pane)
{
    return cJSON_GetArraySize(pane->tasks);
}

static guint count_items(gpointer self)
{
    return count_tasks(self) + ((TasksPane *)self)->checks->len;
}

/* NULL for an item that is a check. */
static const LaneRow *task_at(TasksPane *pane, guint item)
{
    if (!pane->lanes)
        pane->lanes = lanes_lay_out(pane->tasks);
    return item < pane->lanes->len ? &g_array_index(pane->lanes, LaneRow, item) : NULL;
}

static const char *check_at(const TasksPane *pane, guint item)
{
    return pane->checks->pdata[item - count_tasks(pane)];
}

static char *key_of(TasksPane *pane, guint item)
{
    const LaneRow *row = task_at(pane, item);

    return row ? g_strconcat("task ", json_string(row->task, "id", ""), NULL)
               : g_strconcat("check ", check_at(pane, item), NULL);
}

static void lay_out_item(gpointer self, guint item, Layout *layout)
{
    TasksPane *pane = self;
    g_autofree char *key = key_of(pane, item);
    const cJSON *evidence = g_hash_table_lookup(pane->evidence, key);
    gboolean open = g_hash_table_contains(pane->open, key);
    const LaneRow *row = task_at(pane, item);

    if (row) {
        Detail folded = pane->roomy ? DETAIL_STATUS : DETAIL_LEAST;
        gboolean is_current = json_is(evidence, "command", json_string(row->task, "check", ""));
        g_autofree char *activity = activities_describe(pane->activities, row->task);

        task_lay_out(row, is_current ? evidence : NULL, activity, open ? DETAIL_ALL : folded,
                     layout);
        return;
    }
    if (item == 0)
        styled_add(layout_add_row(layout), ROLE_MUTED, " No plan yet.");
    if (item == count_tasks(pane))
        layout_add_heading(layout, "Your checks");
    check_lay_out(check_at(pane, item), evidence,
                  pane->stale || !json_is(evidence, "revision", pane->revision), open, layout);
}

static const ScrollerOps scroller_ops = { .count = count_items, .lay_out = lay_out_item };

/* Events */

static void on_plan(TasksPane *pane, const cJSON *event)
{
    g_clear_pointer(&pane->lanes, g_array_unref);
    cJSON_Delete(pane->tasks);
    pane->tasks = cJSON_Duplicate(json_get(event, "tasks"), TRUE);
    pane->progressed = TRUE;
}

static void add_check(TasksPane *pane, const char *command)
{
    if (command)
        string_list_add_once(pane->checks, command);
}

static void on_contract(TasksPane *pane, const cJSON *event)
{
    const cJSON *checks = json_get(event, "checks"), *check;

    if (json_is(event, "type", "card"))
        g_ptr_array_set_size(pane->checks, 0);
    cJSON_ArrayForEach (check, checks)
        add_check(pane, cJSON_GetStringValue(check));
    if (json_get(event, "mode"))
        pane->planning = json_is(event, "mode", "plan");
}

static void on_check(TasksPane *pane, const cJSON *event)
{
    const char *command = json_string(event, "command", "");

    text_assign(&pane->revision, json_string(event, "revision", NULL));
    if (json_get(event, "task"))
        g_hash_table_insert(pane->evidence,
                            g_strconcat("task ", json_string(event, "task", ""), NULL),
                            cJSON_Duplicate(event, TRUE));
    if (json_is(event, "by", "user")) {
        g_hash_table_insert(pane->evidence, g_strconcat("check ", command, NULL),
                            cJSON_Duplicate(event, TRUE));
        if (!json_get(event, "task"))
            add_check(pane, command);
    }
}

static void on_change(TasksPane *pane, const cJSON *event)
{
    pane->stale = json_is(event, "evidence", "stale");
}

static void on_by_task(TasksPane *pane, const cJSON *event)
{
    pane->by_task = json_true(event, "on");
}

static void on_activity(TasksPane *pane, const cJSON *event)
{
    activities_fold(pane->activities, event);
}

static void tasks_on_event(gpointer self, const Event *event)
{
    static const struct {
        const char *type;
        void (*fold)(TasksPane *pane, const cJSON *event);
    } folds[] = {
        { "plan", on_plan },       { "card", on_contract },  { "ready", on_contract },
        { "mode", on_contract },   { "check", on_check },    { "change", on_change },
        { "by_task", on_by_task }, { "child", on_activity }, { "child_event", on_activity },
        { "end", on_activity },
    };
    const char *type = json_string(event->json, "type", "");

    for (gsize i = 0; i < G_N_ELEMENTS(folds); i++) {
        if (g_str_equal(type, folds[i].type)) {
            folds[i].fold(self, event->json);
            scroller_forget_all(((TasksPane *)self)->scroller);
        }
    }
}

/* Actions */

static gboolean has_items(gpointer self)
{
    return count_items(self) > 0;
}

static gboolean has_tasks(gpointer self)
{
    return count_tasks(self) > 0;
}

static gboolean awaits_approval(gpointer self)
{
    return has_tasks(self) && ((TasksPane *)self)->planning;
}

/* The first step of the task under the cursor; 0 for none. */
static gint64 first_step(TasksPane *pane)
{
    const LaneRow *row = task_at(pane, scroller_current(pane->scroller));
    const cJSON *step = row ? cJSON_GetArrayItem(json_get(row->task, "steps"), 0) : NULL;

    return step ? step->valueint : 0;
}

static gboolean has_steps(gpointer self)
{
    return first_step(self) > 0;
}

static void toggle(gpointer self)
{
    TasksPane *pane = self;
    int item = scroller_current(pane->scroller);
    g_autofree char *key = key_of(pane, item);

    if (!g_hash_table_remove(pane->open, key))
        g_hash_table_add(pane->open, g_steal_pointer(&key));
    scroller_forget(pane->scroller, item);
    scroller_reveal(pane->scroller, item, item);
}

static void show_steps(gpointer self)
{
    trace_open_step(((TasksPane *)self)->host->panes, first_step(self));
}

static void edit_plan(gpointer self)
{
    host_command(((TasksPane *)self)->host, "/plan edit");
}

static void approve_plan(gpointer self)
{
    host_command(((TasksPane *)self)->host, "/plan approve");
}

static void verify(gpointer self)
{
    host_command(((TasksPane *)self)->host, "/verify");
}

static gboolean could_go_by_task(gpointer self)
{
    const TasksPane *pane = self;
    const cJSON *task;

    cJSON_ArrayForEach (task, pane->tasks)
        if (!pane->by_task && !task_is_met(task))
            return TRUE;
    return FALSE;
}

static void go_by_task(gpointer self)
{
    host_command(((TasksPane *)self)->host, "/by-task");
}

/* That of the task under the cursor; or NULL. */
static const char *current_session(TasksPane *pane)
{
    const LaneRow *row = task_at(pane, scroller_current(pane->scroller));

    return row ? json_string(row->task, "session", NULL) : NULL;
}

static gboolean has_session(gpointer self)
{
    return current_session(self) != NULL;
}

static void open_session(gpointer self)
{
    g_autofree char *command = g_strconcat("/resume ", current_session(self), NULL);

    host_command(((TasksPane *)self)->host, command);
}

static const Action actions[] = {
    { "approve", "y", "approve plan", "Approve the plan and start", approve_plan, awaits_approval },
    { "open", "Enter Space", "open", "Open to the check and its evidence", toggle, has_items },
    { "session", "o", "its session", "Open the session of this task's agent", open_session,
      has_session },
    { "by-task", "b", "by task", "Give each task to a fresh agent", go_by_task, could_go_by_task },
    { "steps", "t", "its steps", "Go to this task's steps in Trace", show_steps, has_steps },
    { "edit", "e", "edit plan", "Edit the plan in your editor", edit_plan, has_tasks },
    { "verify", "v", "verify", "Run the checks", verify, has_items },
    { 0 },
};

/* The pane */

static void tasks_describe(gpointer self, Styled *left, Styled *right)
{
    TasksPane *pane = self;
    guint met = 0, blocked = 0;
    const cJSON *task;

    cJSON_ArrayForEach (task, pane->tasks) {
        met += json_is(task, "status", "done") || json_is(task, "status", "verified");
        blocked += json_is(task, "status", "blocked");
    }
    if (has_tasks(pane))
        styled_addf(left, ROLE_TEXT, "%u/%u", met, count_tasks(pane));
    if (pane->by_task)
        styled_add(left, ROLE_WORKER, has_tasks(pane) ? " by task" : "by task");
    if (awaits_approval(pane))
        styled_add(right, ROLE_WAITING, "! to approve");
    else if (blocked > 0)
        styled_add(right, ROLE_WAITING, "! needs you");
}

static int tasks_wanted_rows(gpointer self)
{
    TasksPane *pane = self;
    const int opened_rows = 12;
    guint checks = pane->checks->len ? pane->checks->len + 2 + !has_tasks(pane) : 0;

    return (int)(2 * count_tasks(pane) + checks + opened_rows * g_hash_table_size(pane->open));
}

/* While nobody reads the pane, it keeps the task under way in sight. */
static void follow_work(TasksPane *pane)
{
    for (guint i = 0; i < count_tasks(pane); i++) {
        if (json_is(task_at(pane, i)->task, "status", "doing")) {
            scroller_reveal(pane->scroller, i, MIN(i + 1, count_tasks(pane) - 1));
            return;
        }
    }
}

static void tasks_draw(gpointer self, Canvas *canvas, gboolean focused)
{
    TasksPane *pane = self;
    gboolean roomy = 2 * (int)count_tasks(pane) <= canvas->height;

    if (roomy != pane->roomy)
        scroller_forget_all(pane->scroller);
    pane->roomy = roomy;
    scroller_resize(pane->scroller, canvas->width, canvas->height);
    if (pane->progressed && !focused)
        follow_work(pane);
    pane->progressed = FALSE;
    if (!scroller_draw(pane->scroller, canvas, focused))
        placeholder_draw(canvas, "No plan yet.\n\nA larger job is drawn here as a graph of tasks. "
                                 "`/plan` asks for one before any work.");
}

static Extent tasks_extent(gpointer self)
{
    return scroller_extent(((TasksPane *)self)->scroller);
}

static void tasks_move(gpointer self, Move move)
{
    TasksPane *pane = self;

    /* Folded tasks are passed whole; an open one may be taller than the pane. */
    if ((move == MOVE_UP || move == MOVE_DOWN) && g_hash_table_size(pane->open) == 0)
        scroller_skip(pane->scroller, move == MOVE_UP ? -1 : 1);
    else
        scroller_move(pane->scroller, move);
}

static void tasks_click(gpointer self, int x G_GNUC_UNUSED, int y)
{
    if (scroller_click(((TasksPane *)self)->scroller, y) && has_items(self))
        toggle(self);
}

static gboolean tasks_find(gpointer self, const char *text, int direction)
{
    return scroller_find(((TasksPane *)self)->scroller, text, direction);
}

static gpointer tasks_create(const Host *host)
{
    TasksPane *pane = g_new0(TasksPane, 1);

    pane->host = host;
    pane->scroller = scroller_new(&scroller_ops, pane);
    pane->activities = activities_new();
    pane->checks = g_ptr_array_new_with_free_func(g_free);
    pane->evidence =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete);
    pane->open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return pane;
}

static void tasks_destroy(gpointer self)
{
    TasksPane *pane = self;

    scroller_free(pane->scroller);
    g_clear_pointer(&pane->lanes, g_array_unref);
    cJSON_Delete(pane->tasks);
    g_ptr_array_unref(pane->checks);
    g_hash_table_unref(pane->evidence);
    g_hash_table_unref(pane->open);
    activities_free(pane->activities);
    g_free(pane->revision);
    g_free(pane);
}

const PaneOps tasks_pane = {
    .view = { .name = "tasks",
              .title = "Tasks",
              .actions = actions,
              .destroy = tasks_destroy,
              .describe = tasks_describe,
              .draw = tasks_draw,
              .extent = tasks_extent,
              .move = tasks_move,
              .click = tasks_click,
              .find = tasks_find },
    .create = tasks_create,
    .on_event = tasks_on_event,
    .wanted_rows = tasks_wanted_rows,
    .risky = (const KeyCare[]){ { .action = "approve" },
                                { .action = "edit" },
                                { .action = "verify" },
                                { .action = "by-task" },
                                { .action = "session" },
                                { 0 } },
};
