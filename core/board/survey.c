#include "core/board/survey.h"

#include <errno.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/base/mailbox.h"
#include "core/base/origin.h"
#include "core/base/paths.h"
#include "core/board/pings.h"
#include "core/board/reading.h"
#include "core/journal/journal.h"
#include "core/session/beacon.h"

enum {
    FIRST_ROWS = 8, /* Are sent as soon as they are read. */
    BATCH_US = 50000,
    /* A step is several events and a save several changes, which are read together. */
    SETTLE_MS = 60,
    BEACON_CHANGES = IN_MODIFY | IN_CLOSE_WRITE | IN_DELETE | IN_EXCL_UNLINK,
};

typedef struct {
    Reading *reading;
    BoardProject *source;
    char *id;
    gboolean is_due; /* It is in one of the two queues. */
    gboolean has_server;
} Tracked;

struct Survey {
    char *root;
    const Settings *settings;
    gboolean of_all;
    Cancel *stop;
    Mailbox *mailbox;
    GThread *thread;

    /* The thread's own. */
    int beacons;
    GHashTable *sources;    /* BoardProject, by the name of its state folder. */
    GHashTable *sessions;   /* Tracked, by beacon_name(). */
    GQueue changed, stored; /* Tracked, to be read; the first queue first. */
    Pings *pings;           /* Its owners are Tracked. */
    SurveyNews *news;
    guint read_count;
};

void survey_news_free(SurveyNews *news)
{
    g_ptr_array_unref(news->rows);
    g_free(news->trouble);
    g_free(news);
}

static SurveyNews *news_new(void)
{
    SurveyNews *news = g_new0(SurveyNews, 1);

    news->rows = g_ptr_array_new_with_free_func((GDestroyNotify)board_row_unref);
    return news;
}

static void post(Survey *survey)
{
    survey->news->unread = survey->stored.length;
    mailbox_push(survey->mailbox, survey->news);
    survey->news = news_new();
}

static void report_take(Survey *survey, char *trouble)
{
    g_free(survey->news->trouble);
    survey->news->trouble = trouble;
}

/* Projects and sessions */

static void source_free(gpointer data)
{
    BoardProject *source = data;

    g_clear_pointer(&source->watch, tree_watch_free);
    g_clear_pointer(&source->tree, revisions_free);
    g_clear_pointer(&source->db, db_free);
    project_free(source->project);
    g_free(source);
}

static void tracked_free(gpointer data)
{
    Tracked *tracked = data;

    reading_free(tracked->reading);
    g_free(tracked->id);
    g_free(tracked);
}

static gboolean has_journal(Survey *survey, BoardProject *source)
{
    g_autoptr(GError) error = NULL;

    if (!source->db && db_exists(source->project) &&
        !(source->db = db_open(source->project, &error)))
        report_take(survey, g_strdup_printf("%s: %s", source->project->name, error->message));
    return source->db != NULL;
}

static Tracked *track(Survey *survey, BoardProject *source, const char *id)
{
    g_autofree char *key = beacon_name(source->project, id);
    Tracked *tracked = g_hash_table_lookup(survey->sessions, key);

    if (tracked)
        return tracked;
    tracked = g_new(Tracked, 1);
    *tracked = (Tracked){ reading_new(source, id), source, g_strdup(id), .has_server = TRUE };
    g_hash_table_insert(survey->sessions, g_steal_pointer(&key), tracked);
    return tracked;
}

static void read_soon(Survey *survey, Tracked *tracked)
{
    if (tracked->is_due && !g_queue_remove(&survey->stored, tracked))
        return;
    tracked->is_due = TRUE;
    g_queue_push_tail(&survey->changed, tracked);
}

static void on_silence_changed(gpointer tracked, gpointer survey)
{
    read_soon(survey, tracked);
}

static void list_stored(Survey *survey, BoardProject *source)
{
    g_autoptr(GPtrArray) ids = has_journal(survey, source) ? journal_ids(source->db) : NULL;

    for (guint i = 0; ids && i < ids->len; i++) {
        Tracked *tracked = track(survey, source, ids->pdata[i]);

        if (!tracked->is_due)
            g_queue_push_tail(&survey->stored, tracked);
        tracked->is_due = TRUE;
    }
}

