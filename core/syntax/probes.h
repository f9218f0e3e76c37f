/* Probes: one-shot markers put into a copy of a source file, which tell what a run reached. A probe
 * that runs makes the folder FOLDER/FILE-LINE, once in each process. Any thread. */
#pragma once
#include "core/syntax/probe-lines.h"

typedef enum {
    /* Before each statement that has a wanted line. Test code inside the file gets none. */
    PROBES_STATEMENTS,
    /* In each test function, past whatever could skip it or return early. */
    PROBES_TESTS,
    /* The same, and a second one after each test's last statement, where that is a plain one. */
    PROBES_TESTS_AND_ENDS,
} ProbeKind;

typedef struct {
    const char *path; /* Its name tells the language. */
    const char *text;
    gsize length;
    const GArray *wanted; /* Lines as guint, from 1, in any order; NULL for all. */
    ProbeKind kind;
    const char *folder; /* Absolute, as the run sees it. It must exist and be writable then. */
    guint file;         /* A number that no other file of the run has. */
} ProbeRequest;

typedef struct {
    /* A statement's first wanted line, or the line on which a test is defined. No two probes of a
     * file have the same. */
    guint line;
    char *name; /* A test's, such as "Calc.test_zero", and unique in its file; else NULL. */
    guint end;  /* What the probe at a test's end has in place of a line; 0 if there is none. */
    gboolean can_end_test; /* The statement exits, skips or sets an exit code, by its words. */
} Probe;

typedef struct {
    GString *text;  /* Compilers give each line its old number. Unchanged if there is no probe. */
    GArray *probes; /* Of Probe, by line. */
    /* Lines, as guint, of the wanted statements or tests that can hold no probe, such as those of
     * a `const fn`. Whether they ran is unknown. */
    GArray *unprobed;
} Probed;

gboolean probes_know_language(const char *path);

/* The error says why this file cannot be probed. */
Probed *probes_place(const ProbeRequest *request, GError **error);
void probed_free(Probed *probed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probed, probed_free)

/* The ProbeLines of the test code inside a source file, with its attributes, in order: Rust's
 * `#[cfg(test)]` and `#[test]` items. Empty, never NULL, where there is none. */
GArray *probes_test_code(const char *path, const char *text, gsize length);

/* The probes that ran. */
typedef struct ProbeMarks ProbeMarks;

ProbeMarks *probe_marks_read(const char *folder, GError **error);
gboolean probe_marks_has(const ProbeMarks *marks, guint file, guint line);
void probe_marks_free(ProbeMarks *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeMarks, probe_marks_free)
