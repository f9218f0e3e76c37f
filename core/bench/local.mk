libcore_a_SOURCES += \
	core/bench/bench.c core/bench/bench.h \
	core/bench/bigcodebench.c \
	core/bench/capture.c \
	core/bench/cards.c core/bench/cards.h \
	core/bench/diagnosis.c core/bench/diagnosis.h \
	core/bench/gaia.c core/bench/gaia.h \
	core/bench/humaneval.c \
	core/bench/options.h \
	core/bench/python.c core/bench/python.h \
	core/bench/report.c core/bench/report.h \
	core/bench/results.c core/bench/results.h \
	core/bench/roster.c core/bench/roster.h \
	core/bench/stats.c core/bench/stats.h \
	core/bench/suite.c core/bench/suite.h \
	core/bench/swebench-images.c \
	core/bench/swebench.c core/bench/swebench.h \
	core/bench/trace.c core/bench/trace.h \
	core/bench/stage.c core/bench/stage.h \
	core/bench/trial.c core/bench/trial.h
libtui_a_SOURCES += tui/cli/bench.c

# The reference solutions are for the tests, and are not installed.
agentic_files = $(shell cd $(srcdir) && find core/bench/agentic -type f ! -name '*.pyc' $1)
nobase_dist_pkgdata_DATA += core/bench/score.py core/bench/swebench-grade.py \
	$(call agentic_files,! -path '*/reference/*')
dist_pkgdata_DATA = core/bench/array.sbatch
EXTRA_DIST += $(call agentic_files,-path '*/reference/*')

check_PROGRAMS += tests/unit/test-bench
tests_unit_test_bench_SOURCES = tests/unit/test-bench.c
