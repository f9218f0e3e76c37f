libcore_a_SOURCES += \
	core/agent/actor.c core/agent/actor.h \
	core/agent/agent.c core/agent/agent.h \
	core/agent/arguments.c core/agent/arguments.h \
	core/agent/budget.c core/agent/budget.h \
	core/agent/call.c \
	core/agent/calls.c core/agent/calls.h \
	core/agent/compact.c core/agent/compact.h \
	core/agent/context.c core/agent/context.h \
	core/agent/contract.c core/agent/contract.h \
	core/agent/conversation.c core/agent/conversation.h \
	core/agent/draft.c core/agent/draft.h \
	core/agent/draft-calls.c core/agent/draft-calls.h \
	core/agent/draft-fit.c core/agent/draft-fit.h \
	core/agent/event-log.c core/agent/event-log.h \
	core/agent/gates.c core/agent/gates.h \
	core/agent/kept-model.c core/agent/kept-model.h \
	core/agent/live-output.c core/agent/live-output.h \
	core/agent/locks.c core/agent/locks.h \
	core/agent/loop-detector.c core/agent/loop-detector.h \
	core/agent/loop.c core/agent/loop.h \
	core/agent/models.c core/agent/models.h \
	core/agent/view.c core/agent/view.h \
	core/agent/prompt.c core/agent/prompt.h \
	core/agent/named-files.c core/agent/named-files.h \
	core/agent/overwrite.c core/agent/overwrite.h \
	core/agent/reply-check.c core/agent/reply-check.h \
	core/agent/reply-wording.c core/agent/reply-wording.h \
	core/agent/tool-list.c core/agent/tool-list.h \
	core/agent/tool.h \
	core/agent/toolset.c core/agent/toolset.h \
	core/agent/workers.c core/agent/workers.h
