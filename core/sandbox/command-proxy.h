/* One command's way to the allowed hosts. Each command has a proxy of its own, so that a refusal is
 * known to be its, and a host that is allowed once ends with it. One thread at a time. */
#pragma once
#include "core/net/proxy.h"
#include "core/sandbox/allowed-hosts.h"
#include "core/sandbox/command.h"

typedef struct CommandProxy CommandProxy;

/* `once` is Command's `hosts`. `is_shared` is as in ProxyOptions. */
CommandProxy *command_proxy_new_take(int listener, gboolean is_shared, AllowedHosts *hosts,
                                     const GArray *once);
void command_proxy_free(CommandProxy *proxy);

/* Has a sentence on each refusal given to `tell`, on any thread. Call it before the first accept.
 */
void command_proxy_watch(CommandProxy *proxy, void (*tell)(gpointer data, const char *sentence),
                         gpointer data);

/* These take NULL, for a command that has no proxy. The first two are as in proxy.h. */
int command_proxy_fd(const CommandProxy *proxy);
void command_proxy_accept(CommandProxy *proxy);
/* Closes the way, and puts what was refused in `result`. */
void command_proxy_finish(CommandProxy *proxy, CommandResult *result);
