libtui_a_SOURCES += \
	tui/cli/acp.c \
	tui/cli/approve.c \
	tui/cli/cli.c tui/cli/cli.h \
	tui/cli/client.c tui/cli/client.h \
	tui/cli/diff.c \
	tui/cli/embedding.c tui/cli/embedding.h \
	tui/cli/follow.c tui/cli/follow.h \
	tui/cli/comment.c \
	tui/cli/commits.c tui/cli/commits.h \
	tui/cli/groups.c tui/cli/groups.h \
	tui/cli/mail.c tui/cli/mail.h \
	tui/cli/options.c tui/cli/options.h \
	tui/cli/pending.c tui/cli/pending.h \
	tui/cli/recall.c \
	tui/cli/registry.c tui/cli/registry.h \
	tui/cli/review.c \
	tui/cli/run.c \
	tui/cli/say.c \
	tui/cli/serve.c tui/cli/serve.h \
	tui/cli/sessions.c \
	tui/cli/show.c \
	tui/cli/startup.c tui/cli/startup.h \
	tui/cli/stop.c \
	tui/cli/tries.c \
	tui/cli/undo.c \
	tui/cli/verify.c \
	tui/cli/wait.c
