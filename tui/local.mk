libtui_a_SOURCES += \
	tui/cli/demo.c \
	tui/cli/workstation.c tui/cli/workstation.h \
	tui/draw/border.c tui/draw/border.h \
	tui/draw/canvas.c tui/draw/canvas.h \
	tui/draw/roles.c tui/draw/roles.h \
	tui/draw/styled.c tui/draw/styled.h \
	tui/screen/app/actions.c tui/screen/app/actions.h \
	tui/screen/app/app.c tui/screen/app/app.h \
	tui/screen/app/input.c tui/screen/app/input.h \
	tui/screen/app/loop.c tui/screen/app/loop.h \
	tui/screen/app/key-run.c tui/screen/app/key-run.h \
	tui/screen/app/opener.c tui/screen/app/opener.h \
	tui/screen/app/sentence-starts.c tui/screen/app/sentence-starts.h \
	tui/screen/app/typing.c tui/screen/app/typing.h \
	tui/screen/ask/ask-text.c tui/screen/ask/ask-text.h \
	tui/screen/ask/ask.c tui/screen/ask/ask.h \
	tui/screen/commands/commands.c tui/screen/commands/commands.h \
	tui/screen/commands/branch.c tui/screen/commands/branch.h \
	tui/screen/commands/commit.c tui/screen/commands/commit.h \
	tui/screen/commands/help.c tui/screen/commands/help.h \
	tui/screen/commands/compare.c tui/screen/commands/compare.h \
	tui/screen/commands/compare-rows.c tui/screen/commands/compare-rows.h \
	tui/screen/commands/tries.c tui/screen/commands/tries.h \
	tui/screen/commands/hosts.c tui/screen/commands/hosts.h \
	tui/screen/commands/install.c tui/screen/commands/install.h \
	tui/screen/commands/programs.c tui/screen/commands/programs.h \
	tui/screen/commands/recall.c tui/screen/commands/recall.h \
	tui/screen/commands/review.c tui/screen/commands/review.h \
	tui/screen/commands/session.c tui/screen/commands/session.h \
	tui/screen/commands/setup.c tui/screen/commands/setup.h \
	tui/screen/commands/slash-command.h \
	tui/screen/commands/steer.c tui/screen/commands/steer.h \
	tui/screen/composer/completion.c tui/screen/composer/completion.h \
	tui/screen/composer/composer.c tui/screen/composer/composer.h \
	tui/screen/composer/history.c tui/screen/composer/history.h \
	tui/screen/frame/banners.c tui/screen/frame/banners.h \
	tui/screen/frame/bars.c tui/screen/frame/bars.h \
	tui/screen/frame/frame.c tui/screen/frame/frame.h \
	tui/screen/frame/layout.c tui/screen/frame/layout.h \
	tui/screen/parts/background.c tui/screen/parts/background.h \
	tui/screen/parts/departure.c tui/screen/parts/departure.h \
	tui/screen/parts/dialog.c tui/screen/parts/dialog.h \
	tui/screen/parts/parts.c tui/screen/parts/parts.h \
	tui/screen/parts/status.c tui/screen/parts/status.h \
	tui/terminal/grid.c tui/terminal/grid.h \
	tui/terminal/keys.c tui/terminal/keys.h \
	tui/terminal/signals.c tui/terminal/signals.h \
	tui/terminal/terminal.c tui/terminal/terminal.h \
	tui/terminal/theme.c tui/terminal/theme.h \
	tui/widgets/box.c tui/widgets/box.h \
	tui/widgets/editor.c tui/widgets/editor.h \
	tui/widgets/external-editor.c tui/widgets/external-editor.h \
	tui/widgets/flash.c tui/widgets/flash.h \
	tui/widgets/item-layout.c tui/widgets/item-layout.h \
	tui/widgets/keymap.c tui/widgets/keymap.h \
	tui/widgets/list.c tui/widgets/list.h \
	tui/widgets/markdown.c tui/widgets/markdown.h \
	tui/widgets/pager.c tui/widgets/pager.h \
	tui/widgets/picker.c tui/widgets/picker.h \
	tui/widgets/placeholder.c tui/widgets/placeholder.h \
	tui/widgets/prompt.c tui/widgets/prompt.h \
	tui/widgets/scroller.c tui/widgets/scroller.h \
	tui/widgets/table.c tui/widgets/table.h \
	tui/widgets/ui.c tui/widgets/ui.h \
	tui/widgets/view.c tui/widgets/view.h

nobase_dist_pkgdata_DATA += \
	tui/demo.json \
	themes/colour-blind themes/dark themes/light themes/monochrome themes/terminal

check_PROGRAMS += tests/unit/test-gate-keys
tests_unit_test_gate_keys_SOURCES = tests/unit/test-gate-keys.c
