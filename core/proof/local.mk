libcore_a_SOURCES += \
	core/proof/baseline.c core/proof/baseline.h \
	core/proof/check-slot.c core/proof/check-slot.h \
	core/proof/checks.c core/proof/checks.h \
	core/proof/extra-runs.c core/proof/extra-runs.h \
	core/proof/hidden.c core/proof/hidden.h \
	core/proof/old-content.c core/proof/old-content.h \
	core/proof/reported-failures.c core/proof/reported-failures.h \
	core/proof/rival-tests.c core/proof/rival-tests.h \
	core/proof/probe-set.c core/proof/probe-set.h \
	core/proof/proof.c core/proof/proof.h
