libcore_a_SOURCES += \
	core/base/answers.c core/base/answers.h \
	core/base/birth.c core/base/birth.h \
	core/base/cancel.c core/base/cancel.h \
	core/base/checkout.c core/base/checkout.h \
	core/base/child.c core/base/child.h \
	core/base/clock.h \
	core/base/error.c core/base/error.h \
	core/base/excerpt.c core/base/excerpt.h \
	core/base/exit-codes.h \
	core/base/fault.c core/base/fault.h \
	core/base/fd.c core/base/fd.h \
	core/base/glob.c core/base/glob.h \
	core/base/json.c core/base/json.h \
	core/base/hash.h \
	core/base/json-keys.c core/base/json-keys.h \
	core/base/kept-settings.c core/base/kept-settings.h \
	core/base/libgit.c core/base/libgit.h \
	core/base/mailbox.c core/base/mailbox.h \
	core/base/origin.c core/base/origin.h \
	core/base/path-text.c core/base/path-text.h \
	core/base/paths.c core/base/paths.h \
	core/base/plain-file.c core/base/plain-file.h \
	core/base/products.c core/base/products.h \
	core/base/project.c core/base/project.h \
	core/base/settings-file.c core/base/settings-file.h \
	core/base/settings.c core/base/settings.h \
	core/base/slots.c core/base/slots.h \
	core/base/sql.c core/base/sql.h \
	core/base/string-list.h \
	core/base/text.c core/base/text.h \
	core/base/words.c core/base/words.h

core/base/paths.$(OBJEXT): AM_CPPFLAGS += -DSOURCE_DIR='"$(abs_top_srcdir)"' \
	-DDATA_DIR='"$(pkgdatadir)"' -DLIBEXEC_DIR='"$(pkglibexecdir)"' -DBIN_DIR='"$(bindir)"'

check_PROGRAMS += tests/unit/test-base
tests_unit_test_base_SOURCES = tests/unit/test-base.c

check_PROGRAMS += tests/unit/test-child
tests_unit_test_child_SOURCES = tests/unit/test-child.c
