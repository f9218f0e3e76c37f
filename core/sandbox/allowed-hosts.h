/* The hosts that commands reach through belay's proxy, and those that they were refused. This is
 * the one reader of [sandbox] hosts. Lists are as in host.h, and the caller's to free. Any thread.
 */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"
#include "core/net/host.h"

typedef enum {
    HOSTS_IN_SETTINGS,
    /* The person's answers. Those for the project are read from their file each time, so a change
     * holds at once in all its sessions. Those for a session end when it closes. */
    HOSTS_FOR_PROJECT,
    HOSTS_FOR_SESSION,
} HostSource;

typedef struct AllowedHosts AllowedHosts;

/* BELAY_ERROR_USAGE for a wrong setting, or a file of answers that cannot be read. */
AllowedHosts *allowed_hosts_new(const Project *project, const Settings *settings, GError **error);
void allowed_hosts_free(AllowedHosts *hosts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AllowedHosts, allowed_hosts_free)

GArray *allowed_hosts_list(AllowedHosts *hosts); /* All that are in force. */
GArray *allowed_hosts_from(AllowedHosts *hosts, HostSource source);
/* Those of `wanted`, which may be NULL, that are not in force. */
GArray *allowed_hosts_lacking(AllowedHosts *hosts, const GArray *wanted);

/* `source` is one of the person's answers. */
gboolean allowed_hosts_add(AllowedHosts *hosts, HostSource source, const GArray *more,
                           GError **error);
/* Takes answers back. Changes nothing, with an error, if one of them is no answer. */
gboolean allowed_hosts_forget(AllowedHosts *hosts, const GArray *unwanted, GError **error);
/* For a card by which the network always asks: only the settings then count. */
void allowed_hosts_suspend_answers(AllowedHosts *hosts, gboolean suspended);

/* `through` is the listed name that led to it, or NULL. */
void allowed_hosts_note_refusal(AllowedHosts *hosts, const NetHost *host, const NetHost *through);
GArray *allowed_hosts_refused(AllowedHosts *hosts);   /* In this session, and not allowed since. */
GArray *allowed_hosts_take_news(AllowedHosts *hosts); /* Those first refused since the last call. */
/* For a person: "a.org, 10.1.2.3:443 (a private address, where b.org leads)". */
char *allowed_hosts_describe(AllowedHosts *hosts, const GArray *list);
