libcore_a_SOURCES += \
	core/workspace/absorb.c \
	core/workspace/apply.c \
	core/workspace/attributes.c core/workspace/attributes.h \
	core/workspace/branch-commit.c \
	core/workspace/branch-follow.c core/workspace/branch.h core/workspace/branch-private.h \
	core/workspace/check-layer.c core/workspace/check-layer.h \
	core/workspace/check.c core/workspace/check.h \
	core/workspace/classify.c \
	core/workspace/commit.c \
	core/workspace/commits-answer.c \
	core/workspace/commits-checkout.c \
	core/workspace/commits-diff.c \
	core/workspace/commits-list.c \
	core/workspace/commits-rows.c \
	core/workspace/commits-sign.c \
	core/workspace/commits-take-back.c \
	core/workspace/commits.h core/workspace/commits-private.h \
	core/workspace/copy-table.c core/workspace/copy-table.h \
	core/workspace/copy.c \
	core/workspace/dormant.c \
	core/workspace/dependencies.c core/workspace/dependencies.h \
	core/workspace/files.c \
	core/workspace/fork.c \
	core/workspace/git-index.c core/workspace/git-index.h \
	core/workspace/gitlayer.c \
	core/workspace/gitquery.c core/workspace/gitquery.h \
	core/workspace/history.c \
	core/workspace/ignore.c core/workspace/ignore.h \
	core/workspace/install-command.c core/workspace/install-command.h \
	core/workspace/install-news.c core/workspace/install-news.h \
	core/workspace/install.c core/workspace/install.h \
	core/workspace/join.c core/workspace/join.h \
	core/workspace/laid-files.c core/workspace/laid-files.h \
	core/workspace/layer.c core/workspace/layer.h \
	core/workspace/ledger.c core/workspace/ledger.h \
	core/workspace/manifest.c core/workspace/manifest.h \
	core/workspace/marks.c \
	core/workspace/merge.c core/workspace/merge.h \
	core/workspace/named.c \
	core/workspace/open.c \
	core/workspace/overlay.c \
	core/workspace/packages.c core/workspace/packages.h \
	core/workspace/pending.c \
	core/workspace/pin-layer.c \
	core/workspace/pins.c \
	core/workspace/private.h \
	core/workspace/quarantine.c core/workspace/quarantine.h \
	core/workspace/ref-moves.c core/workspace/ref-moves.h \
	core/workspace/read-ahead.c \
	core/workspace/reclaim.c core/workspace/next-use.h \
	core/workspace/repository.c core/workspace/repository.h \
	core/workspace/restored.c \
	core/workspace/review.c \
	core/workspace/revision.c \
	core/workspace/select.c core/workspace/select.h \
	core/workspace/side-run.c core/workspace/side-run.h \
	core/workspace/site.c core/workspace/site.h \
	core/workspace/store.c core/workspace/store.h \
	core/workspace/submodules.c core/workspace/submodules.h \
	core/workspace/sync.c \
	core/workspace/take-steps.c core/workspace/take-steps.h \
	core/workspace/tree-watch.c core/workspace/tree-watch.h \
	core/workspace/tree.c core/workspace/tree.h \
	core/workspace/upstream.c core/workspace/upstream.h \
	core/workspace/watch.c core/workspace/watch.h \
	core/workspace/workspace.h

WORKSPACE_RIG = tests/unit/workspace-rig.c tests/unit/workspace-rig.h
check_PROGRAMS += tests/unit/test-workspace-review
tests_unit_test_workspace_review_SOURCES = tests/unit/test-workspace-review.c $(WORKSPACE_RIG)
check_PROGRAMS += tests/unit/test-workspace-branch
tests_unit_test_workspace_branch_SOURCES = tests/unit/test-workspace-branch.c $(WORKSPACE_RIG)
check_PROGRAMS += tests/unit/test-workspace-join
tests_unit_test_workspace_join_SOURCES = tests/unit/test-workspace-join.c $(WORKSPACE_RIG)

check_PROGRAMS += tests/unit/test-workspace-keeping
tests_unit_test_workspace_keeping_SOURCES = tests/unit/test-workspace-keeping.c $(WORKSPACE_RIG)
check_PROGRAMS += tests/unit/test-workspace-promises
tests_unit_test_workspace_promises_SOURCES = tests/unit/test-workspace-promises.c \
	tests/unit/user-git.c tests/unit/user-git.h $(WORKSPACE_RIG)
check_PROGRAMS += tests/unit/test-workspace-view
tests_unit_test_workspace_view_SOURCES = tests/unit/test-workspace-view.c $(WORKSPACE_RIG)
check_PROGRAMS += tests/unit/test-workspace-faults
tests_unit_test_workspace_faults_SOURCES = tests/unit/test-workspace-faults.c $(WORKSPACE_RIG)
check_PROGRAMS += tests/unit/test-workspace-kills
tests_unit_test_workspace_kills_SOURCES = tests/unit/test-workspace-kills.c $(WORKSPACE_RIG)
check_PROGRAMS += tests/unit/test-workspace-property
tests_unit_test_workspace_property_SOURCES = tests/unit/test-workspace-property.c $(WORKSPACE_RIG)
check_PROGRAMS += tests/unit/test-workspace-copy
tests_unit_test_workspace_copy_SOURCES = tests/unit/test-workspace-copy.c $(WORKSPACE_RIG)

CHECK_RIG = tests/unit/check-rig.c tests/unit/check-rig.h $(WORKSPACE_RIG)
check_PROGRAMS += tests/unit/test-workspace-check
tests_unit_test_workspace_check_SOURCES = tests/unit/test-workspace-check.c $(CHECK_RIG)
check_PROGRAMS += tests/unit/test-workspace-dependencies
tests_unit_test_workspace_dependencies_SOURCES = tests/unit/test-workspace-dependencies.c \
	$(CHECK_RIG)
check_PROGRAMS += tests/unit/test-manifest
tests_unit_test_manifest_SOURCES = tests/unit/test-manifest.c
