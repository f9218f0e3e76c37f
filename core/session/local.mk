libcore_a_SOURCES += \
	core/session/assignment.c core/session/assignment.h \
	core/session/accept-lock.c core/session/accept-lock.h \
	core/session/auto-accept.c core/session/auto-accept.h \
	core/session/beacon.c core/session/beacon.h \
	core/session/appraisal.c core/session/appraisal.h \
	core/session/branch.c core/session/branch.h \
	core/session/child-gates.c core/session/child-gates.h \
	core/session/child-link.c core/session/child-link.h \
	core/session/children.c core/session/children.h \
	core/session/clients.c core/session/clients.h \
	core/session/comments.c core/session/comments.h \
	core/session/commit-draft.c core/session/commit-draft.h \
	core/session/connection.c core/session/connection.h \
	core/session/ending.c core/session/ending.h \
	core/session/fork.c core/session/fork.h \
	core/session/handlers.c core/session/handlers.h \
	core/session/handoff.c core/session/handoff.h \
	core/session/hello.c core/session/hello.h \
	core/session/hosts-report.c core/session/hosts-report.h \
	core/session/idle-embedding.c core/session/idle-embedding.h \
	core/session/install.c core/session/install.h \
	core/session/kept-folders.c core/session/kept-folders.h \
	core/session/kept-place.c core/session/kept-place.h \
	core/session/landing.c core/session/landing.h \
	core/session/launch.c core/session/launch.h \
	core/session/lines.c core/session/lines.h \
	core/session/loose-ends.c core/session/loose-ends.h \
	core/session/messages.c core/session/messages.h \
	core/session/notify.c core/session/notify.h \
	core/session/options.h \
	core/session/others.c core/session/others.h \
	core/session/outlets.c core/session/outlets.h \
	core/session/own-program.c core/session/own-program.h \
	core/session/pages.c core/session/pages.h \
	core/session/proving.c core/session/proving.h \
	core/session/ranking.c core/session/ranking.h \
	core/session/ready.c core/session/ready.h \
	core/session/request.h \
	core/session/review.c core/session/review.h \
	core/session/review-answers.c core/session/review-answers.h \
	core/session/reviewed-content.c core/session/reviewed-content.h \
	core/session/rewind.c core/session/rewind.h \
	core/session/rounds.c core/session/rounds.h \
	core/session/scheduler.c core/session/scheduler.h \
	core/session/seen.c core/session/seen.h \
	core/session/serve-branch.c \
	core/session/serve-commands.c \
	core/session/serve-commits.c \
	core/session/serve-hosts.c \
	core/session/serve-install.c \
	core/session/serve-landing.c \
	core/session/serve-proof.c \
	core/session/serve-review.c \
	core/session/serve-rounds.c \
	core/session/serve-show.c \
	core/session/serve-steering.c \
	core/session/serve-tasks.c \
	core/session/serve-tries.c \
	core/session/serve-undo.c \
	core/session/server.c core/session/server.h \
	core/session/session.c core/session/session.h \
	core/session/sessions.c core/session/sessions.h \
	core/session/shown.c core/session/shown.h \
	core/session/socket.c core/session/socket.h \
	core/session/tries.c core/session/tries.h \
	core/session/try-choice.c core/session/try-choice.h \
	core/session/turn.c core/session/turn.h \
	core/session/task-fork.c core/session/task-fork.h \
	core/session/task-join.c core/session/task-join.h \
	core/session/task-run.c core/session/task-run.h \
	core/session/task-standing.c core/session/task-standing.h \
	core/session/task-walk.c core/session/task-walk.h \
	core/session/user-command.c core/session/user-command.h \
	core/session/triggers.c core/session/triggers.h
