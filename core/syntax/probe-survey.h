/* One walk over a file, which finds its statements and its tests. For core/syntax alone. */
#pragma once
#include "core/syntax/probe-languages.h"
#include "core/syntax/probe-lines.h"

typedef struct {
    char *name;
    guint line;
    guint function;             /* As in a ProbeSite. */
    guint start;                /* Its probe goes into the first statement from this byte on. */
    guint end;                  /* As probe_tests_find_end() gives it. */
    guint first_site, end_site; /* The sites inside it. */
} ProbeTest;

typedef struct {
    const ProbeLanguage *language;
    GArray *sites;     /* Of ProbeSite, outer ones first. */
    GArray *tests;     /* Of ProbeTest. */
    GArray *test_code; /* Of ProbeLines. */
    /* For each line, as guint: the site of the first statement on it, counted from 1; or 0. */
    GArray *owners;
    guint package_end; /* The byte after Go's package clause. */
} ProbeSurvey;

ProbeSurvey *probe_survey_new(const char *path, const char *text, gsize length, GError **error);
void probe_survey_free(ProbeSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeSurvey, probe_survey_free)
