/* The recipes of a justfile. */
#pragma once
#include "core/policy/task.h"

TaskReader tasks_read_just;
