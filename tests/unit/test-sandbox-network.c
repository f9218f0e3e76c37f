/* The sockets and servers that a command can reach, in real sandboxes. docs/safety.md cites these
 * tests by name. */
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/sandbox/wire.h"
#include "tests/unit/sandbox-rig.h"

#define SERVER "exec python3 -m http.server --bind 127.0.0.1 0"
#define GET "python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read())' "

static void test_network(Fixture *f)
{
    int listener = wire_listen(0, false), port = wire_port(listener);

    fails(f, ": < /dev/tcp/127.0.0.1/%d", port);
    passes(f, "test -z \"$HTTPS_PROXY\"");
    g_assert_true(run_with(f, ACCESS_NETWORK,
                           ": < /dev/tcp/127.0.0.1/%d && touch online && cat $SSL_CERT_FILE && "
                           "echo $HTTPS_PROXY && ! env | grep private",
                           port));
    said(f, "certificate\nproxy-address");
    g_assert_true(run_with(f, ACCESS_NETWORK, "cat %s/npm.pem", home->project));
    passes(f, "test -e online");
    close(listener);
}

static void test_own_server(Fixture *f)
{
    int listener = wire_listen(0, false);

    scratch_write(f->scratch, "talk.py",
                  "import socket, sys\n"
                  "server = socket.create_server((sys.argv[1], int(sys.argv[2])))\n"
                  "client = socket.socket()\n"
                  "client.settimeout(eval(sys.argv[3]))\n"
                  "client.connect(('127.0.0.1', server.getsockname()[1]))\n"
                  "client.sendall(b'hello')\n"
                  "print(server.accept()[0].recv(5), client.get_inheritable())\n");
    passes(f, "python3 talk.py 127.0.0.1 0 None && python3 talk.py 0.0.0.0 0 30");
    said(f, "b'hello' False\nb'hello' False");
    /* Listening beside the host's server does not open the way to it. */
    fails(f, "python3 talk.py 127.0.0.2 %d None", wire_port(listener));
    g_assert_cmpint(poll(&(struct pollfd){ listener, POLLIN, 0 }, 1, 0), ==, 0);
    close(listener);
}

static int listen_at(const char *path, int type)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int listener = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    gsize length = g_strlcpy(address.sun_path, path, sizeof address.sun_path);

    if (*path == '@')
        address.sun_path[0] = '\0';
    g_assert_no_errno(bind(listener, (struct sockaddr *)&address,
                           offsetof(struct sockaddr_un, sun_path) + length));
    g_assert_true(type == SOCK_DGRAM || listen(listener, 1) == 0);
    return listener;
}

static void test_own_sockets(Fixture *f)
{
    g_autofree char *path = g_build_filename(f->scratch->root, "host.sock", NULL);
    g_autofree char *log = g_build_filename(f->scratch->root, "log.sock", NULL);
    g_autofree char *abstract = g_strconcat("@", path, NULL);
    struct pollfd hosts[] = { { listen_at(path, SOCK_STREAM), POLLIN, 0 },
                              { listen_at(abstract, SOCK_STREAM), POLLIN, 0 },
                              { listen_at(log, SOCK_DGRAM), POLLIN, 0 } };

    scratch_write(
        f->scratch, "talk.py",
        "import socket as s, sys\n"
        "path, kind = sys.argv[1].replace('@', '\\0'), getattr(s, 'SOCK_' + sys.argv[2])\n"
        "server, client = s.socket(s.AF_UNIX, kind), s.socket(s.AF_UNIX, kind)\n"
        "if kind == s.SOCK_DGRAM: client.sendto(b'hello', path); sys.exit()\n"
        "if sys.argv[3:]: server.bind(path); server.listen()\n"
        "client.connect(path); client.send(b'hello')\n"
        "if sys.argv[3:]: assert server.accept()[0].recv(5) == b'hello'\n");
    passes(
        f,
        "python3 talk.py here STREAM own && python3 talk.py %s-own STREAM own && python3 talk.py "
        "${TMPDIR:-/tmp}/$(printf %%070d 1) SEQPACKET own",
        abstract);
    fails(f,
          "ln -s %s led; python3 talk.py led STREAM || python3 talk.py %s STREAM || python3 "
          "talk.py %s DGRAM",
          path, abstract, log);
    g_assert_cmpint(poll(hosts, G_N_ELEMENTS(hosts), 0), ==, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(hosts); i++)
        close(hosts[i].fd);
}

/* A command can have a UDP socket, as Java needs, and nothing that it sends arrives. */
static void test_udp(Fixture *f)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    int host = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    g_assert_no_errno(bind(host, (struct sockaddr *)&address, sizeof address));
    scratch_write(
        f->scratch, "send.py",
        "import contextlib, socket, sys\n"
        "udp, to = socket.socket(type=socket.SOCK_DGRAM), ('127.0.0.1', int(sys.argv[1]))\n"
        "udp.bind(('', 0))\n"
        "with contextlib.suppress(OSError): udp.sendto(b'x', to)\n"
        "with contextlib.suppress(OSError): udp.connect(to); udp.send(b'x')\n");
    passes(f, "python3 send.py %d", wire_port(host));
    g_assert_cmpint(poll(&(struct pollfd){ host, POLLIN, 0 }, 1, 0), ==, 0);
    g_assert_true(run_with(f, ACCESS_NETWORK, "python3 send.py %d", wire_port(host)));
    g_assert_cmpint(poll(&(struct pollfd){ host, POLLIN, 0 }, 1, PATIENCE_MS), ==, 1);
    close(host);
}

