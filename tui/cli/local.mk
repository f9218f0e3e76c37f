libtui_a_SOURCES += \
	tui/cli/approve.c \
	tui/cli/cli.c tui/cli/cli.h \
	tui/cli/client.c tui/cli/client.h \
	tui/cli/mail.c tui/cli/mail.h \
	tui/cli/options.c tui/cli/options.h \
	tui/cli/registry.c tui/cli/registry.h \
	tui/cli/review.c \
	tui/cli/run.c \
	tui/cli/sessions.c \
	tui/cli/show.c \
	tui/cli/undo.c \
	tui/cli/verify.c
