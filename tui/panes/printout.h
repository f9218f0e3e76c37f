/* A text that the agent makes on request ("show"), kept current only while a pane draws it. */
#pragma once
#include "tui/panes/panes.h"

typedef struct {
    const Host *host;
    const char *what;
    char *text;       /* NULL until it first arrives. */
    GPtrArray *parts; /* The text, cut before each line that `starts_part` chooses. */
    gboolean (*starts_part)(const char *line, const char *previous_line);
    gboolean outdated, asked;
    gboolean is_new; /* The parts changed since printout_update() last said so. */
} Printout;

Printout *printout_new(const Host *host, const char *what,
                       gboolean (*starts_part)(const char *line, const char *previous_line));
void printout_free(Printout *printout);

/* Notes whether the event could have changed it. */
void printout_on_event(Printout *printout, const Event *event);
/* Call it before drawing: asks for the text if need be. TRUE if the parts have changed. */
gboolean printout_update(Printout *printout);
