"""Cards and the task graph."""
import json

from harness import sh, tool


def card(desk, text=None, **fields):
    path = desk.scratch("card.json")
    path.write_bytes((text or json.dumps({"goal": "Stock the shelf.", **fields})).encode())
    return "--card", path


def plan(*tasks):
    return tool("plan", tasks=list(tasks))


def done(*ids):
    return plan(*({"id": id, "status": "done"} for id in ids))


def statuses(desk):
    return {task["id"]: task["status"] for task in desk.belay("show", "plan", "--json").json}


def test_a_wrong_card_names_the_field_and_the_line(desk):
    for field, value in [("max_attempts", "0"), ("needs_tools", '"yes"'), ("goals", '"x"'),
                         ("acceptance_checks", '[{"walk": "x"}]'), ("goal", '"again"'),
                         ("human_approval_required_for", '["bad weather"]')]:
        text = f'{{\n"goal": "x",\n"{field}": {value}\n}}'
        err = desk.run([], *card(desk, text), expect=2).err
        assert f'line 3: "{field}"' in err, err
    assert "line 2" in desk.run([], *card(desk, '{\n"goal" "x"}'), expect=2).err


def test_a_card_as_windows_saves_it(desk):
    text = '\ufeff{\r\n"Goal": "Stock it.",\r\n\r\n"max_cost_usd": "set per task"\r\n}\r\n'
    run = desk.run([], *card(desk, text), task=None)
    assert run.server.requests[0].texts("user") == ["Stock it."] and "line 4" in run.err


def test_rounds_count_for_each_attempt_and_the_last_is_escalated(desk):
    run = desk.run([sh(f"echo {n}") for n in range(20)], task=None, expect=3, *card(
        desk, max_tool_rounds=2, max_attempts="3", escalation_model="large",
        acceptance_checks=[{"run": "false"}]))
    assert [r.json["model"] for r in run.server.requests] == ["scripted"] * 4 + ["large"] * 2
    assert "Escalated" in run.events("model")[-1]["why"]


def test_accepting_does_not_slip_a_path_past_its_limit(desk):
    limit = card(desk, max_attempts=1, acceptance_checks=[{"paths": ["shelf"]}])
    desk.run([sh("mkdir shelf; touch shelf/a")], *limit, task=None)
    desk.run([sh("touch stray")], "-c", expect=1)
    desk.belay("accept")
    assert "stray" in desk.belay("verify", expect=1).err


def test_a_sentence_is_signed_for_one_revision(desk):
    desk.run([sh("touch a")], *card(desk, acceptance_checks=["it reads well"]), expect=4)
    desk.belay("verify", "--sign-off")
    desk.belay("reject")
    desk.belay("verify", expect=4)


def test_a_cycle_or_an_unknown_dependency_is_refused_whole(desk):
    results = desk.run([
        plan({"id": "a"}),
        plan({"id": "b", "depends_on": ["a"]}, {"id": "a", "depends_on": ["b"]}),
        plan({"id": "c", "depends_on": ["z"]}), plan({"id": "a", "status": "verified"}),
    ], expect=4).server.results
    assert "a -> b -> a" in results[1] and '"z"' in results[2] and "only belay" in results[3]
    assert statuses(desk) == {"a": "todo"}


def test_no_task_is_done_before_its_dependencies(desk):
    run = desk.run([plan({"id": 1}, {"id": 2, "depends_on": [1], "check": "true"}), done("2"),
                    done("1", "2")])
    assert 'finish "1" first' in run.server.results[1]
    assert statuses(desk) == {"1": "done", "2": "verified"}
    assert run.status == "finished" and run.events("check")[0]["by"] == "model"


def test_three_tries_and_then_the_person(desk):
    script = [plan({"id": "a", "check": "test -f a"})]
    script += [call for n in range(4) for call in (sh(f"touch b{n}"), done("a"))]
    run = desk.run(script, expect=4)
    assert len(run.events("check")) == 3 and statuses(desk) == {"a": "blocked"}
    desk.run([sh("touch a"), done("a")], "-c", task="Make a itself.")
    assert statuses(desk) == {"a": "verified"}


def test_stale_checks_run_again_at_the_end_and_equal_ones_once(desk):
    tasks = [{"id": "a", "check": "test -f a"}, {"id": "b", "check": "test -f a"},
             {"id": "c", "check": "test ! -f later"}]
    run = desk.run([sh("touch a"), plan(*tasks), done("a", "b", "c"), sh("touch later")],
                   expect=4)
    assert len(run.events("check")) == 5
    assert statuses(desk) == {"a": "verified", "b": "verified", "c": "failed"}
    desk.write({"mine": "x"})
    assert statuses(desk)["a"] == "stale"
    (desk.project / "mine").unlink()
    assert statuses(desk)["a"] == "verified"


def test_a_stale_check_is_judged_again_before_it_runs(desk):
    desk.commit({"test.sh": "true\n"})
    desk.configure("[sandbox]\nports = 5432\n")
    run = desk.run([plan({"id": "a", "check": "sh test.sh"}), done("a"),
                    sh("echo 'alembic current; dropdb shop' >test.sh"), "Done.", done("a")],
                   expect=4)
    assert len(run.events("check")) == 1 and run.status == "waiting"
    assert "dropdb shop" in run.events("approval")[0]["reason"]


def test_planning_mode_changes_nothing(desk):
    run = desk.run([sh("touch a"), tool("write_file", path="b", content="x"), plan({"id": "a"}),
                    done("a")], "--mode", "plan", "--check", "false")
    assert run.status == "finished" and desk.belay("diff").out == ""
    assert "Planning mode" in run.server.requests[0].text and statuses(desk) == {"a": "todo"}


def test_the_models_check_passes_the_gates(desk):
    run = desk.run([plan({"id": "a", "check": "true"}, {"id": "b", "check": "git push"}),
                    done("a"), done("b")], "--mode", "strict", "--on-approval", "deny", expect=4)
    assert [gate["subject"] for gate in run.events("approval")] == ["true"]
    assert not run.events("check") and "cannot be one" in run.server.results[2]


def test_an_unknown_key_of_a_task_is_named_once(desk):
    tasks = [{"id": "a", "notes": ""}, {"id": "b", "after": ["a"]}, {"id": "c", "after": ["b"]}]
    result = desk.run([tool("plan", tasks=tasks)], expect=None).server.results[0]
    assert result.count('[plan has no argument "after" in "tasks", and ran without it.]') == 1
    assert "notes" not in result
