#include "core/protocol/events.h"

#include <stdio.h>

#include "core/base/error.h"
#include "core/base/exit-codes.h"
#include "core/protocol/fields.h"

const EventSpec event_specs[] = {
    { "session", EVENT_JOURNALLED,
      "session:text project:text branch?:text commit?:text place?:object parent?:text step?:count "
      "decisions?:texts risks?:texts accepted?:texts summary?:text",
      "The session begins. `place` has the `image` or `remote` where its commands run, and "
      "`by_option`. `parent` and the fields after it come from a handoff" },
    { "forked", EVENT_JOURNALLED,
      "parent:text name:text step:count task?:text title?:text model?:text",
      "The session is a child of `parent`, forked from its state after `step`. Events before this "
      "one may be copies of the parent's" },
    { "branch", EVENT_JOURNALLED, "branch?:text",
      "The session has gone with the user to another branch" },
    { "card", EVENT_JOURNALLED, "card?:object checks:texts card_folder:text checks_folder:text",
      "The contract is set or changed. `checks` are commands, and the folders say where each runs, "
      "from the root" },
    { "model", EVENT_JOURNALLED,
      "provider:text model:text window:count window_guessed?:switch why?:text",
      "A model is chosen, or its real window is learned. `window_guessed`: nobody has named the "
      "window, and belay only works by that figure" },
    { "received", EVENT_JOURNALLED, "text:text steering:switch review?:switch",
      "A message of the user's has reached belay. `steering`: it came during a turn. `review`: it "
      "holds their comments" },
    { "withdrawn", EVENT_JOURNALLED, "received:count",
      "The message with that `seq` is taken back, or was refused, before the model was sent it" },
    { "user", EVENT_JOURNALLED,
      "text:text steering:switch received:count review?:switch attached?:text images?:list",
      "The user's message joins the conversation" },
    { "note", EVENT_JOURNALLED, "text:text kind:text about?:text aside?:switch",
      "belay tells the model something. `kind` is `check`, `review`, `workspace`, `notice`, "
      "`circle`, `reply`, `fact`, `plan`, `shell`, `handoff` or `task`. `about` marks one that "
      "may yet be unsaid, and `aside` one that calls for no reply" },
    { "notice", EVENT_JOURNALLED, "text:text level:info|warning|error",
      "belay tells the person something" },
    { "retry", EVENT_JOURNALLED, "attempt:count max_attempts:count wait_ms:count reason:text",
      "A request failed, and is sent again" },
    { "reply", EVENT_JOURNALLED,
      "step:count text?:text reasoning?:text calls?:list model?:text echo?:object usage:object "
      "ms:count saw:count",
      "The model answered. A call has `id`, `name`, `arguments` and `fault`; `usage` has `input`, "
      "`cached`, `output` and, where the price is known, `cost`. `echo` is what the server must be "
      "sent back, and `saw` the last `seq` that the model had seen" },
    { "call", EVENT_JOURNALLED,
      "step:count id:text name:text subject?:text by?:user|belay overwrites?:switch old_text?:text",
      "A tool call begins; `by` marks the user's own command, or belay's `join` of a task. Ids are "
      "unique in a session. With "
      "`overwrites` it replaces a whole file, which holds `old_text` unless that is large, binary "
      "or secret" },
    { "approval", EVENT_JOURNALLED,
      "id:text kind:text subject:text reason:text files:texts rule?:text scope?:text host:switch "
      "after:switch pending?:count evidence?:text warning?:text record?:count result?:object "
      "registries?:texts commits?:text child?:text same?:text shared?:switch",
      "A gate, which an answer names by its `seq`. With `host` it has `pending` (files), "
      "`evidence` and `warning`, and as `commits` the id of those that wait. With `after` the call "
      "has run: `result` is its result, and "
      "`record` what a refusal undoes. `registries` are hosts that may be allowed in its place. "
      "With `child` it is that session's gate; if `shared`, the answer also covers other "
      "children's gates that have the `same` id" },
    { "question", EVENT_JOURNALLED,
      "id:text text:text choices:texts literal?:switch server?:text child?:text same?:text "
      "shared?:switch",
      "The model, or the MCP `server`, asks the person. With `literal`, a typed number is the "
      "answer "
      "and picks no choice. The last three are as for `approval`" },
    { "answer", EVENT_JOURNALLED,
      "id:text gate:count decision:yes|always|no text?:text by?:belay registries?:texts "
      "child?:text moot?:switch",
      "A gate or a question is answered; `by` marks that nobody was asked, and `registries` that "
      "the command gets only those. `moot` closes a `child`'s gate that was settled elsewhere" },
    { "proceed", EVENT_JOURNALLED, "step:count id:text name:text subject?:text",
      "A call goes on after its gate" },
    { "result", EVENT_JOURNALLED,
      "step:count id:text name:text ok:switch text:text summary:text ms?:count ref?:text "
      "exit_code?:number changed?:texts deleted?:texts added?:count removed?:count "
      "counted_in_part?:switch images?:list "
      "lasting?:switch cut_short?:switch error?:malformed|unknown_tool|refused|interrupted|failed",
      "A call ends. `text` is what the model sees, and `ref` names the whole output if that is "
      "longer. A compaction keeps a `lasting` one. `cut_short`: belay was killed while it ran. "
      "`counted_in_part`: the step was too large for `added` and `removed` to cover it all" },
    { "plan", EVENT_JOURNALLED, "tasks:list",
      "The whole graph, after any change. A task has `id`, `title`, `status`, `depends_on`, "
      "`check`, `check_by`, `inputs`, `outputs`, `owner`, `tries`, `replaced`, `missing`, `steps`, "
      "`revision` and `passed_step`. By task it also has `session`, `why`, `joined`, `heard`, "
      "`permitted` and `asked`" },
    { "by_task", EVENT_JOURNALLED, "on:switch",
      "The session begins or ceases to work [by task](many.md#by-task)" },
    { "assignment", EVENT_JOURNALLED, "task:text checks:list outputs:texts",
      "In a task's session: what it must meet to join. A check has `task`, `command` and `by`" },
    { "check", EVENT_JOURNALLED,
      "command:text kind:run|paths|sentence|hidden by:user|model task?:text revision:text "
      "step:count ok:switch output:text ref?:text exit_code?:number ms?:count "
      "original_tests?:switch warm_ms?:count lacked?:text doubt?:text run?:text hidden?:text "
      "hidden_output?:text place?:text folder?:text",
      "Evidence. `place` is the image or other machine where it ran, and `folder` the folder, from "
      "the root. "
      "`lacked` is what a failed check needs that an accept does not give, `doubt` why a "
      "pass may not hold, and `warm_ms` the time of an earlier run that this one confirms. "
      "For a hidden check, `command` is its name and `output` is empty; `run`, `hidden` and "
      "`hidden_output` are its command, folder and output, which no model is sent" },
    { "baseline", EVENT_JOURNALLED,
      "command:text revision:text start:text result:failed|passed|unknown ms?:count why?:text "
      "output?:text",
      "How a check that fails on `revision` does on `start`, the revision without the pending "
      "change. It has `ms` if it was run for this" },
    { "proof", EVENT_JOURNALLED,
      "revision:text paths:texts checks:texts before:failed|passed|unknown new_tests:switch "
      "lines?:count ran?:count unknown_lines?:count not_run:list tests?:count lost_tests:texts "
      "why:texts partial?:not_asked|cut_short output?:text runs:count ms:count",
      "What a pass proves; [proof.md](proof.md#for-scripts) has the fields" },
    { "attempt", EVENT_JOURNALLED, "attempt:count max_attempts:count",
      "A failed check goes back to the model" },
    { "fact", EVENT_JOURNALLED,
      "fact:text kind:text expires:number source?:text basis?:text content?:text quote?:text",
      "The model remembers something. `basis` is what the source is, and `content` an id of what "
      "it held. `quote` is the passage that belay found there" },
    { "compaction", EVENT_JOURNALLED,
      "tokens_before:count tokens_after:count hidden:count dropped:count summary?:text recap?:text "
      "usage?:object",
      "The context is rebuilt" },
    { "worker_start", EVENT_JOURNALLED, "name:text role:write|research task:text max_steps:count",
      "A worker starts" },
    { "worker_end", EVENT_JOURNALLED,
      "name:text role:write|research ok:switch summary?:text changed?:texts doubt?:text",
      "A worker ends" },
    { "child", EVENT_JOURNALLED,
      "child:text name:text action:fork|work|step|answer|end|release task?:text model?:text "
      "saw?:count usage?:object is_step?:switch gate?:count status?:text reason?:text",
      "A child session is forked, is set to work, spends `usage`, gets the answer that `gate` had, "
      "ends its turn, or goes on as a session of its own. `saw` is a `seq` in its own "
      "journal" },
    { "tries_start", EVENT_JOURNALLED, "count:count models?:texts from_step?:count text?:text",
      "The turn is one of [tries](many.md#tries). With `from_step` they go back there, and `text` "
      "is their message" },
    { "tries", EVENT_JOURNALLED, "ranking:list",
      "The tries, the best first. Each has `session`, `status`, `why`, `name` and, if it was given "
      "one, `model`" },
    { "review", EVENT_JOURNALLED,
      "action:accept|reject|take_back|edit|commit|sign_off paths?:texts hunk?:switch comment?:text "
      "commits?:text subjects?:texts branch?:text of?:accept|reject unsays?:count",
      "The person reviews; `hunk` marks that it was only one, `commits` names those that it was "
      "about, `subjects` the first 20 of them, and `branch` where `accept --branch` committed. A "
      "take-back is `of` an answer, and "
      "`unsays` the note with that `seq`, which the model is then never sent" },
    { "comment", EVENT_JOURNALLED,
      "action:add|edit|delete|send comment?:count text?:text path?:text version?:text line?:count "
      "end_line?:count old?:switch content?:text quote?:text",
      "A comment on the change, by its number. `send` marks all as sent, and drops those sent "
      "before" },
    { "seen", EVENT_JOURNALLED, "files:list",
      "The person has seen these files. Each has `path`, `version`, `content`, `base` and `mode`; "
      "one without `version` is no longer seen, maybe as it was `answered`, or is `restored` to "
      "what it was before that answer" },
    { "commit_draft", EVENT_JOURNALLED, "text?:text error?:text usage?:object",
      "The model's draft of a commit message" },
    { "undo", EVENT_JOURNALLED, "step:count files:switch conversation:switch from_seq?:count",
      "Steps after `step` are taken back; the conversation loses the events from `from_seq` on" },
    { "mode", EVENT_JOURNALLED, "mode:normal|strict|plan", "The mode changes" },
    { "limits", EVENT_JOURNALLED, "max_steps?:number max_cost?:number max_minutes?:number",
      "The person sets or raises a budget" },
    { "end", EVENT_JOURNALLED,
      "session:text status:verified|finished|failed|budget|waiting|needs_review|error|interrupted "
      "reason?:text ranked?:switch by_plan?:switch",
      "A turn ends. The last event of `belay run` and `belay wait`. It has no `seq` where `wait` "
      "stops at a gate, or the journal cannot be written. With `ranked` it is "
      "that of the best try, which `session` names. With `by_plan` the plan's loose ends "
      "call for review, whatever the checks say. It comes again if a sign-off or an edit of the "
      "plan changes it" },
    { "child_event", EVENT_LIVE, "child:text name:text event:object",
      "A child that this session runs has journalled `event`" },
    { "detached", EVENT_LIVE, "session:text", "All that `belay run --detach --json` prints" },
    { "welcome", EVENT_LIVE, "session:text", "A client's hello is accepted" },
    { "ready", EVENT_SNAPSHOT,
      "session:text project:text branch?:text workspace?:text model?:text mode:text checks:texts "
      "place?:text proposed_check?:text can_continue:switch session_branch?:text upload_to?:text",
      "The session is open and any history is replayed; again when a field changes. "
      "`session_branch` is there while the user is on another, and `upload_to` until they agree to "
      "the upload to that remote" },
    { "fatal", EVENT_LIVE, "error:text exit_code:count busy:switch lost?:switch",
      "The session cannot be opened, has been stopped or has lost its server, or the journal "
      "cannot be written. `busy`: another belay holds it. `lost`: its server vanished" },
    { "status", EVENT_SNAPSHOT,
      "status:preparing|thinking|running|checking|proving|compacting|queued|waiting|idle "
      "detail?:text "
      "until?:count",
      "What the agent does now. `preparing` gets its image or other machine ready. For `proving`, "
      "`detail` is the status that the pass gave. `queued` "
      "is a wait for other sessions, up to the time `until` if that is known" },
    { "delta", EVENT_LIVE, "text?:text reasoning?:text",
      "Part of a reply. A `retry`, `reply` or `end` voids those before it" },
    { "progress", EVENT_LIVE, "text:text",
      "How the start of the session's [place](elsewhere.md) is going, such as a pull" },
    { "output", EVENT_LIVE, "id:text text:text",
      "Part of the output of a call, or of a check (`id` is `check`)" },
    { "context", EVENT_SNAPSHOT,
      "window:count window_guessed?:switch used:count pinned:count summary:count recent:count "
      "compact_at:count cached:number step:count max_steps:count cost?:number max_cost?:number "
      "max_minutes?:number",
      "The meter, in tokens; `cached` runs from 0 to 1, and is 0 while it is not known" },
    { "change", EVENT_LIVE,
      "id:text record:count files:count added:count removed:count "
      "evidence:none|unchecked|passed|failed|stale|needs_review evidence_text?:text proof?:object "
      "commits?:object reviewed?:accepted|rejected conflicts?:text",
      "What is pending, and whether the checks passed on exactly that. An accept names its `id`, "
      "and an undo its `record`. `commits` is a [listing](git.md#the-listing). `reviewed` says why "
      "nothing is pending any more, and `conflicts` names files that clash with the user's edits" },
    { "review_state", EVENT_LIVE, "comments:list seen:texts changed:texts",
      "Follows each `change`: the files that are as they were seen, and those that have changed "
      "since. A comment has `id`, `text`, `sent`, `path`, `line`, `end_line`, `old`, `quote`, "
      "`fate`, `changed_nearby` and the agent's `answer`" },
    { "queue", EVENT_SNAPSHOT, "messages:texts through:count",
      "What the user typed that the model has not yet been sent; `through` is the last one's "
      "`seq`" },
    { "jobs", EVENT_SNAPSHOT, "jobs:list",
      "A background job starts, ends or opens a port. Each has `id`, `command`, `running`, "
      "`exit_code`, `ports` and `urls`" },
    { "deferred", EVENT_LIVE, "request:count text:text",
      "A request must wait for a running command or check" },
    { "done", EVENT_LIVE, "request:count ok:switch error?:text exit_code?:count text?:text",
      "A request is carried out. It also has what the request returns" },
    { 0 },
};

