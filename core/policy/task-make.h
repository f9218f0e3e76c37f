/* The recipes that make runs for its goals and their prerequisites. */
#pragma once
#include "core/policy/task.h"

TaskReader tasks_read_make;