static void test_services(Fixture *f)
{
    int listener = wire_listen(0, false), local = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_autofree char *port = g_strdup_printf("%d", wire_port(listener));
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const char *connect = "python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX)"
                          ".connect(sys.argv[1])'";
    char greeting[8] = "";

    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/db.sock", f->scratch->root);
    g_assert_no_errno(bind(local, (struct sockaddr *)&address, sizeof address));
    g_assert_no_errno(listen(local, 1));
    fails(f, "%s %s", connect, address.sun_path);
    g_clear_pointer(&f->sandbox, sandbox_free);

    set(f, "ports", port);
    set(f, "sockets", address.sun_path);
    set(f, "environment", "OPENAI_*; DB = a=b");
    passes(f, "echo hello > /dev/tcp/localhost/%s && %s %s && echo $OPENAI_API_KEY $DB", port,
           connect, address.sun_path);
    said(f, "private-key a=b");
    int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    g_assert_cmpint(read(client, greeting, sizeof greeting - 1), ==, 6);
    close(client);
    close(listener);
    close(local);
}

/* Waits until the first job has a URL or has ended, and describes it. */
static cJSON *await_job(Jobs *jobs)
{
    for (;;) {
        g_autoptr(cJSON) list = jobs_describe(jobs);
        if (!json_true(list->child, "running") || json_get(list->child, "urls")->child)
            return cJSON_DetachItemFromArray(list, 0);
        g_assert_cmpint(poll(&(struct pollfd){ jobs_fd(jobs), POLLIN, 0 }, 1, PATIENCE_MS), ==, 1);
    }
}

/* Both a later command and the user's browser get `words` from the job. */
static void assert_serves(Fixture *f, const char *words)
{
    g_autoptr(cJSON) job = await_job(sandbox_jobs(f->sandbox));
    g_autofree char *get =
        g_strconcat(GET, json_get(job, "urls")->child->valuestring, "page", NULL);
    g_autofree char *page = scratch_output(f->scratch, get);

    g_assert_nonnull(strstr(page, words));
    passes(f, GET "http://127.0.0.1:%d/page", json_get(job, "ports")->child->valueint);
    said(f, words);
}

static void test_job(Fixture *f)
{
    Jobs *jobs = sandbox_jobs(sandbox(f));

    passes(f, "echo first > page");
    g_assert_cmpint(jobs_start(jobs, &(Command){ .text = SERVER " &" }, NULL), ==, 1);
    assert_serves(f, "first");
    sandbox_prepare(f->sandbox);
    g_assert_true(run_with(f, ACCESS_NETWORK, "echo second > page"));
    assert_serves(f, "second");

    sandbox_release(f->sandbox);
    sandbox_release(f->sandbox);
    scratch_run(f->scratch, "cd ../up*; echo third > new; mv new page");
    g_autofree char *notice = sandbox_resume_jobs(f->sandbox);
    g_assert_cmpstr(notice, ==, "Job 1 was restarted on the files as they are now.");
    g_assert_null(sandbox_resume_jobs(f->sandbox));
    assert_serves(f, "third");

    g_assert_true(jobs_stop(jobs, 1, NULL));
    g_assert_false(sandbox_is_held(f->sandbox));
    g_autofree char *output = jobs_output(jobs, 1, NULL);
    g_assert_nonnull(strstr(output, "GET /page"));
    g_assert_false(jobs_stop(jobs, 2, NULL));
}

static void test_online_job(Fixture *f)
{
    passes(f, "echo online > page");
    jobs_start(sandbox_jobs(f->sandbox), &(Command){ SERVER, .access = ACCESS_NETWORK }, NULL);
    assert_serves(f, "online");
}

static void test_check(Fixture *f)
{
    g_autofree char *upper = g_build_filename(f->scratch->root, "check", NULL);
    g_autofree char *work = g_build_filename(f->scratch->root, "check-work", NULL);
    SandboxLayer layer = {
        .target = f->project->root, .upper = upper, .work = work, .below = f->upper
    };
    g_autoptr(GError) error = NULL;

    passes(f, "echo agent > page; rm README.md");
    jobs_start(sandbox_jobs(f->sandbox), &(Command){ .text = SERVER }, NULL);
    g_autoptr(cJSON) job = await_job(sandbox_jobs(f->sandbox));
    g_autofree char *text = g_strdup_printf(
        "test ! -e README.md && echo check >> page && cat page && " GET "http://127.0.0.1:%d/page",
        json_get(job, "ports")->child->valueint);
    g_autoptr(CommandResult) result =
        sandbox_run_in(f->sandbox, &(SandboxView){ .layers = &layer, .count = 1 },
                       &(Command){ .text = text }, NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(result->out, ==, "agent\ncheck\nb'agent\\n'\n");
    fails(f, "grep check page");
}

static const Case cases[] = {
    { "network", test_network, CONFINED | OLD_LANDLOCK },
    { "own-server", test_own_server, OVERLAY | LANDLOCK | OLD_LANDLOCK },
    { "own-sockets", test_own_sockets, OVERLAY | LANDLOCK | OLD_LANDLOCK },
    { "udp", test_udp, OVERLAY | LANDLOCK | OLD_LANDLOCK },
    { "services", test_services, OVERLAY | LANDLOCK | OLD_LANDLOCK },
    { "job", test_job, OVERLAY | LANDLOCK },
    { "online-job", test_online_job, OVERLAY },
    { "check", test_check, OVERLAY },
};

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    return run_cases(cases, G_N_ELEMENTS(cases));
}