void event_free(Event *event)
{
    cJSON_Delete(event->json);
    g_clear_pointer(&event->change, change_unref);
    g_free(event);
}

const EventSpec *event_spec(const cJSON *event)
{
    const char *type = json_string(event, "type", "");

    for (const EventSpec *spec = event_specs; spec->type; spec++)
        if (g_str_equal(spec->type, type))
            return spec;
    return NULL;
}

gboolean event_check(const cJSON *event, const char *returns, GError **error)
{
    const EventSpec *spec = event_spec(event);

    if (!spec)
        return error_set(error, BELAY_ERROR_USAGE, "There is no event \"%s\".",
                         json_string(event, "type", ""));
    g_autofree char *what = g_strdup_printf("The event \"%s\"", spec->type);
    g_autofree char *fields =
        g_strjoin(" ", "type:text worker?:text",
                  spec->kind == EVENT_JOURNALLED ? "seq?:count time?:count" : "", spec->fields,
                  returns, NULL);
    return fields_check(event, fields, what, error);
}

void event_check_for_tests(const cJSON *event, const char *returns)
{
    const char *path = g_getenv("BELAY_CHECK_EVENTS");
    g_autoptr(GError) error = NULL;
    FILE *file = path && !event_check(event, returns, &error) ? fopen(path, "ae") : NULL;

    if (file) {
        fprintf(file, "%s\n", error->message);
        fclose(file);
    }
}

gboolean event_moves_take_back(const cJSON *event)
{
    return json_is(event, "type", "review") &&
           (json_is(event, "action", "accept") || json_is(event, "action", "reject") ||
            json_is(event, "action", "take_back"));
}

cJSON *event_fatal(const GError *error)
{
    cJSON *event = json_typed("fatal");

    json_set_string(event, "error", error->message);
    json_set_number(event, "exit_code", error_exit_code(error));
    json_set_bool(event, "busy", error_is(error, BELAY_ERROR_BUSY));
    return event;
}

int event_exit_code(const char *status)
{
    static const struct {
        const char *status;
        int code;
    } codes[] = {
        { "verified", EXIT_OK },
        { "finished", EXIT_OK },
        { "budget", EXIT_BUDGET },
        { "waiting", EXIT_PERSON },
        { "error", EXIT_SERVER },
        { "needs_review", EXIT_PERSON },
        { "interrupted", EXIT_INTERRUPTED },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(codes); i++)
        if (g_strcmp0(codes[i].status, status) == 0)
            return codes[i].code;
    return EXIT_FAILED;
}
