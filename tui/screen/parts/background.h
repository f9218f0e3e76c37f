/* Work that would keep the screen waiting for the disk or the network, each on its own thread. */
#pragma once
#include "core/base/cancel.h"
#include "core/base/json.h"
#include "core/base/project.h"
#include "core/base/settings.h"

typedef struct Background Background;

typedef struct {
    const Project *project;
    const Settings *settings;
    Cancel *cancel;
    cJSON *data; /* What it is given, and what it gives back. */
    Background *owner;
} BackgroundTask;

typedef gboolean (*BackgroundWork)(const BackgroundTask *task, GError **error);
/* On the main thread. After a failure `data` has "error". */
typedef void (*BackgroundDone)(gpointer self, const cJSON *data);
/* On the main thread: a task's progress, or its failure. */
typedef void (*BackgroundSay)(gpointer self, const char *text, gboolean failed);

Background *background_new(const Project *project, const Settings *settings, BackgroundSay say,
                           gpointer self);
/* Cancels what runs and waits for it. Calls nobody back. */
void background_free(Background *background);

/* `data` and `done` may be NULL. */
void background_start_take(Background *background, BackgroundWork work, cJSON *data,
                           BackgroundDone done, gpointer self);
void background_report(const BackgroundTask *task, const char *text); /* From the task's thread. */

int background_fd(const Background *background); /* Readable when background_collect() has work. */
void background_collect(Background *background);
