/* Tool calls that a model printed as text, because its server did not recognise them. */
#pragma once
#include "core/model/partial-reply.h"

/* When no structured call came, moves calls of offered tools from the reply's text to its calls;
 * a broken one gets a fault. Nothing in a think tag or quoted as code is a call. Text before a
 * </think> that nothing opened becomes reasoning. */
void text_calls_recover(PartialReply *partial);

extern const char text_calls_broken[]; /* The fault of a call that cannot be read. */
