libcore_a_SOURCES += \
	core/net/http.c core/net/http.h \
	core/net/mail.c core/net/mail.h \
	core/net/mime.c core/net/mime.h \
	core/net/rpc.c core/net/rpc.h \
	core/net/sse.c core/net/sse.h
