libtools_a_SOURCES += \
	tools/apply-patch.c tools/apply-patch.h \
	tools/charset.c tools/charset.h \
	tools/dialect.c tools/dialect.h \
	tools/diff-forms.c tools/diff-forms.h \
	tools/document.c tools/document.h \
	tools/edit.c \
	tools/files.c tools/files.h \
	tools/instructions.c tools/instructions.h \
	tools/list.c \
	tools/lookalike.c tools/lookalike.h \
	tools/notebook.c tools/notebook.h \
	tools/patch.c tools/patch.h \
	tools/read.c \
	tools/orphans.c tools/orphans.h \
	tools/search.c \
	tools/skill.c tools/skillfile.c tools/skillfile.h \
	tools/splice.c tools/splice.h \
	tools/write.c tools/write.h

libtools_a_SOURCES += \
	tools/mcp/catalogue.c tools/mcp/catalogue.h \
	tools/mcp/client.c tools/mcp/client.h \
	tools/mcp/config.c tools/mcp/config.h \
	tools/mcp/connection.c tools/mcp/connection.h \
	tools/mcp/discovery.c tools/mcp/discovery.h \
	tools/mcp/elicit.c tools/mcp/elicit.h \
	tools/mcp/form.c tools/mcp/form.h \
	tools/mcp/headers.c tools/mcp/headers.h \
	tools/mcp/http.c \
	tools/mcp/invoke.c tools/mcp/invoke.h \
	tools/mcp/login.c tools/mcp/login.h \
	tools/mcp/mcp.c tools/mcp/mcp.h \
	tools/mcp/oauth.c tools/mcp/oauth.h \
	tools/mcp/redirect.c tools/mcp/redirect.h \
	tools/mcp/stdio.c \
	tools/mcp/tokens.c tools/mcp/tokens.h \
	tools/mcp/transport.c tools/mcp/transport.h \
	tools/web/fetch.c \
	tools/web/search.c \
	tools/web/web.c tools/web/web.h

pkglibexec_PROGRAMS += belay-html
belay_html_SOURCES = tools/web/html-main.c tools/web/html.c tools/web/html.h
belay_html_LDADD = $(TOOLS_LIBS) $(CORE_LIBS)

libtui_a_SOURCES += tui/cli/mcp.c

check_PROGRAMS += tests/unit/test-edit tests/unit/test-web
tests_unit_test_edit_SOURCES = tests/unit/test-edit.c
tests_unit_test_web_SOURCES = tests/unit/test-web.c tools/web/html.c
