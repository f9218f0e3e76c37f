/* Brings the project's vectors up to date with its journal. Any thread: it opens its own files. */
#pragma once
#include "core/base/project.h"
#include "core/journal/vectors.h"
#include "core/model/embedder.h"
#include "core/policy/secrets.h"

typedef struct {
    const Project *project;
    const Settings *settings;
    const char *session; /* Goes first; or NULL. */
    /* No request begins after this long, for `session` and the facts or for the rest. 0: no limit.
     */
    gint64 session_ms, rest_ms;
    gint64 timeout_ms; /* For each request. */
    gboolean waits;    /* For another belay that is at it; else that one is left to do it. */
    Cancel *cancel;
    /* Either may be NULL. The second gets the sentence of embedding_describe_change(). */
    void (*on_progress)(gpointer data, guint passages, guint sources_left);
    void (*on_change_of_model)(gpointer data, const char *change);
    gpointer data;
} EmbeddingJob;

/* What is done stays done, whatever ends it. If nothing is missing, no server is asked. */
gboolean embedding_catch_up(const EmbeddingJob *job, GError **error);

/* Removes the vectors of removed sessions, if the project has any. */
gboolean embedding_forget_removed(const Project *project, Db *db, GError **error);

/* What must be masked: the values in the project's secrets files, and the models' keys. */
Secrets *embedding_secrets(const Project *project, const Settings *settings);

/* A short text whose vector tells models apart: see vectors_use_model(). It never changes. */
extern const char embedding_sample[];
/* The sources that have texts without vectors of that model. */
GPtrArray *embedding_missing(Db *db, Vectors *vectors, gint64 model, GError **error);
/* A sentence on the change that brought the model in, while vectors are missing; else NULL. */
char *embedding_describe_change(Vectors *vectors, gint64 model, const char *name);
/* That sentence, with what follows from it. */
char *embedding_describe_renewal(const char *change);
/* Sentences for the person or the model, on an error of this module. */
char *embedding_describe_failure(const GError *error);
