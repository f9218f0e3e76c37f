EXTRA_DIST += quickstart $(call in_source,docs/* build-aux/debian/*) \
	build-aux/check-layers build-aux/layers \
	build-aux/count-tests build-aux/install-llama \
	build-aux/install-needs build-aux/make-deb build-aux/make-manual \
	build-aux/needs build-aux/screenshot

# Tells ./quickstart that neither autoconf nor npm is needed.
dist-hook:
	touch $(distdir)/.tarball

deb: distdir
	$(srcdir)/build-aux/make-deb $(distdir) $(VERSION)
	rm -rf $(distdir)

# `make install PREFIX=DIR` works without configuring again: belay finds its files from its own place.
prefix = $(if $(findstring command,$(origin PREFIX)),$(PREFIX),@prefix@)

doc_DATA = $(call in_source,README.md)
manualdir = $(docdir)/docs
manual_DATA = $(call in_source,docs/*.md docs/*.png)

man1_MANS = belay.1
CLEANFILES += belay.1

belay.1: docs/belay.1.in build-aux/make-manual belay$(EXEEXT)
	$(AM_V_GEN)$(srcdir)/build-aux/make-manual ./belay $(srcdir)/docs/belay.1.in >$@.new
	@mv $@.new $@

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = build-aux/completion/belay
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_fishcompletion_DATA = build-aux/completion/belay.fish
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = build-aux/completion/_belay

# `make -j tidy` runs clang-tidy on every C file; `make core/base/json.tidy` on one.
TIDY = $(shell cd $(srcdir) && find core tools tui tests -name '*.c')
# What single files are given when they are compiled.
TIDY_DEFINES = $(foreach name,SOURCE_DIR DATA_DIR LIBEXEC_DIR BIN_DIR INPUTS SCRIPTS_DIR \
	SAMPLES_DIR,-D$(name)='""')
# The analyser's own limit of 225,000 steps for a function takes five times as long.
TIDY_EFFORT = -Xclang -analyzer-config -Xclang max-nodes=20000

%.tidy: %.c $(BUILT_SOURCES)
	@clang-tidy --quiet $< -- -std=c11 -fno-caret-diagnostics $(DEFS) $(DEFAULT_INCLUDES) \
		$(AM_CPPFLAGS) $(TIDY_DEFINES) $(TIDY_EFFORT)

tidy: $(TIDY:.c=.tidy)

.PHONY: deb tidy
