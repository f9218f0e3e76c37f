"""Gates, rules, secrets, hooks and trust. Dangerous programs are stand-ins that leave a mark."""
import json

from harness import sh, tool

DENY = ("--on-approval", "deny")


def stand_in(desk, name):
    """Puts a program on PATH that writes its arguments to `ran`, in the folder where it runs."""
    desk.commit({f"bin/{name}": '#!/bin/sh\nprintf "%s\\n" "$*" >> ran\n'})
    (desk.project / "bin" / name).chmod(0o755)
    desk.commit({})
    desk.env["PATH"] = f"{desk.project}/bin:{desk.env['PATH']}"


def gates(run):
    return [(event["kind"], event["subject"]) for event in run.events("approval")]


def test_deleting_asks_only_for_the_users_files(desk):
    desk.commit({"src/a.c": "int a;\n", ".gitignore": "data\nnode_modules\n"})
    desk.write({"data/rows": "1\n", "node_modules/pad/index.js": ""})
    run = desk.run([sh("mkdir made && touch made/a"), sh("rm -r made node_modules"),
                    sh("cd src && rm ../data/*"), sh("mv src/a.c src/b.c")], *DENY)
    assert gates(run) == [("delete", "cd src && rm ../data/*")]
    assert run.events("approval")[0]["files"] == ["data/rows"]
    assert "rename to src/b.c" in desk.belay("diff").out


def test_unannounced_deletion_is_caught_and_undone(desk):
    desk.commit({"tidy": "rm README.md; touch new\n", ".gitignore": "data\n", "list": "data/rows"})
    desk.write({"data/rows": "kept\n"})
    run = desk.run([sh("sh tidy"), sh("rm $(cat list)"), sh("cat README.md data/rows")], *DENY)
    assert [(gate["kind"], gate["after"], gate["files"]) for gate in run.events("approval")] == \
        [("delete", True, ["README.md"]), ("delete", True, ["data/rows"])]
    assert "A sample project.\nkept" in run.server.results[2]
    assert desk.belay("diff").out == ""


def test_approved_deletion_asks_once(desk):
    server = desk.serve([sh("rm README.md")])
    desk.run(server, expect=4)
    desk.belay("approve")
    assert desk.run(server, "--continue", task=None).status == "finished"
    assert "deleted file" in desk.belay("diff").out and desk.read("README.md")


def test_a_gate_that_offers_no_rule_is_not_approved_for_always(desk):
    desk.configure("[rules]\nask = touch\n")
    server = desk.serve([sh("touch a")])
    desk.run(server, expect=4)
    assert "only be approved once" in desk.belay("approve", "--always", expect=2).err
    desk.run(server, "--continue", task=None, expect=4)
    assert desk.belay("diff").out == ""


def test_approved_deploy_runs_on_the_host(desk):
    stand_in(desk, "kubectl")
    server = desk.serve([sh("kubectl -n web apply -f app.yml")])
    gate, = desk.run(server, expect=4).events("approval")
    assert (gate["kind"], gate["host"]) == ("deploy", True) and desk.read("ran") is None
    desk.belay("approve")
    desk.run(server, "--continue", task=None)
    assert desk.read("ran") == "-n web apply -f app.yml\n"


def test_a_named_port_gates_what_could_harm_it(desk):
    stand_in(desk, "alembic")
    desk.commit({"Makefile": "fresh:\n\talembic downgrade base\n"})
    assert not gates(desk.run([sh("alembic downgrade base")], *DENY))
    desk.configure("[sandbox]\nports = 5432\n")
    run = desk.run([sh("make fresh"), sh("alembic upgrade head"), sh("alembic current; cat ran")],
                   *DENY)
    assert gates(run) == [("delete", "make fresh"), ("service", "alembic upgrade head")]
    assert "current" in run.server.results[2] and "head" not in run.server.results[2]


def test_cleaning_file_by_file_neither_asks_nor_counts_as_a_loop(desk):
    made = ["a.o", "b.o", "config.log", "config.status", "coverage.xml", "lcov.info"]
    desk.commit({".gitignore": "\n".join(made)})
    desk.write({name: "made\n" for name in made})
    run = desk.run([sh(f"rm {name}") for name in made], *DENY)
    assert not gates(run) and run.status == "finished"


