libtools_a_SOURCES += \
	tools/ask.c \
	tools/delegate.c \
	tools/plan.c \
	tools/recall.c \
	tools/registry.c tools/registry.h \
	tools/remember.c \
	tools/run-network.c tools/run-network.h \
	tools/run.c

include tools/connect.mk
