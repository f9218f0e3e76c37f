"""The manual, the man page and the shells' completion agree with the program."""
import re
import subprocess

from harness import BELAY, SOURCE

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]

# Each prints what its shell offers for the last of its arguments, given the script to load first.
# zsh completes only on a terminal, so functions stand in for the three that the script calls.
COMPLETERS = {
    "belay": ["bash", "-c", """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _belay "$1"
        echo "${COMPREPLY[@]}" """],
    "_belay": ["zsh", "-fc", """words=("$@"); CURRENT=$#; PREFIX=$words[-1]
        compadd() { shift; print -l -- ${(M)@:#$PREFIX*} }
        _describe() { compadd -- ${${(P)2}%%:*} }
        _files() { }
        . $0"""],
    "belay.fish": ["fish", "--no-config", "-c", """source $argv[1]
        complete -C "$argv[2..]" | string replace -r '\\t.*' ''; true"""],
}


def output(desk, *command):
    """Runs in an empty folder, since a shell offers files too."""
    folder = desk.scratch("empty")
    folder.mkdir()
    return subprocess.run(command, cwd=folder, encoding="utf-8", stdout=subprocess.PIPE, check=True,
                          env={**desk.env, "PATH": f"{BELAY.parent}:{desk.env['PATH']}"}).stdout


def commands(desk):
    listed = desk.belay("--help").out.split("Commands:\n")[1].split("\n\n")[0]
    return [row.split()[0] for row in listed.split("\n")]


def options(desk, *command):
    return set(re.findall(r"^  (?:-., )?(--[a-z-]+)", desk.belay(*command, "--help").out, re.M))


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_resolve(desk):
    links = [(page, *link) for page in PAGES
             for link in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))]
    broken = []
    for page, path, anchor in links:
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            broken.append(f"{page.name}: {path}#{anchor}")
    assert links and not broken, broken


def test_every_setting_is_listed(desk):
    source = "".join(path.read_text() for folder in ("core", "tools", "tui")
                     for path in (SOURCE / folder).rglob("*.c"))
    tables = re.findall(r"SettingSpec \w+\[\] = \{(.*?)\n\};", source, re.S)
    row = r'\{ (?:\.group = )?"([a-z]+)[ *]*", (?:\.key = )?"([a-z_]+)"'
    known = set(re.findall(row, "".join(tables)))

    rows = re.findall(r"^\| `\[([a-z]+)[^|]*\|([^|]*)\|", prose(SOURCE / "docs/commands.md"), re.M)
    listed = {(group, key) for group, keys in rows for key in re.findall(r"`([a-z_]+)`", keys)}
    assert known and listed == known, listed ^ known


def test_every_command_and_option_is_described(desk):
    manual = "".join(page.read_text() for page in PAGES)
    man = output(desk, SOURCE / "build-aux/make-manual", BELAY, SOURCE / "docs/belay.1.in")
    terms = re.findall(r"^\.TP\n\\fB(?:-., )?([a-z-]+)", man.replace("\\-", "-"), re.M)
    names = commands(desk)
    words = options(desk).union(names, *(options(desk, name) for name in names))

    assert words - set(terms) == {"--help"} and "@" not in man
    missing = words - set(re.findall(r"[a-z-]+", " ".join(re.findall(r"`[^`\n]+`", manual))))
    assert not missing, f"No page names {missing}."


def test_shells_complete_from_the_help(desk):
    cases = [([""], set(commands(desk))), (["acc"], {"accept"}), (["--"], options(desk)),
             (["bench", "--"], options(desk, "bench")), (["reject", "--"], options(desk, "reject")),
             (["show", "h"], {"handoff"}), (["mcp", ""], {"login", "logout"}),
             (["accept", ""], set())]
    for script, shell in COMPLETERS.items():
        path = SOURCE / "build-aux/completion" / script
        for typed, expected in cases:
            offered = output(desk, *shell, path, "belay", *typed)
            assert set(offered.split()) == expected, f"{shell[0]} offers {offered} for {typed}"
