/* Confinement without namespaces: Landlock for files and TCP, and seccomp for the other sockets.
 * Also the one filter that commands in an image get. */
#include <errno.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/sandbox/runner/runner.h"

#if defined(__x86_64__)
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#elif defined(__riscv) && __riscv_xlen == 64
#define NATIVE_ARCH AUDIT_ARCH_RISCV64
#endif

#define FOREIGN_CALLS 0x40000000 /* x32 has the native architecture, and numbers from here. */
#define DENY (SECCOMP_RET_ERRNO | EACCES)
#define SUCCEED SECCOMP_RET_ERRNO /* With errno 0, and without making the call. */

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, (verdict))
#define RETURN_IF(test, value, verdict)                                                            \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, (value), 0, 1), RETURN(verdict)
#define RETURN_UNLESS(value, verdict)                                                              \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), 1, 0), RETURN(verdict)
#define JUDGE_FLAG(call, field, flag, verdict)                                                     \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (call), 0, 4), LOAD(field),                                \
        RETURN_IF(BPF_JSET, flag, verdict), RETURN(SECCOMP_RET_ALLOW)
#define LOAD_SOCKET_TYPE                                                                           \
    LOAD(args[1]), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~(unsigned)(SOCK_CLOEXEC | SOCK_NONBLOCK))

/* The verdict for a socket of each kind, and for connect(). */
typedef struct {
    unsigned unix_stream, unix_other, tcp, udp, network, connect;
} Verdicts;

static Verdicts choose_verdicts(unsigned flags, bool supervised)
{
    bool checked = supervised && flags & WIRE_CHECK_CONNECTS;
    unsigned network = flags & WIRE_ALLOW_NETWORK ? SECCOMP_RET_ALLOW : DENY;
    /* A datagram can name any socket as it is sent, with no connect() to check. */
    unsigned local = flags & WIRE_ALLOW_UNIX && !checked ? SECCOMP_RET_ALLOW : DENY;

    return (Verdicts){ .unix_stream = checked ? SECCOMP_RET_ALLOW : local,
                       .unix_other = local,
                       .tcp = checked || flags & WIRE_ALLOW_TCP ? SECCOMP_RET_ALLOW : network,
                       .udp = supervised ? SECCOMP_RET_USER_NOTIF : network,
                       .network = network,
                       .connect = supervised ? SECCOMP_RET_USER_NOTIF : SECCOMP_RET_ALLOW };
}

#ifdef NATIVE_ARCH
/* Returns -1; or else 0, or if `supervised` the descriptor on which calls wait. */
static int filter_sockets(unsigned flags, bool supervised)
{
    Verdicts verdicts = choose_verdicts(flags, supervised);
    struct sock_filter code[] = {
        LOAD(arch),
        RETURN_UNLESS(NATIVE_ARCH, SECCOMP_RET_ERRNO | ENOSYS),
        LOAD(nr),
        RETURN_IF(BPF_JGE, FOREIGN_CALLS, SECCOMP_RET_ERRNO | ENOSYS),
        RETURN_IF(BPF_JEQ, SYS_io_uring_setup, SECCOMP_RET_ERRNO | ENOSYS),
        /* TCP Fast Open connects from within a send, where Landlock does not look. */
        JUDGE_FLAG(SYS_sendto, args[3], MSG_FASTOPEN, verdicts.network),
        JUDGE_FLAG(SYS_sendmsg, args[2], MSG_FASTOPEN, verdicts.network),
        JUDGE_FLAG(SYS_sendmmsg, args[3], MSG_FASTOPEN, verdicts.network),
        /* With a listener of its own, a command could answer in place of a dead supervisor. */
        JUDGE_FLAG(SYS_seccomp, args[1], SECCOMP_FILTER_FLAG_NEW_LISTENER,
                   supervised ? SECCOMP_RET_ERRNO | EBUSY : SECCOMP_RET_ALLOW),
        RETURN_IF(BPF_JEQ, SYS_connect, verdicts.connect),
        RETURN_UNLESS(SYS_socket, SECCOMP_RET_ALLOW),

        LOAD(args[0]),
        RETURN_IF(BPF_JEQ, AF_NETLINK, SECCOMP_RET_ALLOW),  /* For listing interfaces. */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_UNIX, 0, 7), /* Else past the next four lines. */
        LOAD_SOCKET_TYPE,
        RETURN_IF(BPF_JEQ, SOCK_STREAM, verdicts.unix_stream),
        RETURN_IF(BPF_JEQ, SOCK_SEQPACKET, verdicts.unix_stream),
        RETURN(verdicts.unix_other),

        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET, 2, 0),
        RETURN_UNLESS(AF_INET6, DENY),
        LOAD_SOCKET_TYPE,
        RETURN_IF(BPF_JEQ, SOCK_DGRAM, verdicts.udp),
        RETURN_UNLESS(SOCK_STREAM, verdicts.network),
        LOAD(args[2]),
        RETURN_IF(BPF_JEQ, 0, verdicts.tcp),
        RETURN_IF(BPF_JEQ, IPPROTO_TCP, verdicts.tcp),
        RETURN(verdicts.network),
    };
    struct sock_fprog program = { sizeof code / sizeof *code, code };

    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        supervised ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0, &program);
}

/* A box has one user id, so a package's chown to any other would fail, and its install with it. */
bool restrict_pretend_chown(void)
{
    struct sock_filter code[] = {
        LOAD(arch),
        RETURN_UNLESS(NATIVE_ARCH, SECCOMP_RET_ALLOW),
        LOAD(nr),
#ifdef SYS_chown
        RETURN_IF(BPF_JEQ, SYS_chown, SUCCEED),
        RETURN_IF(BPF_JEQ, SYS_lchown, SUCCEED),
#endif
        RETURN_IF(BPF_JEQ, SYS_fchown, SUCCEED),
        RETURN_IF(BPF_JEQ, SYS_fchownat, SUCCEED),
        RETURN(SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = { sizeof code / sizeof *code, code };

    /* It guards nothing, so it need not cost what older kernels' defence against Spectre does. */
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                   &program) == 0;
}
#else
bool restrict_pretend_chown(void)
{
    return true;
}

static int filter_sockets(unsigned flags, bool supervised)
{
    choose_verdicts(flags, supervised);
    errno = ENOSYS;
    return -1;
}
#endif

/* With no_new_privs, not even root gets them back at exec. */
static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { { 0 } };

    return syscall(SYS_capset, &header, none) == 0;
}

bool restrict_self(const WireMessage *message, int *calls)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || !drop_capabilities() ||
        syscall(SYS_landlock_restrict_self, message->fds[FD_RULESET], 0) != 0)
        return false;
    *calls = message->flags & WIRE_ALLOW_NETWORK ? -1 : filter_sockets(message->flags, true);
    return *calls >= 0 || filter_sockets(message->flags, false) == 0;
}