static BoardProject *add_source_take(Survey *survey, Project *project)
{
    BoardProject *source = g_new(BoardProject, 1);

    *source = (BoardProject){ .project = project, .settings = survey->settings };
    g_hash_table_insert(survey->sources, g_path_get_basename(project->state_dir), source);
    list_stored(survey, source);
    return source;
}

/* NULL for one that is not surveyed, or whose folder has gone or become part of another project. */
static BoardProject *find_source(Survey *survey, const char *name)
{
    BoardProject *source = g_hash_table_lookup(survey->sources, name);

    if (source || !survey->of_all)
        return source;
    g_autofree char *all = paths_state("projects"), *state_dir = g_build_filename(all, name, NULL);
    g_autofree char *root = origin_root(state_dir);
    g_autoptr(Project) project = root ? project_find(root, NULL) : NULL;

    return project && g_str_equal(project->state_dir, state_dir)
               ? add_source_take(survey, g_steal_pointer(&project))
               : NULL;
}

/* Beacons */

static void note_beacon(Survey *survey, const char *name, gboolean has_server)
{
    const char *dot = strrchr(name, '.');
    g_autofree char *state = dot ? g_strndup(name, dot - name) : NULL;
    BoardProject *source = state ? find_source(survey, state) : NULL;

    if (!source)
        return;
    Tracked *tracked = track(survey, source, dot + 1);
    /* A killed server's file is reported closed a moment before its lock is free. */
    tracked->has_server = has_server;
    read_soon(survey, tracked);
    pings_ask_for_round(survey->pings);
}

static void list_beacons(Survey *survey)
{
    g_autofree char *path = beacon_folder();
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));)
        note_beacon(survey, name, TRUE);
}

static void read_all_again(Survey *survey)
{
    GHashTableIter iter;

    g_hash_table_iter_init(&iter, survey->sessions);
    for (Tracked *tracked; g_hash_table_iter_next(&iter, NULL, (gpointer *)&tracked);) {
        tracked->has_server = TRUE;
        read_soon(survey, tracked);
    }
    g_hash_table_iter_init(&iter, survey->sources);
    for (gpointer source; g_hash_table_iter_next(&iter, NULL, &source);)
        list_stored(survey, source);
}

static void take_beacons(Survey *survey)
{
    _Alignas(struct inotify_event) char bytes[16384];

    for (gssize length; (length = read(survey->beacons, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + length;) {
            const struct inotify_event *event = (gconstpointer)at;

            if (event->mask & IN_Q_OVERFLOW)
                read_all_again(survey);
            else if (event->len)
                note_beacon(survey, event->name, (event->mask & IN_MODIFY) != 0);
            at += sizeof *event + event->len;
        }
    }
}

static void watch_beacons(Survey *survey)
{
    g_autofree char *folder = beacon_folder();

    paths_make_folder(folder, NULL);
    survey->beacons = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (survey->beacons < 0 || inotify_add_watch(survey->beacons, folder, BEACON_CHANGES) < 0)
        report_take(survey,
                    g_strdup_printf("The board cannot follow the sessions (inotify: %s), so "
                                    "it shows them as they were when it opened.",
                                    g_strerror(errno)));
}

/* The user's files */

static void take_edits(gpointer name G_GNUC_UNUSED, gpointer data, gpointer self)
{
    Survey *survey = self;
    BoardProject *source = data;
    GHashTableIter iter;

    if (!source->watch || !tree_watch_take(source->watch))
        return;
    g_clear_pointer(&source->tree, revisions_free);
    pings_ask_for_round(survey->pings);
    g_hash_table_iter_init(&iter, survey->sessions);
    for (Tracked *tracked; g_hash_table_iter_next(&iter, NULL, (gpointer *)&tracked);)
        if (reading_outdate(tracked->reading, source))
            read_soon(survey, tracked);
}

/* The thread */

/* A gate comes first on the board however old it is, and finding one is cheaper than reading. */
static void promote_gates(Survey *survey)
{
    for (GList *link = survey->stored.head, *next; link; link = next) {
        Tracked *tracked = link->data;

        next = link->next;
        if (journal_is_at_gate(tracked->source->db, tracked->id))
            read_soon(survey, tracked);
    }
}

static BoardRow *read_row(Survey *survey, Tracked *tracked)
{
    BoardRow *row = reading_take(tracked->reading, tracked->has_server);

    if (row->listens)
        pings_add(survey->pings, tracked, tracked->source->project, tracked->id);
    else
        pings_remove(survey->pings, tracked);
    row->is_silent = pings_is_silent(survey->pings, tracked);
    return row;
}

static void read_some(Survey *survey)
{
    gint64 until_us = g_get_monotonic_time() + BATCH_US;

    for (Tracked *tracked; (tracked = g_queue_pop_head(
                                survey->changed.length ? &survey->changed : &survey->stored));) {
        tracked->is_due = FALSE;
        if (has_journal(survey, tracked->source))
            g_ptr_array_add(survey->news->rows, read_row(survey, tracked));
        if (++survey->read_count == FIRST_ROWS || g_get_monotonic_time() > until_us)
            break;
    }
    post(survey);
}

static void add_watch_fd(gpointer name G_GNUC_UNUSED, gpointer data, gpointer fds)
{
    const BoardProject *source = data;

    if (source->watch)
        g_array_append_vals(fds, &(struct pollfd){ tree_watch_fd(source->watch), POLLIN, 0 }, 1);
}

static void sleep_until_news(const Survey *survey)
{
    const struct pollfd own[] = { { cancel_fd(survey->stop), POLLIN, 0 },
                                  { survey->beacons, POLLIN, 0 } };
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));

    g_array_append_vals(fds, own, G_N_ELEMENTS(own));
    g_hash_table_foreach(survey->sources, add_watch_fd, fds);
    int timeout_ms = pings_prepare_poll(survey->pings, fds);
    poll(&g_array_index(fds, struct pollfd, 0), fds->len, timeout_ms);
    poll(&g_array_index(fds, struct pollfd, 0), 1, SETTLE_MS);
}

