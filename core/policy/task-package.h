/* The scripts in package.json, deno.json and composer.json. */
#pragma once
#include "core/policy/task.h"

TaskReader tasks_read_npm;      /* npm, pnpm, yarn, bun */
TaskReader tasks_read_run_all;  /* npm-run-all, run-s, run-p */
TaskReader tasks_read_monorepo; /* turbo, lerna, nx */
TaskReader tasks_read_concurrently;
TaskReader tasks_read_deno;
TaskReader tasks_read_composer;
