libcore_a_SOURCES += \
	core/policy/catalog.c core/policy/catalog.h \
	core/policy/choice.c core/policy/choice.h \
	core/policy/findings.c core/policy/findings.h \
	core/policy/gate.c core/policy/gate.h \
	core/policy/hooks.c core/policy/hooks.h \
	core/policy/host-gates.c core/policy/host-gates.h \
	core/policy/judge-command.c \
	core/policy/judge-effect.c \
	core/policy/judge-findings.c core/policy/judge-findings.h \
	core/policy/judge-tool.c \
	core/policy/judgement.c core/policy/judgement.h \
	core/policy/makefile.c core/policy/makefile.h \
	core/policy/mode.c core/policy/mode.h \
	core/policy/names.c core/policy/names.h \
	core/policy/pattern.c core/policy/pattern.h \
	core/policy/policy.c core/policy/policy.h \
	core/policy/policy-private.c core/policy/policy-private.h \
	core/policy/program-text.c core/policy/program-text.h \
	core/policy/reach.c core/policy/reach.h \
	core/policy/registries.c core/policy/registries.h \
	core/policy/removal.c core/policy/removal.h \
	core/policy/rule-slips.c core/policy/rule-slips.h \
	core/policy/rules.c core/policy/rules.h \
	core/policy/runners.c core/policy/runners.h \
	core/policy/script-files.c core/policy/script-files.h \
	core/policy/secrets.c core/policy/secrets.h \
	core/policy/shell.c core/policy/shell.h \
	core/policy/shell-reader.c core/policy/shell-reader.h \
	core/policy/shell-script.h \
	core/policy/shell-unwrap.c core/policy/shell-unwrap.h \
	core/policy/simple-command.c core/policy/simple-command.h \
	core/policy/task.c core/policy/task.h \
	core/policy/ssh-rules.c core/policy/ssh-rules.h \
	core/policy/task-just.c core/policy/task-just.h \
	core/policy/task-make.c core/policy/task-make.h \
	core/policy/task-package.c core/policy/task-package.h \
	core/policy/trust.c core/policy/trust.h \
	core/policy/word.c core/policy/word.h \
	core/policy/wrapper.c core/policy/wrapper.h
libtui_a_SOURCES += tui/cli/trust.c
nobase_dist_pkgdata_DATA += core/policy/commands.rules core/policy/reach.rules

check_PROGRAMS += tests/unit/test-policy tests/unit/test-reach
POLICY_RIG = tests/unit/policy-rig.c tests/unit/policy-rig.h
tests_unit_test_policy_SOURCES = tests/unit/test-policy.c $(POLICY_RIG)
tests_unit_test_reach_SOURCES = tests/unit/test-reach.c $(POLICY_RIG)
EXTRA_DIST += tests/unit/commands.txt tests/unit/reach.txt tests/unit/reach-project.txt
