libcore_a_SOURCES += \
	core/syntax/definitions.c \
	core/syntax/errors.c \
	core/syntax/grammar.c core/syntax/grammar.h \
	core/syntax/highlight.c \
	core/syntax/keywords.c core/syntax/keywords.h \
	core/syntax/map.c \
	core/syntax/map-lines.c core/syntax/map-lines.h \
	core/syntax/probe-languages.c core/syntax/probe-languages.h \
	core/syntax/probe-lines.h \
	core/syntax/probe-spot.c core/syntax/probe-spot.h \
	core/syntax/probe-survey.c core/syntax/probe-survey.h \
	core/syntax/probe-tests.c core/syntax/probe-tests.h \
	core/syntax/probes.c core/syntax/probes.h \
	core/syntax/query.c core/syntax/query.h \
	core/syntax/sources.c core/syntax/sources.h \
	core/syntax/syntax.h \
	core/syntax/task-words.c core/syntax/task-words.h \
	core/syntax/tree.c core/syntax/tree.h
libtools_a_SOURCES += tools/outline.c

# The grammars are others' code: fetched into the source tree, shipped in a release, and compiled
# without belay's warnings and sanitizers into modules that are loaded on first use.
GRAMMARS = $(srcdir)/grammars
GRAMMAR_PACKAGES = bash c cpp go java javascript json python rust typescript
GRAMMAR_FILES = \
	$(GRAMMAR_PACKAGES:%=$(GRAMMARS)/%/LICENSE) \
	$(GRAMMAR_PACKAGES:%=$(GRAMMARS)/%/queries/highlights.scm) \
	$(patsubst %,$(GRAMMARS)/%/queries/tags.scm,$(filter-out bash json,$(GRAMMAR_PACKAGES)))
# The bash scanner hands whole code points to isdigit(), which glibc's macro uses as an index.
GRAMMAR_CFLAGS = -std=c11 -O2 -fPIC -w -DNDEBUG -D__NO_CTYPE

grammardir = $(pkgdatadir)
nobase_grammar_DATA = $(GRAMMAR_FILES)
parserdir = $(pkglibexecdir)/parsers
parser_DATA = $(GRAMMAR_PACKAGES:%=parsers/%.so) parsers/tsx.so

BUILT_SOURCES += $(GRAMMARS)/pinned
EXTRA_DIST += build-aux/get-grammars $(GRAMMARS)
CLEANFILES += $(parser_DATA) parsers/*.o

$(GRAMMARS)/pinned: $(srcdir)/build-aux/get-grammars
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/get-grammars

$(GRAMMAR_FILES): | $(GRAMMARS)/pinned

parsers/%.so: $(GRAMMARS)/pinned
	$(AM_V_CCLD)$(MKDIR_P) parsers && from=$(GRAMMARS)/$*/src && \
	{ test -d $$from || from=$(GRAMMARS)/typescript/$*/src; } && \
	for source in $$from/*.c; do \
		$(CC) $(GRAMMAR_CFLAGS) -I$$from -c $$source -o parsers/$*.$${source##*/}.o || exit; \
	done && \
	$(CC) -shared $(LDFLAGS) -o $@ parsers/$*.*.o && rm parsers/$*.*.o

check_PROGRAMS += tests/unit/test-syntax
tests_unit_test_syntax_SOURCES = tests/unit/test-syntax.c

check_PROGRAMS += tests/unit/test-probes
tests_unit_test_probes_SOURCES = tests/unit/test-probes.c
tests/unit/test-probes.$(OBJEXT): AM_CPPFLAGS += \
	-DSAMPLES_DIR='"$(abs_top_srcdir)/tests/fixtures/probes"'
