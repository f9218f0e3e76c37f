libcore_a_SOURCES += \
	core/net/address.c core/net/address.h \
	core/net/host.c core/net/host.h \
	core/net/http.c core/net/http.h \
	core/net/mail.c core/net/mail.h \
	core/net/mime.c core/net/mime.h \
	core/net/proxy.c core/net/proxy.h \
	core/net/proxy-carry.c core/net/proxy-carry.h \
	core/net/proxy-dial.c core/net/proxy-dial.h \
	core/net/proxy-request.c core/net/proxy-request.h \
	core/net/rpc.c core/net/rpc.h \
	core/net/sse.c core/net/sse.h

check_PROGRAMS += tests/unit/test-hosts
tests_unit_test_hosts_SOURCES = tests/unit/test-hosts.c
