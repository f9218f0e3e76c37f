/* Real sandboxes, in every mode that this machine can give. docs/safety.md cites these by name. */
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/sandbox/wire.h"
#include "tests/unit/sandbox-rig.h"

#define SERVER "exec python3 -m http.server --bind 127.0.0.1 0"
#define GET "python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read())' "

static void test_result(Fixture *f)
{
    g_autoptr(GBytes) input = g_bytes_new_static("given", 5);
    g_autofree char *endless = g_strnfill(200000, ':');
    g_autoptr(GError) error = NULL;

    fails(f, "cat; echo out; printf 'a\\0\\377' >&2; exit 73");
    g_assert_cmpstr(f->text, ==, "out\n[stderr]\na\uFFFD\uFFFD\n[exit code 73]");
    fails(f, "kill -SEGV $$");
    said(f, "exit code 139");
    run_command(f,
                (Command){ .text = "cat; echo \" $MORE\"; ls /proc/self/fd | xargs",
                           .input = input,
                           .environment = (char *[]){ "MORE=a=b", NULL } },
                NULL);
    g_assert_cmpstr(f->text, ==, "given a=b\n0 1 2 3\n[exit code 0]");
    g_assert_null(sandbox_run(sandbox(f), &(Command){ .text = endless }, NULL, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_ARGUMENT);
}

static void test_writes_stay_in_the_view(Fixture *f)
{
    scratch_write(f->scratch, "old", "old");
    passes(f, "echo new > new; rm old; echo kept > ${TMPDIR:-/tmp}/t; echo too > ~/h");
    g_assert_cmpint(faccessat(sandbox_view_fd(f->sandbox, NULL), "new", F_OK, 0), ==, 0);
    scratch_run(f->scratch, "test -e old && test ! -e new");
    scratch_run(home, "test ! -e h");
    g_clear_pointer(&f->sandbox, sandbox_free);
    passes(f, "test ! -e old && cat new ${TMPDIR:-/tmp}/t ~/h");
    said(f, "new\nkept\ntoo\n");
}

static void test_fresh_view(Fixture *f)
{
    for (int round = 0; round < 20; round++) {
        g_autofree char *save = g_strdup_printf("echo %d > n; mv n notes; touch f%d", round, round);
        scratch_run(f->scratch, save);
        sandbox_release(sandbox(f));
        passes(f, "grep -x %d notes && test -e f%d && test ! -e f%d", round, round, round + 1);
        if (round % 2)
            sandbox_prepare(f->sandbox);
    }
}

static void test_host_is_out_of_reach(Fixture *f)
{
    scratch_write(f->scratch, "../beside", "private");
    fails(f, "cat %s/beside", f->scratch->root);
    fails(f, "cat %s/.ssh/id", home->project);
    fails(f, "ls %s/sandbox/lock/ || cat %s/sandbox/lock", f->scratch->root, f->scratch->root);
    fails(f, "touch /usr/belay-test || head -c1 /etc/shadow");
    fails(f, "env | grep private");
    fails(f, ": >> /proc/sys/kernel/core_pattern"); /* Opens it, and writes nothing. */
    run_with(f, ACCESS_VIEW, "echo x > %s/outside", f->scratch->root);
    scratch_run(f->scratch, "test ! -e ../outside");
    passes(f, "grep -x 'CapEff:.0*' /proc/self/status && grep 'NoNewPrivs:.1' /proc/self/status");
    fails(f, "cat /proc/%d/environ", getpid());
}

static void test_runner_is_out_of_reach(Fixture *f)
{
    fails(f, "readlink /proc/1/fd/0 || readlink /proc/$PPID/fd/1 || umount -l .");
    passes(f, "kill -KILL 1; kill -STOP 1; test $(ls -d /proc/[0-9]* | wc -l) -lt 8");
    fails(f, "setsid flock held sleep 300 & kill -KILL $PPID; wait");
    fails(f, "kill -STOP $PPID; sleep 300");
    passes(f, "flock held true");
}

static void test_planted_link(Fixture *f)
{
    g_autofree char *name = g_path_get_basename(f->scratch->root);

    passes(f, "cd /var/tmp && mv %s moved && ln -s /oldroot%s/bait %s", name, f->scratch->root,
           name);
    scratch_run(f->scratch, "mkdir ../bait");
    g_clear_pointer(&f->sandbox, sandbox_free);
    passes(f, "true");
    scratch_run(f->scratch, "rmdir ../bait");
}

static void test_toolchains(Fixture *f)
{
    scratch_write(f->scratch, "bin/own", "#!/bin/sh\necho own\n");
    scratch_run(f->scratch, "chmod +x bin/own");
    g_autofree char *before = g_strdup(g_getenv("PATH"));
    g_autofree char *path = g_strdup_printf("%s/.cargo/bin:%s/bin:%s:%s/bin:%s", home->project,
                                            home->project, home->project, f->project->root, before);
    g_setenv("PATH", path, TRUE);
    passes(
        f,
        "crate && script && own && cat ~/.cargo/registry/index && git config --global user.name");
    g_setenv("PATH", before, TRUE);
    said(f, "crate\nscript\nown\nindex\nA User");
    scratch_write(home, ".cargo/credentials", "private");
    fails(f,
          "cat ~/.cargo/credentials || cat ~/.cargo/credentials.toml || cat "
          "%s/.cargo/credentials.toml",
          home->project);
    fails(f, "cat %s/.ssh/id || grep -R private ~/", home->project);
    passes(f, "grep mirror ~/.npmrc && touch ~/.cargo/made");
    scratch_run(home, "test ! -e .cargo/made && rm .cargo/credentials");
}

static void test_added_folder(Fixture *f)
{
    g_autoptr(GError) error = NULL;

    set(f, "read_only", "../missing");
    g_assert_null(open_sandbox(f, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_USAGE);
    scratch_write(f->scratch, "../docs/page", "page");
    scratch_write(f->scratch, "../docs/answers", "private");
    set(f, "read_only", "../docs; ~");
    set(f, "hidden", "../docs/answers");
    fails(f, "cat %s/docs/answers", f->scratch->root);
    passes(f, "cat %s/docs/page %s/bin/script", f->scratch->root, home->project);
    fails(f, "touch %s/docs/new || cat %s/.ssh/id", f->scratch->root, home->project);
}

static void test_rename_folder(Fixture *f)
{
    scratch_run(f->scratch, "mkdir -p a/b/c full/x d; echo deep > a/b/c/f; ln -s b a/l; "
                            "chmod 750 a/b; touch d/f; git add a d");
    passes(f, "git mv a z && test ! -e a && cat z/l/c/f && stat -c %%a z/b");
    said(f, "deep\n750");
    fails(f, "python3 -c 'import os; os.rename(\"d\", \"full\")'");
    said(f, "not empty");
    fails(f, "python3 -c 'import os; os.rename(\"full\", \"/tmp/full\")'");
    said(f, "cross-device");
    passes(f, "test -e d/f -a -d full/x && ! ls -A | grep belay");
}

static void test_inner_layers(Fixture *f)
{
    const char *root = f->scratch->root;
    g_autofree char *git = scratch_path(f->scratch, ".git");
    g_auto(GStrv) paths = g_new0(char *, 7);

    for (int i = 0; i < 6; i++)
        paths[i] = g_strdup_printf("%s/%d", root, i);
    scratch_write(f->scratch, "../4/common", "common");
    SandboxLayer layers[] = { { .target = f->project->root, .upper = f->upper, .work = f->work },
                              { .target = git, .upper = paths[0], .work = paths[1] },
                              { .target = paths[4], .upper = paths[2], .work = paths[3] } };
    f->sandbox = sandbox_new(f->project, f->settings, paths[5], NULL);
    sandbox_set_view(f->sandbox, &(SandboxView){ .layers = layers, .count = G_N_ELEMENTS(layers) });
    passes(f, "touch .git/mark && mv ../4/common ../4/moved");
    sandbox_release(f->sandbox);
    passes(f, "test -e .git/mark -a -e ../4/moved");
    scratch_run(f->scratch,
                "test -e ../0/mark -a -e ../2/moved -a -e ../4/common -a ! -e .git/mark");
}

static void test_project_is_home(Fixture *f)
{
    g_autoptr(Project) project = project_find(home->project, NULL);
    g_autofree char *upper = paths_state("upper");
    g_autofree char *work = paths_state("work");
    g_autofree char *folder = paths_state("sandbox");
    SandboxLayer layer = { .target = project->root, .upper = upper, .work = work };

    f->sandbox = sandbox_new(project, f->settings, folder, NULL);
    sandbox_set_view(f->sandbox, &(SandboxView){ .layers = &layer, .count = 1 });
    passes(f, "touch new && find . && test -z \"$(ls -A .local/state/belay)$(ls -A .ssh)\"");
    g_clear_pointer(&f->sandbox, sandbox_free);
}

static void cancel_on_output(gpointer cancel, const char *bytes, gsize length, gboolean is_stderr)
{
    (void)bytes, (void)length, (void)is_stderr;
    cancel_raise(cancel);
}

/* Leaves a process behind, in a session of its own, that holds the lock on the file `held`. */
#define STRAY "exec 9> held; flock 9; (trap '' TERM; setsid sleep 300 &); "

static void test_children_end(Fixture *f)
{
    g_autoptr(Cancel) cancel = cancel_new();

    passes(f, STRAY "true");
    passes(f, "flock -n held true");
    run_command(f, (Command){ .text = STRAY "sleep 300", .timeout_ms = 100 }, NULL);
    said(f, "timed out");
    passes(f, "flock -n held true");
    run_command(
        f,
        (Command){ STRAY "echo early; sleep 300", .on_output = cancel_on_output, .data = cancel },
        cancel);
    said(f, "early\n[interrupted");
    passes(f, "flock -n held true");
    run_command(f, (Command){ .text = "touch late" }, cancel);
    fails(f, "test -e late");
}

static void die(gpointer data, const char *bytes, gsize length, gboolean is_stderr)
{
    (void)data, (void)bytes, (void)length, (void)is_stderr;
    raise(SIGKILL);
}

static void test_nothing_survives_a_kill(Fixture *f)
{
    for (Access access = ACCESS_VIEW; access <= ACCESS_HOST; access++) {
        int status;
        pid_t belay = fork();
        if (belay == 0) {
            run_command(f, (Command){ STRAY "echo up; sleep 300", access, .on_output = die }, NULL);
            _exit(0);
        }
        g_assert_cmpint(waitpid(belay, &status, 0), ==, belay);
        g_assert_true(WIFSIGNALED(status));
        sandbox(f);
        scratch_run(f->scratch, access == ACCESS_HOST ? "test -e held && flock -n held true"
                                                      : "cd ../up*; test -e held && "
                                                        "flock -n held true");
        g_assert_true(run_with(f, access, "flock -n held true && rm held"));
        g_clear_pointer(&f->sandbox, sandbox_free);
    }
}

static gpointer run_and_leave(gpointer data)
{
    passes((Fixture *)data, "true");
    g_assert_cmpint(jobs_start(sandbox_jobs(sandbox(data)), &(Command){ .text = SERVER }, NULL), ==,
                    1);
    return NULL;
}

static void test_outlives_its_thread(Fixture *f)
{
    g_thread_join(g_thread_new("worker", run_and_leave, f));
    passes(f, "true");
    g_assert_true(sandbox_is_held(f->sandbox));
}

static void test_host_access(Fixture *f)
{
    g_assert_true(run_with(f, ACCESS_HOST, "touch real; echo $OPENAI_API_KEY; cat ~/.ssh/id"));
    said(f, "private-key\nprivate");
    scratch_run(f->scratch, "test -e real");
}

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
    g_assert_cmpstr(notice, ==, "Job 1 was restarted on the changed files.");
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

/* Each of these would end by itself, and harm nothing, if its limit did not work. */
static void test_limits(Fixture *f)
{
    set(f, "max_output_mib", "8");
    set(f, "max_processes", "12");
    set(f, "max_memory_mib", "32");
    fails(f, "echo first; yes | head -c 64M; sleep 20");
    said(f, "first\ny\n");
    said(f, "bytes dropped here");
    said(f, "printed more than 8 MiB");
    g_assert_cmpuint(strlen(f->text), <, 5 << 20);
    fails(f,
          "for i in {1..5}; do (setsid sleep 20 &) & done; "
          "split() { (($1)) && { split $(($1 - 1)) & split $(($1 - 1)); }; sleep 20; }; split 4");
    said(f, "more than 12 processes");
    fails(f, "python3 -c 'import time; x = b\"x\" * (64 << 20); time.sleep(20)'");
    said(f, "more than 32 MiB of memory");
    passes(f, "truncate -s 4G sparse");
}

static void test_disk_limits(Fixture *f)
{
    const char *fill = "for i in {1..32}; do fallocate -l 8M $RANDOM.$i; sleep 0.1; done";

    set(f, "max_disk_mib", "8");
    fails(f, "%s", fill);
    said(f, "more than 8 MiB of disk");
    g_clear_pointer(&f->sandbox, sandbox_free);
    set(f, "max_disk_mib", "0");
    set(f, "min_free_disk_mib", "1000m");
    fails(f, "%s", fill);
    said(f, "min_free_disk_mib");
}

static void test_probe_explains(Fixture *f)
{
    g_autofree char *before = g_strdup(g_getenv("PATH"));
    g_autofree char *bin = scratch_path(f->scratch, "../bin");

    scratch_write(f->scratch, "bwrap", "#!/bin/sh\n");
    scratch_write(f->scratch, "../bin/bwrap",
                  "#!/bin/sh\necho bwrap: No permissions >&2; exit 1\n");
    scratch_run(f->scratch, "chmod +x bwrap ../bin/bwrap");
    g_setenv("PATH", f->project->root, TRUE);
    g_autoptr(SandboxProbe) missing = sandbox_probe(f->project, f->settings);
    g_setenv("PATH", bin, TRUE);
    g_autoptr(SandboxProbe) refused = sandbox_probe(f->project, f->settings);
    g_setenv("PATH", before, TRUE);

    g_assert_cmpstr(missing->remedy, ==, "Install the package bubblewrap.");
    g_assert_nonnull(strstr(refused->why, "bwrap: No permissions"));
    g_assert_false(refused->overlay);
    g_assert_cmpint(refused->confinement, ==,
                    refused->landlock_abi ? CONFINE_LANDLOCK : CONFINE_NONE);
}

typedef struct {
    int master;
    gboolean hangs_up;
    GString *seen;
} Person;

/* Types at the shell, and reads until it has answered. */
static gpointer type_at_shell(gpointer data)
{
    Person *person = data;
    const char *keys = person->hangs_up
                           ? "trap '' HUP; flock held sh -c 'echo $TERM-$((6*7)); sleep 300'\n"
                           : "touch held; echo $TERM-$((6*7)); exit\n";
    char bytes[256];

    for (gboolean typed = FALSE; !strstr(person->seen->str, "-42");) {
        gssize length = read(person->master, bytes, sizeof bytes);
        g_assert_cmpint(length, >, 0);
        g_string_append_len(person->seen, bytes, length);
        if (!typed && (typed = strstr(person->seen->str, "(view)") != NULL))
            g_assert_cmpint(write(person->master, keys, strlen(keys)), ==, strlen(keys));
    }
    if (person->hangs_up)
        close(person->master);
    return NULL;
}

static void test_shell(Fixture *f)
{
    for (gboolean hangs_up = FALSE; hangs_up <= TRUE; hangs_up++) {
        g_autoptr(GString) seen = g_string_new(NULL);
        Person person = { posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), hangs_up, seen };
        g_assert_no_errno(unlockpt(person.master));
        int terminal = open(ptsname(person.master), O_RDWR | O_NOCTTY | O_CLOEXEC);
        GThread *thread = g_thread_new("person", type_at_shell, &person);

        g_assert_true(sandbox_shell(sandbox(f), terminal, "vt220", NULL, NULL));
        g_thread_join(thread);
        g_assert_nonnull(strstr(seen->str, "vt220-42"));
        passes(f, "test -e held && flock -n held true");
        close(terminal);
        if (!hangs_up)
            close(person.master);
    }
}

static const Case cases[] = {
    { "result", test_result, OVERLAY | LANDLOCK | UNCONFINED },
    { "writes-stay-in-the-view", test_writes_stay_in_the_view, ALL },
    { "fresh-view", test_fresh_view, OVERLAY },
    { "host-is-out-of-reach", test_host_is_out_of_reach, CONFINED },
    { "runner-is-out-of-reach", test_runner_is_out_of_reach, OVERLAY },
    { "planted-link", test_planted_link, OVERLAY },
    { "toolchains", test_toolchains, CONFINED },
    { "added-folder", test_added_folder, CONFINED },
    { "rename-folder", test_rename_folder, OVERLAY },
    { "inner-layers", test_inner_layers, OVERLAY },
    { "project-is-home", test_project_is_home, OVERLAY },
    { "children-end", test_children_end, OVERLAY | LANDLOCK },
    { "nothing-survives-a-kill", test_nothing_survives_a_kill, ALL },
    { "outlives-its-thread", test_outlives_its_thread, OVERLAY },
    { "host-access", test_host_access, OVERLAY | LANDLOCK },
    { "network", test_network, CONFINED | OLD_LANDLOCK },
    { "own-server", test_own_server, OVERLAY | LANDLOCK | OLD_LANDLOCK },
    { "own-sockets", test_own_sockets, OVERLAY | LANDLOCK | OLD_LANDLOCK },
    { "udp", test_udp, OVERLAY | LANDLOCK | OLD_LANDLOCK },
    { "services", test_services, OVERLAY | LANDLOCK | OLD_LANDLOCK },
    { "job", test_job, OVERLAY | LANDLOCK },
    { "online-job", test_online_job, OVERLAY },
    { "check", test_check, OVERLAY },
    { "limits", test_limits, OVERLAY | LANDLOCK },
    { "disk-limits", test_disk_limits, OVERLAY },
    { "shell", test_shell, OVERLAY | LANDLOCK },
    { "probe-explains", test_probe_explains, OVERLAY },
};

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    return run_cases(cases, G_N_ELEMENTS(cases));
}