static void list_sources(Survey *survey)
{
    g_autoptr(GError) error = NULL;
    Project *own = project_find(survey->root, &error);
    g_autofree char *all = paths_state("projects");
    g_autoptr(GDir) folder = survey->of_all ? g_dir_open(all, 0, NULL) : NULL;

    if (own)
        add_source_take(survey, own);
    else
        report_take(survey, g_strdup(error->message));
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        find_source(survey, name);
}

static gpointer run(gpointer data)
{
    Survey *survey = data;

    watch_beacons(survey);
    list_sources(survey);
    list_beacons(survey);
    read_some(survey);
    promote_gates(survey);
    while (!cancel_is_raised(survey->stop)) {
        if (survey->changed.length || survey->stored.length)
            read_some(survey);
        if (!survey->changed.length && !survey->stored.length)
            sleep_until_news(survey);
        take_beacons(survey);
        g_hash_table_foreach(survey->sources, take_edits, survey);
        pings_advance(survey->pings);
    }
    return NULL;
}

Survey *survey_new(const Project *project, const Settings *settings, gboolean of_all)
{
    Survey *survey = g_new(Survey, 1);

    *survey = (Survey){
        .root = g_strdup(project->root),
        .settings = settings,
        .of_all = of_all,
        .stop = cancel_new(),
        .mailbox = mailbox_new((GDestroyNotify)survey_news_free),
        .sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_free),
        .sessions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tracked_free),
        .pings = pings_new(on_silence_changed, survey),
        .news = news_new(),
    };
    survey->thread = g_thread_new("survey", run, survey);
    return survey;
}

void survey_free(Survey *survey)
{
    cancel_raise(survey->stop);
    g_thread_join(survey->thread);
    pings_free(survey->pings);
    g_queue_clear(&survey->changed);
    g_queue_clear(&survey->stored);
    g_hash_table_unref(survey->sessions);
    g_hash_table_unref(survey->sources);
    if (survey->beacons >= 0)
        close(survey->beacons);
    survey_news_free(survey->news);
    mailbox_free(survey->mailbox);
    cancel_free(survey->stop);
    g_free(survey->root);
    g_free(survey);
}

int survey_fd(const Survey *survey)
{
    return mailbox_fd(survey->mailbox);
}

SurveyNews *survey_next(Survey *survey)
{
    return mailbox_pop(survey->mailbox);
}
