/* The words in the box where the agent waits. */
#pragma once
#include "tui/screen/parts/parts.h"

void ask_describe(const cJSON *event, Styled *title, Styled *right);
/* Styled rows. `selected` is among a question's choices. */
GPtrArray *ask_body(AppParts *parts, const cJSON *event, int selected, int width);

/* What a person means by typing `text` to a question: the choice with that number, unless numbers
 * are answers themselves. Borrowed from one of the two. */
const char *ask_meant_answer(const cJSON *question, const char *text);
