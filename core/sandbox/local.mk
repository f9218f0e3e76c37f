libcore_a_SOURCES += \
	core/sandbox/allowed-hosts.c core/sandbox/allowed-hosts.h \
	core/sandbox/allowlist.c core/sandbox/allowlist.h \
	core/sandbox/apparmor.c core/sandbox/apparmor.h \
	core/sandbox/box-root.c \
	core/sandbox/bubblewrap.c \
	core/sandbox/caches.c core/sandbox/caches.h \
	core/sandbox/command.c core/sandbox/command.h \
	core/sandbox/command-proxy.c core/sandbox/command-proxy.h \
	core/sandbox/confinement.c core/sandbox/confinement.h \
	core/sandbox/copy-paths.c \
	core/sandbox/environment.c \
	core/sandbox/git-settings.c core/sandbox/git-settings.h \
	core/sandbox/home.c core/sandbox/home.h \
	core/sandbox/image/devcontainer.c core/sandbox/image/devcontainer.h \
	core/sandbox/image/engine.c core/sandbox/image/engine.h \
	core/sandbox/image/layers.c core/sandbox/image/layers.h \
	core/sandbox/image/pin.c core/sandbox/image/pin.h \
	core/sandbox/image/recipe.c core/sandbox/image/recipe.h \
	core/sandbox/image/source.c core/sandbox/image/source.h \
	core/sandbox/image/store.c core/sandbox/image/store.h \
	core/sandbox/image/transfer.c core/sandbox/image/transfer.h \
	core/sandbox/jobs.c core/sandbox/jobs.h \
	core/sandbox/landlock.c \
	core/sandbox/launch.c \
	core/sandbox/launch-proxy.c \
	core/sandbox/lifetime.c \
	core/sandbox/local.c core/sandbox/local.h \
	core/sandbox/local-image.c \
	core/sandbox/local-parts.h \
	core/sandbox/local-private.h \
	core/sandbox/mirror.c core/sandbox/mirror.h \
	core/sandbox/open-view.c \
	core/sandbox/ops.h \
	core/sandbox/overlays.c \
	core/sandbox/place.c core/sandbox/place.h \
	core/sandbox/probe.c core/sandbox/probe.h \
	core/sandbox/process.c core/sandbox/process.h \
	core/sandbox/resolve.c core/sandbox/resolve.h \
	core/sandbox/runner-client.c core/sandbox/runner-client.h \
	core/sandbox/sandbox.c core/sandbox/sandbox.h \
	core/sandbox/scratch.c \
	core/sandbox/seal.c \
	core/sandbox/shell.c \
	core/sandbox/skeleton.c core/sandbox/skeleton.h \
	core/sandbox/tool-layers.c \
	core/sandbox/spare-box.c \
	core/sandbox/spec.c core/sandbox/spec.h \
	core/sandbox/toolchains.c \
	core/sandbox/trash.c core/sandbox/trash.h \
	core/sandbox/unpack.c core/sandbox/unpack.h \
	core/sandbox/unpacker/extract.c core/sandbox/unpacker/extract.h \
	core/sandbox/view.h \
	core/sandbox/wire.c core/sandbox/wire.h

libtools_a_SOURCES += tools/job.c
libtui_a_SOURCES += tui/cli/doctor.c tui/cli/hosts.c

nobase_dist_pkgdata_DATA += core/sandbox/apparmor-profile.in

pkglibexec_PROGRAMS += belay-unpack
belay_unpack_SOURCES = core/sandbox/unpacker/main.c
belay_unpack_LDADD = libcore.a $(ARCHIVE_LIBS) $(CORE_LIBS)
core/sandbox/unpacker/extract.$(OBJEXT): AM_CPPFLAGS += $(ARCHIVE_CFLAGS)

# These two run inside the sandbox: libc alone, and never a sanitizer. An image may have any libc,
# so the runner brings its own, and the preload names none and uses what the program has.
pkglibexec_PROGRAMS += belay-runner belay-rename.so
belay_runner_SOURCES = \
	core/sandbox/runner/descendants.c \
	core/sandbox/runner/sockets.c \
	core/sandbox/runner/main.c \
	core/sandbox/runner/mounts.c \
	core/sandbox/runner/ports.c \
	core/sandbox/runner/relay.c \
	core/sandbox/runner/restrict.c \
	core/sandbox/runner/runner.h \
	core/sandbox/runner/supervise.c \
	core/sandbox/runner/usage.c \
	core/sandbox/wire.c
belay_runner_CFLAGS = $(WARNINGS) -fPIE
belay_runner_LDFLAGS = -static-pie
belay_runner_LDADD =
belay_rename_so_SOURCES = core/sandbox/runner/rename.c
belay_rename_so_CFLAGS = $(WARNINGS) -fPIC
belay_rename_so_LDFLAGS = -shared -nostdlib
belay_rename_so_LDADD =

check_PROGRAMS += tests/unit/test-sandbox
tests_unit_test_sandbox_SOURCES = tests/unit/test-sandbox.c \
	tests/unit/sandbox-rig.c tests/unit/sandbox-rig.h
check_PROGRAMS += tests/unit/test-sandbox-network
tests_unit_test_sandbox_network_SOURCES = tests/unit/test-sandbox-network.c \
	tests/unit/sandbox-rig.c tests/unit/sandbox-rig.h
check_PROGRAMS += tests/unit/test-sandbox-processes
tests_unit_test_sandbox_processes_SOURCES = tests/unit/test-sandbox-processes.c \
	tests/unit/sandbox-rig.c tests/unit/sandbox-rig.h
check_PROGRAMS += tests/unit/test-sandbox-tools
tests_unit_test_sandbox_tools_SOURCES = tests/unit/test-sandbox-tools.c \
	tests/unit/sandbox-rig.c tests/unit/sandbox-rig.h
check_PROGRAMS += tests/unit/test-unpack
tests_unit_test_unpack_SOURCES = tests/unit/test-unpack.c
