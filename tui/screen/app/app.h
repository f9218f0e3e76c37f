/* The workstation without its terminal and its agent: keys and events go in, and a grid of cells
 * and requests come out. tui/screen/app/loop.c joins it to the real ones; tests drive it directly.
 */
#pragma once
#include "tui/panes/panes.h"
#include "tui/screen/board/board-host.h"
#include "tui/screen/parts/departure.h"
#include "tui/screen/parts/status.h"
#include "tui/terminal/keys.h"

typedef struct App App;

/* [screen] theme, mouse, bell, keep_running, hold_seconds; [keys] ACTION = KEYS. */
extern const SettingSpec screen_settings[];

/* Both are borrowed. Fails on a wrong [keys] setting. One App shows one session. */
App *app_new(const Project *project, const Settings *settings, GError **error);
void app_free(App *app);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(App, app_free)

/* Without a terminal, whatever needs one is skipped. */
void app_attach(App *app, Terminal *terminal);
/* Looks, off the main thread, for the history, sessions with pending changes and trust. */
void app_look_around(App *app);
/* For an App that gets no agent: helps to set up a model. */
void app_begin_setup(App *app);
/* Lets it open the board. `host` must outlive it. */
void app_offer_board(App *app, BoardHost *host);
/* For an App that gets no session: it shows the board, and quits when that is closed. */
void app_begin_board(App *app);
/* Labels the screen as a demo. `guide` says what to try next, in a line that stays in view. */
void app_begin_tour(App *app, const char *(*guide)(const Status *status));

void app_on_event(App *app, const Event *event);
void app_on_input(App *app, const Input *input);
/* For tests: runs a key at once, without asking whether it is part of a typed sentence. */
void app_press(App *app, const char *key);
void app_send_message(App *app, const char *text);
void app_draw(App *app, Grid *grid);

/* Time passes only through this, in monotonic milliseconds. */
void app_set_time(App *app, gint64 now_ms);
/* How soon the screen changes by time alone; -1 for never. */
int app_timeout_ms(const App *app);
/* Readable when background work has ended; then call app_on_wake(). */
int app_fd(const App *app);
void app_on_wake(App *app);
/* The same for the board. The second returns whether the screen may have changed. */
int app_board_fd(const App *app);
gboolean app_on_board_wake(App *app);

/* What the panes use. Its requests are those to pass on to the agent. */
const Host *app_host(const App *app);
Next app_next(const App *app, const char **session);
const char *app_parting_news(const App *app); /* For the next screen to say; or NULL. */
const Status *app_status(const App *app);
