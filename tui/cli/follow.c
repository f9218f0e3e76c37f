#include "tui/cli/follow.h"

#include "core/base/text.h"
#include "core/protocol/sentence.h"
#include "core/session/sessions.h"
#include "tui/cli/commits.h"

void follower_clear(Follower *follower)
{
    g_free(follower->answer);
    cJSON_Delete(follower->end);
}

static void print_event(const Cli *cli, const cJSON *event)
{
    gboolean failed_check = json_is(event, "type", "check") && !json_true(event, "ok");

    if (cli->json) {
        cli_print_json(event);
        if (json_is(event, "type", "notice") && !json_is(event, "level", "info"))
            cli_say("belay: %s: %s", json_string(event, "level", ""),
                    json_string(event, "text", ""));
        return;
    }
    g_autofree char *line =
        json_is(event, "type", "end") ? NULL : event_sentence(event, failed_check);
    if (line)
        cli_say("%s", line);
}

/* The answer is the best try's. Whoever came after the ranking is told that too. */
static void follow_best_try(Follower *follower, const char *best)
{
    const Project *project = follower->cli->project;
    g_autoptr(State) try = sessions_state(project, best, NULL);
    const char *id = try ? json_string(try->family.forked, "parent", NULL) : NULL;
    g_autoptr(State) parent =
        id && !follower->has_ranking ? sessions_state(project, id, NULL) : NULL;

    text_assign(&follower->answer, try && try->answer ? try->answer : "");
    if (parent && parent->family.ranking)
        print_event(follower->cli, parent->family.ranking);
}

void follower_print(Follower *follower, const cJSON *event)
{
    if (json_is(event, "type", "reply") && !json_get(event, "worker")) {
        g_free(follower->answer);
        follower->answer = cJSON_GetArraySize(json_get(event, "calls"))
                               ? NULL
                               : g_strdup(json_string(event, "text", NULL));
    }
    if (json_true(event, "ranked"))
        follow_best_try(follower, json_string(event, "session", ""));
    follower->has_ranking |= json_is(event, "type", "tries");
    print_event(follower->cli, event);
    if (json_is(event, "type", "end") && !follower->end)
        follower->end = cJSON_Duplicate(event, TRUE);
}

void follower_sum_up(const Follower *follower, const Change *pending)
{
    const char *status = json_string(follower->end, "status", "");
    const char *reason = json_string(follower->end, "reason", "");
    gboolean json = follower->cli->json;

    if (!json && !text_is_blank(follower->answer))
        client_print(follower->answer);
    if (!json || g_str_equal(status, "error"))
        cli_say("belay: %s%s%s", status, *reason ? ": " : "", reason);
    if (!json && pending && pending->files->len)
        cli_say("belay: %u %s for review (+%u -%u): `belay diff`, `belay accept`, or `belay "
                "--resume %s`. `belay show report` has the report.",
                pending->files->len, pending->files->len == 1 ? "file waits" : "files wait",
                pending->added, pending->removed, json_string(follower->end, "session", ""));
    if (!json && json_true(follower->end, "ranked"))
        cli_say(
            "belay: The best try is now the latest session. `belay tries --keep best` drops the "
            "rest, and /tries in the workstation shows two side by side.");
    commits_mention(follower->cli, json_string(follower->end, "session", ""));
}
