/* The messages between belay and its runner, over SOCK_SEQPACKET. Both ends are built together.
 * libc only, like the runner. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* A runner holds the sandbox's lock open here for as long as anything that it started lives. */
#define WIRE_LOCK_FD 3
#define WIRE_OPEN_PORTS 16

/* A request brings its own FD_REPLY socket. What it started ends when belay shuts that socket. */
typedef enum {
    /* Requests answered by one WIRE_DONE. Their strings are in brackets. */
    WIRE_ISOLATE, /* [folder] Enter a mount namespace, in which mounts under `folder` propagate. */
    WIRE_OVERLAY, /* [target, upper, work, lower...] */
    WIRE_HIDE,    /* [path] */
    WIRE_UNMOUNT, /* [target...] */
    WIRE_OPEN,    /* [path] Answers with FD_OBJECT. */
    WIRE_LISTEN,  /* On loopback, at port `value`. Answers with FD_OBJECT. */
    /* Requests that last. */
    WIRE_RELAY, /* Joins each connection to FD_OBJECT with loopback port `value`. */
    WIRE_RUN,   /* [folder, fallback folder, `value` arguments..., environment...] */
    /* Replies. */
    WIRE_DONE,   /* `value` is 0 or an errno. For WIRE_RUN it means that nothing ran. */
    WIRE_PORT,   /* The command listens on port `value`. */
    WIRE_LIMIT,  /* The command is being stopped for Limit `value`. */
    WIRE_EXITED, /* With code `value`; all that it started has ended. */
} WireKind;

typedef enum {
    FD_REPLY,
    FD_STRINGS, /* A file of strings that end in NUL; it has no limit of size, as a packet has. */
    FD_STDIN,
    FD_STDOUT,
    FD_STDERR,
    FD_OBJECT,
    FD_RULESET,   /* Landlock rules for the command. */
    FD_NETWORK,   /* A network namespace for the command. */
    FD_REACHABLE, /* For WIRE_CHECK_CONNECTS, strings: ports, and paths of or above sockets. */
    FD_COUNT,
} WireFd;

typedef enum {
    WIRE_IPV6 = 1 << 0,
    WIRE_JOB = 1 << 1,      /* Report its ports. */
    WIRE_TERMINAL = 1 << 2, /* Its stdin becomes its controlling terminal. */
    /* With FD_RULESET: the kinds of socket that it may make. */
    WIRE_ALLOW_TCP = 1 << 3,
    WIRE_ALLOW_UNIX = 1 << 4,
    WIRE_ALLOW_NETWORK = 1 << 5,
    /* This Landlock cannot confine Unix sockets, and maybe not TCP. So the supervisor makes every
     * connection for the command, which may then have sockets of both kinds. */
    WIRE_CHECK_CONNECTS = 1 << 6,
    WIRE_PRETEND_CHOWN = 1 << 7, /* A change of owner succeeds, and does nothing. */
} WireFlag;

typedef enum {
    LIMIT_PROCESSES,
    LIMIT_MEMORY,  /* In MiB, like those below. */
    LIMIT_DISK,    /* How far the free space on FD_OBJECT's disk may fall. */
    LIMIT_RESERVE, /* How much of it must stay free. */
    LIMIT_OUTPUT,  /* Counted by belay, which reads it. */
    LIMIT_COUNT,
} Limit;

typedef struct {
    WireKind kind;
    int value;
    unsigned flags;
    int fds[FD_COUNT];           /* -1 where there is none. */
    int64_t limits[LIMIT_COUNT]; /* 0 for no limit. */
    /* Ports on the host's 127.0.0.1 that a command under Landlock may connect to: its proxy's, and
     * then those among the allowed hosts. The rest are 0. */
    int open_ports[WIRE_OPEN_PORTS];
} WireMessage;

WireMessage wire_message(WireKind kind, int value);
bool wire_send(int socket, const WireMessage *message);
/* False once the other end has gone. The descriptors are the caller's, and close on exec. */
bool wire_receive(int socket, WireMessage *message);
void wire_close(WireMessage *message);

/* A socket that listens on loopback (port 0: any), or -1. */
int wire_listen(int port, bool ipv6);
int wire_port(int listener);
/* A connection to loopback by either version of IP, or -1. */
int wire_connect(int port);
