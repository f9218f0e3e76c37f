#include "tools/registry.h"

#include "tools/dialect.h"

extern const Tool tool_read, tool_write, tool_edit, tool_list, tool_search, tool_run, tool_plan,
    tool_remember, tool_recall, tool_outline, tool_job, tool_ask, tool_delegate;
extern const ToolSource source_instructions, source_skills, source_web, source_mcp;

static const Tool *const tools[] = {
    &tool_read, &tool_write, &tool_edit,     &tool_list,   &tool_search,
    &tool_run,  &tool_plan,  &tool_remember, &tool_recall, &tool_outline,
    &tool_job,  &tool_ask,   &tool_delegate, NULL,
};

static const ToolSource *const sources[] = {
    &source_instructions, &source_skills, &source_web, &source_mcp, NULL,
};

const Toolbox toolbox = { .tools = tools, .sources = sources, .translate = dialect_translate };
