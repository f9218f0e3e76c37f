# Unit tests are listed by the folders that they test; end-to-end tests are found by name.
check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = tests/support/scratch.c tests/support/scratch.h

noinst_PROGRAMS = belay-jitter.so
belay_jitter_so_SOURCES = tests/support/jitter.c
belay_jitter_so_CFLAGS = $(WARNINGS) -fPIC -U_FORTIFY_SOURCE
belay_jitter_so_LDFLAGS = -shared
belay_jitter_so_LDADD =

# It runs belay under a seccomp filter: libc alone, and never a sanitizer.
noinst_PROGRAMS += belay-breaker
belay_breaker_SOURCES = tests/support/breaker.c
belay_breaker_CFLAGS = $(WARNINGS) -pthread
belay_breaker_LDADD =

TESTS = $(check_PROGRAMS) $(E2E_TESTS)
EXTRA_DIST += tests/e2e/run $(call in_source,tests/e2e/*.py tests/e2e/harness/*.py) \
	$(call in_source,tests/fixtures/* tests/perf/*)

TEST_EXTENSIONS = .py
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/gnu/tap-driver.sh
PY_LOG_DRIVER = $(LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) $(srcdir)/tests/e2e/run
AM_TESTS_ENVIRONMENT = export BELAY='$(abs_builddir)/belay' G_SLICE=always-malloc;

if THREAD_SANITIZER
libcore_a_SOURCES += tests/support/tsan.c
TSAN_WRAPPED = g_mutex_lock g_mutex_unlock g_async_queue_lock g_async_queue_unlock \
	g_async_queue_push g_async_queue_pop \
	g_cond_wait g_cond_wait_until g_once_init_enter g_once_init_leave
AM_LDFLAGS += $(TSAN_WRAPPED:%=-Wl,--wrap=%)
endif

bench: all
	BELAY='$(abs_builddir)/belay' python3 -B $(srcdir)/tests/perf/bench.py $(BENCH)

.PHONY: bench
