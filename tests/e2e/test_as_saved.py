"""Each kind of file that a person writes means the same however an editor has saved it."""
import json
import sys
from dataclasses import dataclass

import mcp_server
from harness import Run, sh

KEY, SECRET = "sk-plum-5e1f0c77aa", "Zm9vYmFyYmF6cXV4MTIzNDU2Nzg5MA"
SERVER = f'"«command»": {json.dumps(sys.executable)},\n' \
         f'"«args»": {json.dumps([mcp_server.__file__])}'
SKILL = "---\n«name»: tag\n«description»: Tagging a release\n---\nSign it.\n"


@dataclass
class Seen:
    """What belay made of all the files."""
    trust: str
    hosts: str
    run: Run
    commit: str
    screen: str

    @property
    def request(self):
        return self.run.server.requests[0]


# A path, its text, and how to see that it was understood. Letter case means nothing between « ».
FILES = [
    ("~/.config/belay/config",
     "[«provider» «custom»]\n«key_file» = ~/key\n[«screen»]\n«theme» = mine\n[«sandbox»]\n"
     "«hosts» = «plums.example.org»\n[«rules»]\n«deny» = git push; «read»: customers/**\n",
     lambda seen: "plums.example.org" in seen.hosts and not seen.run.events("result")[0]["ok"]),
    ("~/key", f"{KEY}\n", lambda seen: seen.request.headers["authorization"] == f"Bearer {KEY}"),
    (".belay/config", "[«checks»]\nmade = test -f made\n[«proof»]\n«mode» = «never»\n",
     lambda seen: "test -f made" in seen.screen),
    ("~/card.json",
     '{\n"«goal»": "Tidy the shop.",\n"«acceptance_checks»": [{"«run»": "true"}]\n}\n',
     lambda seen: "true" in [event["command"] for event in seen.run.events("check")]),
    ("~/.config/belay/mcp.json", f'{{\n"«mcpServers»": {{"own": {{\n{SERVER}}}}}\n}}\n',
     lambda seen: "own__echo" in seen.request.tools),
    (".mcp.json", f'{{\n"«mcpServers»": {{"off": {{\n{SERVER},\n"«disabled»": true}}}}\n}}\n',
     lambda seen: "off__echo" not in seen.request.tools and "mcpServers" not in seen.run.err),
    (".devcontainer/devcontainer.json",
     '// Ours.\n{\n"«build»": {"«dockerfile»": "Containerfile"},\n}\n',
     lambda seen: ".devcontainer/Containerfile" in seen.trust),
    (".devcontainer/Containerfile", "«FROM» plum\n", lambda seen: " plum" in seen.trust),
    ("«AGENTS».md", "Water the quince.\n", lambda seen: "Water the quince.\n" in seen.request.text),
    ("~/.config/belay/«AGENTS».md", "Be brief.\n", lambda seen: "Be brief.\n" in seen.request.text),
    ("~/.config/belay/preferences.md", "No emoji.\nNo puns.\n",
     lambda seen: "No emoji.\n" in seen.request.text),
    ("PLAN.md", "Prune first.\nThen pick.\n", lambda seen: "Prune first.\n" in seen.request.text),
    (".agents/skills/tag/«SKILL».md", SKILL,
     lambda seen: "- tag: Tagging a release\n" in seen.request.text),
    (".env", f"{SECRET}\n«TOKEN»=pear-{SECRET[::-1]}\n",
     lambda seen: seen.run.server.results[1].count("[masked") == 2),
    (".gitignore", "*.log\n", lambda seen: "out.log" not in seen.commit),
    (".npmrc", "registry=https://«npm.example.org»/\n",
     lambda seen: "npm.example.org" in seen.hosts),
    ("~/message", "Make it\n\nBecause.\n", lambda seen: seen.commit == "Make it\nmade\n"),
    ("~/.config/belay/themes/mine",
     "[«theme»]\n«base» = «dark»\n[«256 colours»]\n«text» = 201 «bold»\n",
     lambda seen: "38;5;201m" in seen.screen),
]


def save(desk, spell, mangle):
    for row in FILES:
        path, text = ("".join(spell(part) if index % 2 else part for index, part in
                              enumerate(field.replace("»", "«").split("«"))) for field in row[:2])
        desk.write({path.removeprefix("~/"): mangle(text)}, desk.home if "~" in path else None)
    (desk.home / "key").chmod(0o600)
    del desk.env["BELAY_PROOF"]


def judge(desk, spell=str, mangle=str):
    save(desk, spell, mangle)
    desk.write({"package.json": "{}"})
    trust = desk.belay("trust").out
    desk.belay("hosts", "--registries")
    run = desk.run([sh("git push"), sh("touch made out.log; cat .en[v]")],
                   "--card", desk.home / "card.json", task=None)
    desk.belay("accept", "--commit", (desk.home / "message").read_bytes().decode())
    terminal = desk.open(*desk.server.options)
    terminal.wait_for("ready")
    seen = Seen(trust, desk.belay("hosts").out, run,
                desk.git("show", "--format=format:%s", "--name-only"), terminal.screen(True))
    misread = [path for path, _, is_understood in FILES if not is_understood(seen)]
    assert not misread, misread
    assert "warning" not in run.err and not {"\r", "\ufeff"} & set(seen.request.text), run.err


def test_plain(desk):
    judge(desk)


def test_with_a_bom_and_crlf(desk):
    judge(desk, mangle=lambda text: "\ufeff" + text.replace("\n", "\r\n"))


def test_in_other_letter_case_and_with_blank_lines(desk):
    judge(desk, str.swapcase, lambda text: "\n \n" + text.replace("\n", "\n\n"))
