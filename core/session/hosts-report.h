/* What `belay hosts` and /hosts do and show. Any thread. */
#pragma once
#include "core/sandbox/allowed-hosts.h"

/* Applies the fields of a "hosts" request, and sets those of its "done" in `report`. */
gboolean hosts_report(AllowedHosts *hosts, const Project *project, const cJSON *request,
                      cJSON *report, GError **error);
