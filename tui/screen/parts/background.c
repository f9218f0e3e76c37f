#include "tui/screen/parts/background.h"

#include "core/base/mailbox.h"

struct Background {
    BackgroundTask shared;
    BackgroundSay say;
    gpointer self;
    GPtrArray *running;
    Mailbox *news;
};

typedef struct {
    BackgroundTask task;
    BackgroundWork work;
    BackgroundDone done;
    gpointer self;
    GThread *thread;
} Running;

/* Either a task has ended, or it has something to say. */
typedef struct {
    Running *ended;
    char *text;
} News;

static void news_free(gpointer news)
{
    g_free(((News *)news)->text);
    g_free(news);
}

static void running_free(gpointer data)
{
    Running *running = data;

    g_thread_join(running->thread);
    cJSON_Delete(running->task.data);
    g_free(running);
}

Background *background_new(const Project *project, const Settings *settings, BackgroundSay say,
                           gpointer self)
{
    Background *background = g_new(Background, 1);

    *background = (Background){
        .shared = { project, settings, cancel_new(), NULL, background },
        .say = say,
        .self = self,
        .running = g_ptr_array_new_with_free_func(running_free),
        .news = mailbox_new(news_free),
    };
    return background;
}

void background_free(Background *background)
{
    cancel_raise(background->shared.cancel);
    g_ptr_array_unref(background->running);
    mailbox_free(background->news);
    cancel_free(background->shared.cancel);
    g_free(background);
}

static void post(Background *background, Running *ended, const char *text)
{
    mailbox_push(background->news, g_memdup2(&(News){ ended, g_strdup(text) }, sizeof(News)));
}

static gpointer run(gpointer data)
{
    Running *running = data;
    g_autoptr(GError) error = NULL;

    if (!running->work(&running->task, &error))
        json_set_string(running->task.data, "error", error->message);
    post(running->task.owner, running, error ? error->message : NULL);
    return NULL;
}

void background_start_take(Background *background, BackgroundWork work, cJSON *data,
                           BackgroundDone done, gpointer self)
{
    Running *running = g_new(Running, 1);

    *running = (Running){ .task = background->shared, .work = work, .done = done, .self = self };
    running->task.data = data ? data : cJSON_CreateObject();
    g_ptr_array_add(background->running, running);
    running->thread = g_thread_new("background", run, running);
}

void background_report(const BackgroundTask *task, const char *text)
{
    post(task->owner, NULL, text);
}

int background_fd(const Background *background)
{
    return mailbox_fd(background->news);
}

void background_collect(Background *background)
{
    for (News *news; (news = mailbox_pop(background->news)); news_free(news)) {
        if (news->text)
            background->say(background->self, news->text, news->ended != NULL);
        if (news->ended && news->ended->done)
            news->ended->done(news->ended->self, news->ended->task.data);
        g_ptr_array_remove(background->running, news->ended);
    }
}
