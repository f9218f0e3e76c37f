# The agent, with its journal, its memory and its plan.
libcore_a_SOURCES += \
	core/agent/actor.c core/agent/actor.h \
	core/agent/agent.c core/agent/agent.h \
	core/agent/arguments.c core/agent/arguments.h \
	core/agent/budget.c core/agent/budget.h \
	core/agent/call.c \
	core/agent/calls.c core/agent/calls.h \
	core/agent/checks.c core/agent/checks.h \
	core/agent/circles.c core/agent/circles.h \
	core/agent/compact.c \
	core/agent/context.c core/agent/context.h \
	core/agent/contract.c core/agent/contract.h \
	core/agent/controls.c \
	core/agent/conversation.c core/agent/conversation.h \
	core/agent/gates.c core/agent/gates.h \
	core/agent/hands.c \
	core/agent/inbox.c core/agent/inbox.h \
	core/agent/lineage.c core/agent/lineage.h \
	core/agent/log.c \
	core/agent/loop.c \
	core/agent/message.c \
	core/agent/models.c core/agent/models.h \
	core/agent/prompt.c \
	core/agent/requests.c core/agent/requests.h \
	core/agent/review.c core/agent/review.h \
	core/agent/session.c core/agent/session.h \
	core/agent/sessions.c core/agent/sessions.h \
	core/agent/show.c core/agent/show.h \
	core/agent/stream.c \
	core/agent/tool.h \
	core/agent/turn.c core/agent/turn.h \
	core/agent/undo.c \
	core/agent/workers.c core/agent/workers.h \
	core/journal/db.c core/journal/db.h \
	core/journal/journal.c core/journal/journal.h \
	core/journal/recall.c core/journal/recall.h \
	core/journal/state.c core/journal/state.h \
	core/memory/facts.c core/memory/facts.h \
	core/memory/handoff.c \
	core/memory/notes.c core/memory/notes.h \
	core/memory/report.c \
	core/plan/card.c core/plan/card.h \
	core/plan/evidence.c core/plan/evidence.h \
	core/plan/graph.c core/plan/graph.h \
	core/plan/propose.c core/plan/propose.h
