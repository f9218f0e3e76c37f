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
