/* Which keys answer a gate. The workstation is driven with a clock of the test's own. */
#include "tui/screen/app/app.h"

typedef struct {
    Project *project;
    Settings *settings;
    App *app;
    gint64 now_ms;
} Screen;

static void feed(Screen *screen, const char *json)
{
    g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
    g_autoptr(cJSON) event = json_parse(text, -1, NULL);

    app_on_event(screen->app, &(Event){ .json = event });
}

static void pass_time(Screen *screen, gint64 ms)
{
    app_set_time(screen->app, screen->now_ms += ms);
}

static void press(Screen *screen, const char *key)
{
    app_on_input(screen->app, &(Input){ .kind = INPUT_KEY, .text = (char *)key });
}

static void open_gate(Screen *screen, int seq)
{
    g_autofree char *gate = g_strdup_printf(
        "{'type':'approval','seq':%d,'id':'c%d','kind':'delete','subject':'rm a'}", seq, seq);

    feed(screen, gate);
}

/* The gate that the screen has answered by now; 0 for none. */
static gint64 answered_gate(Screen *screen)
{
    Requests *requests = app_host(screen->app)->requests;

    pass_time(screen, 5000);
    g_autoptr(cJSON) request = requests_next(requests);
    if (request)
        requests_sent(requests, 1);
    return json_int(request, "gate", 0);
}

static void set_up(Screen *screen, gconstpointer data G_GNUC_UNUSED)
{
    screen->project = project_find("/", NULL);
    screen->settings = settings_new();
    screen->app = app_new(screen->project, screen->settings, NULL);
    feed(screen, "{'type':'ready','session':'s','mode':'normal'}");
    pass_time(screen, 60000);
}

static void tear_down(Screen *screen, gconstpointer data G_GNUC_UNUSED)
{
    app_free(screen->app);
    settings_free(screen->settings);
    project_free(screen->project);
}

static void test_key_as_it_opens(Screen *screen, gconstpointer data G_GNUC_UNUSED)
{
    open_gate(screen, 7);
    pass_time(screen, 100);
    press(screen, "y");
    g_assert_cmpint(answered_gate(screen), ==, 0);
    press(screen, "y");
    g_assert_cmpint(answered_gate(screen), ==, 7);
}

static void test_key_soon_after_another(Screen *screen, gconstpointer data G_GNUC_UNUSED)
{
    press(screen, "Backspace");
    open_gate(screen, 7);
    pass_time(screen, 700);
    press(screen, "y");
    g_assert_cmpint(answered_gate(screen), ==, 0);
}

static void test_comment_stays_with_its_gate(Screen *screen, gconstpointer data G_GNUC_UNUSED)
{
    open_gate(screen, 7);
    pass_time(screen, 2000);
    press(screen, "c");
    pass_time(screen, 2000);
    feed(screen, "{'type':'answer','id':'c7','gate':7,'decision':'yes'}");
    open_gate(screen, 9);
    pass_time(screen, 2000);
    press(screen, "Enter");
    g_assert_cmpint(answered_gate(screen), ==, 7);
}

int main(int argc, char **argv)
{
    g_setenv("XDG_CONFIG_HOME", "/nonexistent", TRUE);
    g_setenv("XDG_STATE_HOME", "/nonexistent", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add("/gate-keys/as-it-opens", Screen, NULL, set_up, test_key_as_it_opens, tear_down);
    g_test_add("/gate-keys/soon-after-another", Screen, NULL, set_up, test_key_soon_after_another,
               tear_down);
    g_test_add("/gate-keys/comment-stays-with-its-gate", Screen, NULL, set_up,
               test_comment_stays_with_its_gate, tear_down);
    return g_test_run();
}
