/* Which file outside the project a command's text says that it changes. That matters over ssh,
 * where nothing keeps a command in the view. */
#pragma once
#include "core/base/project.h"
#include "core/policy/simple-command.h"

/* The first such word, borrowed; or NULL. /tmp and devices such as /dev/null do not count. */
const char *outside_write(const Project *project, const SimpleCommand *simple);