def test_rules_and_the_card(desk):
    stand_in(desk, "helm")
    desk.configure("\ufeff[Rules]\r\nAllow = helm upgrade *\r\ndeny = helm uninstall\r\n")
    run = desk.run([sh("helm upgrade web ."), sh("helm upgrade web . && touch more"),
                    sh("env helm -n a uninstall web")], *DENY)
    assert gates(run) == [("deploy", "helm upgrade web . && touch more")]
    assert desk.read("ran") == "upgrade web .\n" and desk.read("more") is None
    assert "helm uninstall" in run.server.results[2]

    card = desk.scratch("card.json")
    card.write_text(json.dumps({"human_approval_required_for": ["production deploy"]}))
    gate, = desk.run([sh("helm upgrade web .")], "--card", card, *DENY).events("approval")
    assert gate["kind"] == "deploy" and "rule" not in gate


def test_unreadable_rule_is_named(desk):
    desk.configure("[rules]\nallow = rm 'a\n")
    run = desk.run([], expect=2)
    assert "rm 'a" in run.err + run.out


def test_strict_and_plan_modes(desk):
    script = [tool("read_file", path="README.md"), tool("write_file", path="a", content="a"),
              sh("echo seen > b; cat b")]
    desk.configure("[gates]\nmode = strict\n")
    assert [kind for kind, _ in gates(desk.run(script, *DENY))] == ["tool", "tool"]
    desk.configure("[gates]\nmode = plan\n")
    run = desk.run(script, expect=None)
    assert not gates(run) and "read-only" in run.server.results[1]
    assert "seen" in run.server.results[2] and desk.belay("diff").out == ""


def test_secrets_reach_commands_but_not_the_model(desk):
    secret = "sk-live-7d1c22f0"
    desk.write({".env": f"STRIPE_KEY={secret}\nPORT=8080\n"})
    run = desk.run([tool("read_file", path=".env"), sh("cat .env"),
                    sh(". ./.env; echo length ${#STRIPE_KEY}"),
                    tool("search_files", pattern="sk-live", path=".")],
                   "--check", "cat .env; false", "--max-attempts", "2", *DENY, expect=1)
    assert gates(run) == [("credentials", "read_file .env")]
    assert "STRIPE_KEY=[masked STRIPE_KEY]\nPORT=8080" in run.server.results[1]
    assert "length 16" in run.server.results[2]
    assert not any(secret in request.text for request in run.server.requests)
    journal = b"".join(path.read_bytes() for path in desk.stored("*.db*"))
    assert b"PORT=8080" in journal and secret.encode() not in journal
    assert secret not in desk.belay("show", "trace", "--json").out


def test_hooks_block_with_their_reason(desk):
    desk.configure("""
[hook guard]
when = before_tool
tools = run_*
run = ! grep -o '"command":"touch b.*"'

[hook lint]
when = after_tool
tools = write_file
run = touch litter; echo "$BELAY_TOOL made $BELAY_CHANGED"; ! grep TODO $BELAY_CHANGED

[hook done]
when = before_finish
run = test -e notes || { echo write the notes; false; }
""")
    run = desk.run([sh("touch blocked"), tool("write_file", path="a", content="TODO\n"), "Done.",
                    sh("touch notes"), "Done."])
    assert "hook guard" in run.server.results[0] and "touch blocked" in run.server.results[0]
    assert "write_file made a" in run.server.results[1]
    assert "write the notes" in run.server.requests[3].text
    diff = desk.belay("diff").out
    assert "b/notes" in diff and "b/a" in diff and "blocked" not in diff and "litter" not in diff


def test_trust_is_for_the_content(desk):
    def denied():
        run = desk.run([sh("uname")])
        return "denies" in run.server.results[0], "belay trust" in run.err

    assert "no .belay/config" in desk.belay("trust").out
    desk.commit({".belay/config": "[rules]\ndeny = uname\n"})
    assert "Not trusted" in desk.belay("trust", "--show").out
    assert denied() == (False, True)
    assert "deny = uname" in desk.belay("trust").out
    assert denied() == (True, False)
    desk.write({".belay/config": "[rules]\ndeny = uname; id\n"})
    assert denied() == (False, True)
    assert desk.belay("trust", "--json").json["status"] == "trusted"
    assert desk.belay("trust", "--revoke", "--json").json["status"] == "untrusted"
