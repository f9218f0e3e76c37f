libcore_a_SOURCES += \
	core/plan/card.c core/plan/card.h \
	core/plan/evidence.c core/plan/evidence.h \
	core/plan/graph.c core/plan/graph.h \
	core/plan/outputs.c core/plan/outputs.h \
	core/plan/propose.c core/plan/propose.h
