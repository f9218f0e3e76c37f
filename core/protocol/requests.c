#include "core/protocol/requests.h"

#include "core/base/error.h"
#include "core/protocol/events.h"
#include "core/protocol/fields.h"

const RequestSpec request_specs[] = {
    { "message", NEEDS_NOTHING, "text:text", "",
      "Starts a turn, or joins the running one at its next step. `@PATH` attaches a file or an "
      "image" },
    { "withdraw", NEEDS_NOTHING, "through:count", "",
      "Takes back the queued messages up to that `seq`, and returns them as `text`" },
    { "answer", NEEDS_NOTHING, "gate:count decision:yes|always|registries|no text?:text", "",
      "Answers the gate or question with that `seq`, if it still waits" },
    { "interrupt", NEEDS_NOTHING, "", "",
      "Stops the transfer, command or check, and ends the turn" },
    { "stop", NEEDS_NOTHING, "if_alone:switch", "stops?:switch",
      "Interrupts, and ends the jobs and the server. With `if_alone`, not while another screen is "
      "attached" },
    { "status", NEEDS_NOTHING, "", "in_turn:switch gate?:object end?:object last_review:count",
      "Returns the gate that waits and how the last turn ended" },
    { "set_mode", NEEDS_NOTHING, "mode:text", "", "Changes the mode" },
    { "hosts", NEEDS_NOTHING, "allow?:texts for?:session|project forget?:texts",
      "in_settings?:texts for_project?:texts for_session?:texts refused?:texts "
      "refused_in_words?:texts registries?:texts",
      "Allows hosts or takes that back, and returns the lists. `refused` and `registries` hold "
      "those that are not allowed" },
    { "set_model", NEEDS_NOTHING, "model:text", "", "Changes the model from the next step" },
    { "set_limits", NEEDS_NOTHING, "max_steps?:number max_cost?:number max_minutes?:number", "",
      "Raises budgets; `continue` then goes on" },
    { "compact", NEEDS_NOTHING, "", "", "Compacts before the next request, or now" },
    { "retry_now", NEEDS_NOTHING, "", "", "Ends the wait before a failed request is sent again" },
    { "ask_for_tests", NEEDS_NOTHING, "proof:count", "",
      "Asks the agent to test what the `proof` with that `seq` found untested, if that still "
      "holds" },
    { "output", NEEDS_NOTHING, "ref:text", "", "Returns a whole output as `text`" },
    { "show", NEEDS_VIEW_IF_FREE, "what:text",
      "session?:text status?:text goal?:text tasks?:list facts?:list accepted?:switch",
      "Returns as `text`: `plan`, `plan_source`, `state`, `handoff`, `report`, `context`, `cost`, "
      "`permissions` or `trace`" },
    { "diff", NEEDS_VIEW_IF_FREE, "step?:count use?:print|groups|name", "id?:text record?:count",
      "Returns the pending change, or one step's. `print` keeps it as the change `printed` and "
      "`groups` as `grouped`; `name` "
      "returns only its `id`" },
    { "commits", NEEDS_VIEW_IF_FREE, "use?:print commits?:text row?:count", "commits?:object",
      "Returns the listing of the agent's commits, which `print` keeps as `printed`. With a "
      "listing's id and a `row`, from 0, returns that row's change" },
    { "comment", NEEDS_VIEW_IF_FREE,
      "text:text path?:text file_id?:text line?:count end_line?:count old?:switch", "",
      "Keeps a comment on the change, a file of it or some lines. `file_id` names the version that "
      "was shown, and `old` that they are removed lines" },
    { "edit_comment", NEEDS_VIEW_IF_FREE, "comment:count text:text", "",
      "Changes an unsent comment" },
    { "delete_comment", NEEDS_VIEW_IF_FREE, "comment:count", "", "Deletes a comment" },
    { "comments", NEEDS_VIEW_IF_FREE, "", "comments?:list",
      "Returns the comments, as in `review_state`" },
    { "send_comments", NEEDS_VIEW_IF_FREE, "", "", "Sends the unsent comments as one message" },
    { "seen", NEEDS_VIEW_IF_FREE, "paths:texts file_ids:texts seen:switch", "",
      "Marks those versions as seen, or the files as not seen" },
    { "unseen", NEEDS_VIEW_IF_FREE, "as_of?:count use?:print", "",
      "Returns what has changed since it was seen. `as_of` leaves out what was seen after that "
      "`seq`. `print` is as for `diff`" },
    { "shell", NEEDS_VIEW_IF_FREE, "term:text", "",
      "Runs a shell in the view, on the terminal whose descriptor comes with the request. Refused "
      "during a command" },
    { "accept", NEEDS_VIEW,
      "change?:text paths?:texts file_ids?:texts hunk?:count file_hunk?:count first_line?:count "
      "line_count?:count ignored?:switch group?:count file_hunks?:list here?:switch "
      "branch?:text message?:text",
      "can_take_back?:switch installs?:list session_branch?:text git_refused?:switch",
      "Applies what was shown, which it names by `change` or by `paths` with their `file_ids`. "
      "`paths`, `hunk` or `file_hunk` (within the file), and the lines narrow it. So do `group`, "
      "and `file_hunks` (a list for each path). With `branch` and `message` it is committed there "
      "instead. While "
      "the user is on another branch, it needs `here`, or fails and names the `session_branch`" },
    { "land", NEEDS_VIEW, "change?:text edits?:texts again:switch here:switch detached:switch",
      "can_take_back?:switch installs?:list",
      "Applies the whole change, if it passes on the tree as that would then be. `change` names "
      "what was shown, or `edits` has an id for each file's edit. `again` runs even checks that "
      "have passed on this content. Only a `detached` one outlasts its client" },
    { "recheck", NEEDS_VIEW, "", "status?:text by_plan?:switch proof?:object",
      "Checks a finished change again if the user's files have moved, and sends it back if it "
      "fails. It gives way to other requests" },
    { "drop", NEEDS_VIEW, "", "",
      "Rejects the change and the commits, and marks the session as dropped" },
    { "bring_here", NEEDS_VIEW, "branch:text", "",
      "Moves the session to `branch`, which the user has checked out" },
    { "reject", NEEDS_VIEW,
      "change?:text paths?:texts file_ids?:texts hunk?:count file_hunk?:count first_line?:count "
      "line_count?:count ignored?:switch group?:count file_hunks?:list comment?:text",
      "can_take_back?:switch", "The same, but takes it out of the view" },
    { "take_commits", NEEDS_VIEW, "commits:text", "can_take_back?:switch installs?:texts",
      "Takes the commits of the listing with that id into the real repository" },
    { "reject_commits", NEEDS_VIEW, "commits:text comment?:text", "can_take_back?:switch",
      "Takes them out of the view, and leaves its files" },
    { "take_back", NEEDS_VIEW, "review:count", "",
      "Takes back the last accept or reject, if the last `review` event has that `seq`" },
    { "edit", NEEDS_VIEW, "path:text file_id:text from:text", "",
      "Replaces a file in the view by the file `from`" },
    { "installs", NEEDS_VIEW, "", "installs?:list",
      "Lists the installs that are due, as an accept does: each a `command`, and sentences on its "
      "`packages`" },
    { "install", NEEDS_VIEW, "installs:list", "",
      "Runs, on the real tree, these of the `installs` that were listed" },
    { "commit", NEEDS_VIEW, "message:text", "git_refused?:switch", "Commits what was accepted" },
    { "draft_commit", NEEDS_VIEW, "pending?:switch", "",
      "Has the model draft a message for that, or for what is pending. A `commit_draft` event "
      "follows" },
    { "sign_off", NEEDS_VIEW, "change:text", "",
      "Signs the card's sentences for that change, and closes the user's tasks that are due" },
    { "verify", NEEDS_VIEW, "", "status?:text by_plan?:switch proof?:object",
      "Runs the checks and, between turns, the proof that `[proof] mode` calls for" },
    { "start_place", NEEDS_VIEW, "upload_to?:text", "",
      "Pulls the session's image or connects to its remote now. A turn does that by itself. "
      "`upload_to` agrees to the upload that `ready` names, and a message that waited for it goes "
      "on" },
    { "set_check", NEEDS_VIEW, "command:text remember:switch", "",
      "Sets the check; an empty command declines the proposal" },
    { "set_plan", NEEDS_VIEW, "text?:text approve?:count", "",
      "Replaces the plan by the user's edit of `plan_source`. `approve` names a `plan` event, "
      "leaves planning mode and starts the work" },
    { "by_task", NEEDS_VIEW, "on:switch", "",
      "Has belay work through the plan [by task](many.md#by-task), starting now if there is one" },
    { "assign", NEEDS_VIEW, "checks:list outputs:texts rules:texts", "",
      "From a parent to a task's session: what it must meet, and what the person always allows" },
    { "catch_up", NEEDS_IDLE, "",
      "moved?:switch conflicts?:texts has_work?:switch holds?:switch held?:switch",
      "Likewise: merges in the parent's view. `has_work`: the model has something to answer. "
      "`holds`: the terms are met on this content. `held`: they were when last checked" },
    { "fact", NEEDS_VIEW, "number:count action:pin|unpin|drop|correct text?:text", "",
      "Edits a fact, by its number in STATE" },
    { "job", NEEDS_VIEW, "job:count stop:switch", "",
      "Returns a job's output as `text`, or stops it" },
    { "prove", NEEDS_IDLE, "verify:switch", "status?:text by_plan?:switch proof?:object",
      "Makes the proof in any mode. The checks run first if they have not passed on this content, "
      "or with `verify`" },
    { "continue", NEEDS_IDLE, "", "",
      "Sends the unsent comments; else goes on with an unfinished turn, or with the card's goal" },
    { "undo", NEEDS_IDLE, "record:count files:switch conversation:switch step?:number",
      "message?:text",
      "Goes back to just after `step`, or to before the last step that changed files, if `record` "
      "is still the last record" },
    { "run", NEEDS_IDLE, "command:text", "",
      "The user's own command in the view, shown as a call and told to the model" },
    { "tries", NEEDS_IDLE, "count:count models?:texts from_step?:count text?:text", "",
      "Starts a turn of tries, from now or from just after a step. `text` is their message" },
    { "rank_tries", NEEDS_IDLE, "", "", "Ranks interrupted tries as they stand" },
    { "appraise", NEEDS_VIEW, "rivals:texts", "appraisal?:object",
      "For a try's parent: returns what it is ranked by, after a run on the tests of `rivals`" },
    { "accept_as_asked", NEEDS_IDLE, "", "ending?:object",
      "For a try's parent: does what `--accept` does at the end of a turn" },
    { "fork", NEEDS_IDLE, "", "session?:text",
      "Copies the conversation and the pending change to a new session" },
    { 0 },
};

const RequestSpec *request_check(const cJSON *request, GError **error)
{
    const char *type = json_string(request, "type", "");

    for (const RequestSpec *spec = request_specs; spec->type; spec++) {
        if (!g_str_equal(spec->type, type))
            continue;
        g_autofree char *what = g_strdup_printf("The request \"%s\"", type);
        g_autofree char *fields = g_strconcat("type:text request:count ", spec->fields, NULL);
        return fields_check(request, fields, what, error) ? spec : NULL;
    }
    error_set(error, BELAY_ERROR_USAGE, "There is no request \"%.80s\".", type);
    return NULL;
}

char *protocol_version(void)
{
    g_autoptr(GString) tables = g_string_new(NULL);

    for (const RequestSpec *spec = request_specs; spec->type; spec++)
        g_string_append_printf(tables, "%s(%s)%s;", spec->type, spec->fields, spec->returns);
    for (const EventSpec *spec = event_specs; spec->type; spec++)
        g_string_append_printf(tables, "%s(%s);", spec->type, spec->fields);
    return g_strdup_printf(PACKAGE_VERSION " (protocol %08x)", g_str_hash(tables->str));
}
