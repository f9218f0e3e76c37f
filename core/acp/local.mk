libcore_a_SOURCES += \
	core/acp/editor.c core/acp/editor.h \
	core/acp/feed.c core/acp/feed.h \
	core/acp/session.c core/acp/session.h \
	core/acp/wire.c core/acp/wire.h
