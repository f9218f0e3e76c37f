libcore_a_SOURCES += \
	core/remote/commands.c core/remote/commands.h \
	core/remote/e2b.c \
	core/remote/envd.c core/remote/envd.h \
	core/remote/envd-frames.c core/remote/envd-frames.h \
	core/remote/history.c core/remote/history.h \
	core/remote/link.c core/remote/link.h \
	core/remote/machine.c core/remote/machine.h \
	core/remote/process.c core/remote/process.h \
	core/remote/remote.c core/remote/remote.h \
	core/remote/replica.h \
	core/remote/replica-bring.c \
	core/remote/replica-files.c core/remote/replica-files.h \
	core/remote/replica-send.c \
	core/remote/replica-survey.c \
	core/remote/replies.c core/remote/replies.h \
	core/remote/ssh.c \
	core/remote/transport.c core/remote/transport.h \
	core/remote/travel.c core/remote/travel.h \
	core/remote/trip.c core/remote/trip.h \
	core/remote/view-watch.c core/remote/view-watch.h

nobase_dist_pkgdata_DATA += core/remote/server.bash
