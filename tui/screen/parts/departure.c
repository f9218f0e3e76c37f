#include "tui/screen/parts/departure.h"

void departure_set(Departure *departure, Next next, const char *session)
{
    g_free(departure->session);
    g_free(departure->news);
    *departure = (Departure){ .next = next, .session = g_strdup(session) };
}
