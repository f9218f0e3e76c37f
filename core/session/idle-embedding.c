#include "core/session/idle-embedding.h"

#include "core/memory/embedding.h"
#include "core/model/pause.h"

enum {
    /* A session that is opened with a task begins its turn within this. */
    SETTLE_MS = 300,
    TIMEOUT_MS = 120000,
};

struct IdleEmbedding {
    Agent *agent;
    Cancel *cancel;
    void (*wake)(gpointer data);
    gpointer data;
    /* Under the session's lock. */
    GThread *thread; /* Until it is joined. */
    gboolean is_running;
    gint64 tried_seq;    /* The journal's, when the last pass began that was not stopped. */
    gboolean has_warned; /* Of a failure, and no pass has gone well since. */
};

IdleEmbedding *idle_embedding_new(Agent *agent, void (*wake)(gpointer data), gpointer data)
{
    IdleEmbedding *embedding = g_new(IdleEmbedding, 1);

    *embedding =
        (IdleEmbedding){ .agent = agent, .cancel = cancel_new(), .wake = wake, .data = data };
    return embedding;
}

static void join(IdleEmbedding *embedding)
{
    if (embedding->thread)
        g_thread_join(g_steal_pointer(&embedding->thread));
}

void idle_embedding_free(IdleEmbedding *embedding)
{
    cancel_raise(embedding->cancel);
    join(embedding);
    cancel_free(embedding->cancel);
    g_free(embedding);
}

/* With the session's lock. The notice itself is no reason for another pass. */
static void tell(IdleEmbedding *embedding, const char *level, const char *text)
{
    Agent *agent = embedding->agent;

    embedding->tried_seq += embedding->tried_seq == agent->state->seq;
    agent_notice(agent, level, "%s", text);
}

static void on_change_of_model(gpointer data, const char *change)
{
    IdleEmbedding *embedding = data;
    g_autofree char *text = embedding_describe_renewal(change);

    locks_enter(embedding->agent->locks);
    if (!cancel_is_raised(embedding->cancel))
        tell(embedding, "info", text);
    locks_leave(embedding->agent->locks);
}

static gpointer run(gpointer data)
{
    IdleEmbedding *embedding = data;
    Agent *agent = embedding->agent;
    g_autoptr(GError) error = NULL;
    const EmbeddingJob job = { .project = agent->project,
                               .settings = agent->settings,
                               .session = agent->id,
                               .timeout_ms = TIMEOUT_MS,
                               .cancel = embedding->cancel,
                               .on_change_of_model = on_change_of_model,
                               .data = embedding };

    if (pause_for(SETTLE_MS, NULL, embedding->cancel, &error))
        embedding_catch_up(&job, &error);
    g_autofree char *failure = error ? embedding_describe_failure(error) : NULL;
    locks_enter(agent->locks);
    if (cancel_is_raised(embedding->cancel)) {
        embedding->tried_seq = 0;
    } else {
        if (failure && !embedding->has_warned)
            tell(embedding, "warning", failure);
        embedding->has_warned = failure != NULL;
    }
    embedding->is_running = FALSE;
    locks_leave(agent->locks);
    embedding->wake(embedding->data);
    return NULL;
}

void idle_embedding_poll(IdleEmbedding *embedding, gboolean is_idle)
{
    const Agent *agent = embedding->agent;

    if (embedding->is_running && !is_idle)
        cancel_raise(embedding->cancel);
    if (embedding->is_running || !is_idle || embedding->tried_seq == agent->state->seq)
        return;
    join(embedding);
    cancel_reset(embedding->cancel);
    embedding->tried_seq = agent->state->seq;
    embedding->is_running = TRUE;
    embedding->thread = g_thread_new("embedding", run, embedding);
}

gboolean idle_embedding_is_busy(const IdleEmbedding *embedding)
{
    return embedding->is_running;
}
