/* Learning a server's quirks from its refusals, so that one which no preset knows still works. */
#pragma once
#include "core/model/failure.h"

/* Changes the target, or the messages that it refused, if the refusal names something that the
 * request can do without. TRUE only if the request now differs from `body`. `tried` starts at 0,
 * and sees to it that each change is tried once. */
gboolean workaround_apply(WireTarget *target, const ModelRequest *request, const GString *body,
                          const Failure *failure, guint *tried, const ModelListener *listener);

/* For a request with too many bytes: leaves out the older half of its images from now on. FALSE
 * when it has none. */
gboolean workaround_drop_old_images(const WireTarget *target, const ModelRequest *request,
                                    const ModelListener *listener);
