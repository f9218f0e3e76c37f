/* Runs a test against a real sandbox, once for each mode that it names, in a scratch HOME. */
#pragma once
#include "core/sandbox/probe.h"
#include "core/sandbox/sandbox.h"
#include "tests/support/scratch.h"

#define PATIENCE_MS 60000

typedef enum {
    OVERLAY = 1 << 0,
    COPY = 1 << 1,
    LANDLOCK = 1 << 2,
    UNCONFINED = 1 << 3,
    OLD_LANDLOCK = 1 << 4, /* Held to version 3, which knows neither TCP nor Unix sockets. */
    BOXED = OVERLAY | COPY,
    CONFINED = BOXED | LANDLOCK,
    ALL = CONFINED | UNCONFINED,
} Mode;

typedef struct {
    Mode mode;
    Scratch *scratch;
    Project *project;
    Settings *settings;
    SandboxProbe *probe;
    char *upper, *work;
    Sandbox *sandbox;
    char *text; /* Of the last command. */
} Fixture;

typedef struct {
    const char *name;
    void (*test)(Fixture *f);
    Mode modes;
} Case;

int run_cases(const Case *cases, gsize count);

extern Scratch *home; /* Its `project` folder is HOME. */

void set(Fixture *f, const char *key, const char *value);
Sandbox *open_sandbox(Fixture *f, GError **error);
/* Made on first use, so that a test can first write files and settings. */
Sandbox *sandbox(Fixture *f);
/* These return whether it passed, and leave what the model would read in `f->text`. */
gboolean run_command(Fixture *f, Command command, Cancel *cancel);
gboolean run_with(Fixture *f, Access access, const char *format, ...) G_GNUC_PRINTF(3, 4);

#define passes(f, ...) g_assert_true(run_with(f, ACCESS_VIEW, __VA_ARGS__))
#define fails(f, ...) g_assert_false(run_with(f, ACCESS_VIEW, __VA_ARGS__))
#define said(f, words) g_assert_nonnull(strstr((f)->text, words))
