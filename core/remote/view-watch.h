/* Learns which paths of a view may have changed, from the folders that it is made of. */
#pragma once
#include "core/sandbox/view.h"
#include "core/workspace/watch.h"

typedef struct ViewWatch ViewWatch;

/* Watches the folders for which `wanted` says so. */
ViewWatch *view_watch_new(const SandboxLayer *layer, TreeVisit wanted, gpointer data);
void view_watch_free(ViewWatch *watch);
/* As watch_take(). FALSE, and no visits, once one of the layer's own folders has been replaced. */
gboolean view_watch_take(ViewWatch *watch, WatchVisit visit, gpointer data);
