#include "tui/screen/parts/departure.h"

void departure_set(Departure *departure, Next next, const char *session)
{
    g_free(departure->session);
    *departure = (Departure){ next, g_strdup(session) };
}
