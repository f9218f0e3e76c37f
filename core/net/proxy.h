/* An HTTP proxy that lets its clients reach a list of hosts and nothing else. It takes CONNECT and
 * plain requests, and goes through the proxy that belay's own environment names, if any. It has no
 * thread but those of open connections: its owner polls it. One thread at a time. */
#pragma once
#include "core/net/host.h"

#define PROXY_MAX_CONNECTIONS 160 /* In all of belay. Each takes four descriptors. */

/* The functions are called on connections' threads, one at a time, and never after proxy_free(). */
typedef struct {
    GArray *(*list_allowed)(gpointer data); /* Asked for each connection. The proxy frees it. */
    /* `missing` is what the list lacks. `through` is the listed name that led to it, or NULL. */
    void (*on_refusal)(gpointer data, const NetHost *missing, const NetHost *through);
    gpointer data;
    /* Other users of the machine can connect to the listener, and are to be turned away. */
    gboolean is_shared;
} ProxyOptions;

typedef struct Proxy Proxy;

Proxy *proxy_new_take(int listener, const ProxyOptions *options); /* On 127.0.0.1. */
/* Breaks off what is open, and does not wait: a name's look-up cannot be interrupted. */
void proxy_free(Proxy *proxy);

int proxy_fd(const Proxy *proxy); /* Call proxy_accept() whenever it is readable. */
void proxy_accept(Proxy *proxy);
