/* Which functions are tests, and from where on one has really run. For core/syntax alone. */
#pragma once
#include "core/syntax/probe-spot.h"

/* Each is a ProbeLanguage's `test_name`. */
char *probe_tests_name_python(const ProbeSpot *spot, gboolean *is_test);
char *probe_tests_name_c(const ProbeSpot *spot, gboolean *is_test);
char *probe_tests_name_go(const ProbeSpot *spot, gboolean *is_test);
char *probe_tests_name_rust(const ProbeSpot *spot, gboolean *is_test);
char *probe_tests_name_script(const ProbeSpot *spot, gboolean *is_test);
char *probe_tests_name_java(const ProbeSpot *spot, gboolean *is_test);

gboolean probe_tests_is_rust_test(const ProbeSpot *spot);

/* The byte from which a test has passed every statement that could skip it or return early; the
 * test's end if it does nothing else. `functions` are the node types of nested functions. */
guint probe_tests_find_start(const ProbeSpot *test, const char *functions);
/* The byte after a test's last statement. 0 if the test is meant to fail, or if that statement is
 * no call, assignment or assertion: nothing may be able to follow it. */
guint probe_tests_find_end(const ProbeSpot *test);

/* Whether the first line of `code` could end a test, or its process, without a failure. */
gboolean probe_tests_can_be_ended_by(const char *code, gsize length);
