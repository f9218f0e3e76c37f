libcore_a_SOURCES += \
	core/proof/checks.c core/proof/checks.h
