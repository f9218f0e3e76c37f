/* The models of `--provider local`: GGUF files, and where to get them. Any thread. */
#pragma once
#include "core/base/settings.h"
#include "core/model/listener.h"

typedef struct {
    char *name;   /* For [model] name. */
    char *path;   /* Of the file, once it is here. */
    char *url;    /* NULL for the user's own file. */
    gint64 bytes; /* About; 0 when unknown. */
    gint64 window;
    gboolean present; /* Nothing is left to download. */
    gboolean embeds;  /* It is to make vectors, and not to chat. */
} LocalModel;

/* `name` is one of local_models(), the path of a GGUF file, or OWNER/REPOSITORY/FILE.gguf on
 * Hugging Face. NULL: the best that is here already, else the best for this machine's memory. */
LocalModel *local_model_find(const char *name, GError **error);
void local_model_free(LocalModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalModel, local_model_free)
GPtrArray *local_models(void); /* Each a LocalModel, best first. */

/* Goes on from where an earlier download stopped. Ask the user first. model_prepare() does it
 * too, but only with `[local] download = true`. */
gboolean local_model_download(const LocalModel *model, const ModelListener *listener,
                              Cancel *cancel, GError **error);

/* The path of llama-server; or NULL, with an error that says how to get it. */
char *local_find_program(const Settings *settings, GError **error);
