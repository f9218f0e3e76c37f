# Each folder lists its own sources and tests in a local.mk.
AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE $(CORE_CFLAGS) $(TOOLS_CFLAGS) $(TUI_CFLAGS)
WARNINGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
AM_CFLAGS = $(WARNINGS) $(SANITIZE)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

bin_PROGRAMS = belay
belay_SOURCES = tui/cli/main.c
belay_LDADD = libtui.a libtools.a libcore.a $(TUI_LIBS) $(TOOLS_LIBS) $(CORE_LIBS) -lm
# For every other program that names no libraries of its own: the tests.
LDADD = libsupport.a $(belay_LDADD) $(ARCHIVE_LIBS)

noinst_LIBRARIES = libcore.a libtools.a libtui.a
libcore_a_SOURCES =
libtools_a_SOURCES =
libtui_a_SOURCES =

pkglibexec_PROGRAMS =
nobase_dist_pkgdata_DATA =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE

# $(call in_source,PATTERNS) is the files of the source tree that match.
in_source = $(patsubst $(srcdir)/%,%,$(sort $(wildcard $(addprefix $(srcdir)/,$1))))

include core/acp/local.mk
include core/agent/local.mk
include core/base/local.mk
include core/bench/local.mk
include core/board/local.mk
include core/journal/local.mk
include core/memory/local.mk
include core/model/local.mk
include core/net/local.mk
include core/plan/local.mk
include core/policy/local.mk
include core/proof/local.mk
include core/protocol/local.mk
include core/remote/local.mk
include core/sandbox/local.mk
include core/session/local.mk
include core/syntax/local.mk
include core/workspace/local.mk
include tools/local.mk
include tui/local.mk
include tui/cli/local.mk
include tui/panes/local.mk
include tui/screen/board/local.mk
include tests/local.mk
include tests/fuzz/local.mk
include build-aux/local.mk
