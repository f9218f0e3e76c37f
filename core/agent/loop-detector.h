/* Notices an agent that goes round: the same call with the same result while nothing new comes
 * about, or files that return to the same content again and again. */
#pragma once
#include "core/workspace/workspace.h"

enum {
    LOOP_WARN_AT = 3,
    LOOP_STOP_AT = 5,
};

typedef struct LoopDetector LoopDetector;

LoopDetector *loop_detector_new(void);
void loop_detector_free(LoopDetector *loops);
void loop_detector_reset(LoopDetector *loops);

/* `changed` lists the absolute paths that the call changed. Returns how often this has happened. */
guint loop_detector_see(LoopDetector *loops, const char *call, const char *result, Workspace *ws,
                        const GPtrArray *changed);
guint loop_detector_worst(const LoopDetector *loops);
