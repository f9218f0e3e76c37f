"""AGENTS.md and skills."""
from harness import tool


def skill(name, description, body):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"


def test_nothing_set_up_costs_nothing(desk):
    request = desk.run([]).server.requests[0]
    assert "skill" not in request.text.lower() and "instructions" not in request.text.lower()
    assert not {"skill", "search_web"} & set(request.tools)


def test_instructions_arrive_where_they_apply(desk):
    desk.write({".config/belay/AGENTS.md": "\ufeffRule of the user.\r\n"}, desk.home)
    desk.commit({"AGENTS.md": "Rule of the root.", "CLAUDE.md": "Rule that is shadowed.",
                 "web/CLAUDE.md": "Rule of web.", "web/css/AGENTS.md": "Rule of css.",
                 "web/css/a.css": "a {}\n"})
    read = tool("read_file", path="web/css/a.css")
    server = desk.run([tool("read_file", path="web/css/none"), read, read]).server
    prompt = server.requests[0].text
    assert prompt.index("Rule of the user.\n") < prompt.index("Rule of the root.")
    assert "shadowed" not in prompt and "Rule of web" not in prompt
    assert server.results[1].index("Rule of web.") < server.results[1].index("Rule of css.")
    assert "Rule" not in server.results[2]
    assert "Rule of web." in desk.run([], cwd=desk.project / "web").server.requests[0].text


def test_a_link_brings_in_no_secret(desk):
    desk.write({".env": "MOTTO=hush\n", ".agents/skills/s/SKILL.md": skill("s", "S.", "S.")})
    desk.write({"private": skill("t", "hush", "hush")}, desk.home)
    (desk.project / "AGENTS.md").symlink_to(".env")
    (desk.project / "CLAUDE.md").symlink_to(desk.home / "private")
    (desk.project / ".agents/skills/s/notes").symlink_to(desk.project / ".env")
    run = desk.run([tool("skill", name="s", file="notes")])
    assert "hush" not in run.server.requests[-1].text
    assert any("AGENTS.md is not used" in event["text"] for event in run.events("notice"))


def test_a_skill_is_loaded_on_demand(desk):
    desk.write({".agents/skills/tag/SKILL.md": skill("tag", "Releasing: tags", "Sign the tag."),
                ".agents/skills/tag/more/keys.md": "Use key 7.", ".agents/skills/other": "Private.",
                ".agents/skills/lint/SKILL.md": skill("lint", "The user's way", "x")}, desk.home)
    desk.commit({".claude/skills/lint/SKILL.md": skill("lint", "The project's way", "Run ruff."),
                 ".agents/skills/bad/SKILL.md": "No front matter."})
    run = desk.run([[tool("skill", name="tag"), tool("skill", name="tag", file="more/keys.md"),
                     tool("skill", name="tag", file="../other"), tool("skill", name="lint"),
                     tool("skill", name="none")]])
    prompt = run.server.requests[0].text
    assert "Releasing: tags" in prompt and "Sign the tag" not in prompt
    assert "The project's way" in prompt and "The user's way" not in prompt
    body, more, outside, lint, unknown = run.server.results
    assert "Sign the tag." in body and "more/keys.md" in body and more == "Use key 7."
    assert "Private" not in outside and lint == "Run ruff." and "tag" in unknown
    assert any("skills/bad" in event["text"] for event in run.events("notice"))


def test_a_new_skill_is_a_change_for_review(desk):
    text, path = skill("deploy", "Shipping the shop", "Steps."), ".agents/skills/deploy/SKILL.md"
    run = desk.run([tool("write_file", path="SKILL.md", content=text),
                    tool("write_file", path=path, content="Steps."),
                    tool("write_file", path=path, content=text)])
    misplaced, bare, good = run.server.results
    assert ".agents/skills/NAME" in misplaced and "description:" in bare and "\n" not in good
    assert desk.read(path) is None
    desk.belay("accept")
    assert "Shipping the shop" in desk.run([]).server.requests[0].text


def test_a_skill_for_people_only_is_neither_offered_nor_loaded(desk):
    text = "---\nname: {0}\ndescription: About {0}\ndisable-model-invocation: {1}\n---\nGo {0}."
    desk.commit({f".agents/skills/{name}/SKILL.md": text.format(name, flag)
                 for name, flag in (("owls", "false"), ("launch", "True # by hand"))})
    server = desk.run([tool("skill", name="launch")]).server
    assert "About owls" in server.requests[0].text and "launch" not in server.requests[0].text
    assert "no skill launch" in server.results[0]
