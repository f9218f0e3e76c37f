/* A project with a Policy, for tests that judge commands and never run them. */
#pragma once
#include "core/policy/policy.h"
#include "tests/support/scratch.h"

typedef struct {
    Scratch *scratch;
    Project *project;
    Settings *settings;
    Sandbox *sandbox;
    Workspace *workspace;
    Policy *policy;
    Gate *gate; /* From the last judgement. */
    Access access;
} Fixture;

void set_up(Fixture *f, gconstpointer data);
void tear_down(Fixture *f, gconstpointer data);
void reopen(Fixture *f); /* Makes the Policy again, as a new session would. */
void set(Fixture *f, const char *group, const char *key, const char *value);
void agent_writes(Fixture *f, const char *path);

/* An outcome is the kind of the gate, "none" or "refused". */
const char *outcome(const Fixture *f, const GError *error);
const char *judge(Fixture *f, Access access, const char *command);
void expect_with(Fixture *f, Access access, const char *command, const char *wanted);
void expect(Fixture *f, const char *command, const char *wanted);
void answer_always(Fixture *f, const char *rule); /* The last gate must offer `rule`. */
