"""The five file tools, on files as people save them."""
import base64
import json
import os

from harness import sh, tool

PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQ"
                       "AAAABJRU5ErkJggg==")
SECRET = "tok-9f8e7d6c5b4a39281706"


def read(path, **more):
    return tool("read_file", path=path, **more)


def write(path, content):
    return tool("write_file", path=path, content=content)


def edit(path, old, new, **more):
    return tool("edit_file", path=path, old_string=old, new_string=new, **more)


def search(pattern, **more):
    return tool("search_files", pattern=pattern, **more)


def test_edits_and_rewrites_keep_how_a_file_is_stored(desk):
    forms = {"utf-16-le": "\ufeff", "utf-16-be": "\ufeff", "utf-8": "\ufeff", "latin-1": ""}
    desk.commit({f"{how}-{name}": f"{bom}grün\r\nblau\nrot".encode(name)
                 for name, bom in forms.items() for how in ("edit", "write")})
    calls = [call for name in forms
             for call in (read(f"write-{name}"), write(f"write-{name}", "grün\nweiß\nblau\nrot"),
                          edit(f"edit-{name}", "grün\n", "grün\nweiß\n"))]
    run = desk.run([calls], "--accept")
    assert all(text.startswith("grün\nblau\nrot") for text in run.server.results[::3])
    for name, bom in forms.items():
        assert (desk.project / f"edit-{name}").read_bytes() == \
            f"{bom}grün\r\nweiß\r\nblau\nrot".encode(name)
        assert (desk.project / f"write-{name}").read_bytes().decode(name).replace(
            "weiß\r", "weiß") == f"{bom}grün\r\nweiß\nblau\nrot"


def test_a_rewrite_never_loses_the_users_edit(desk):
    desk.commit({"a": "one\ntwo\n", "b": "one\n"})

    def user_edits(_):
        desk.write({"a": "one\ntwo\nmine\n"})
        return [edit("a", "one", "1"), write("a", "lost\n"), edit("b", "one", "1"),
                write("b", "2\n")]
    run = desk.run([[read("a"), read("b")], user_edits], "--accept")
    assert "changed since you read it" in run.server.results[3]
    assert (desk.read("a"), desk.read("b")) == ("1\ntwo\nmine\n", "2\n")


def test_a_rewrite_never_loses_what_the_model_did_not_see(desk):
    files = {"long": b"1\n2\n3\n", "stray": b"\xc3\xbc \xff\n", "blob": b"a\0b",
             "config.py": f"TOKEN = '{SECRET}'\n".encode()}
    desk.commit(files)
    desk.write({".env": f"API_TOKEN={SECRET}\n"})
    run = desk.run([[read(name, limit=2) for name in files], [write(name, "x") for name in files],
                    edit("stray", "ü", "u")], "--accept")
    assert [event["ok"] for event in run.events("result")[4:]] == [False] * 4 + [True]
    for name, content in {**files, "stray": b"u \xff\n"}.items():
        assert (desk.project / name).read_bytes() == content
    desk.run([[read("long", limit=2), read("long", offset=3), write("long", "x")]], "--accept")
    assert desk.read("long") == "x"


def test_pages_add_up_to_the_file(desk):
    text = "".join(f"line {n} of a long file\n" for n in range(3000))
    desk.commit({"long": text})
    pages = []

    def next_page(request):
        page, _, footer = request.texts("tool")[-1].partition("\n[These are")
        pages.append(page)
        offset = footer.partition("offset=")[2].rstrip(".]")
        return read("long", offset=int(offset)) if offset else "Read."
    desk.run(desk.serve([read("long")], then=next_page))
    assert len(pages) > 1 and "".join(pages) == text


def test_a_huge_line_is_cut_and_says_so(desk):
    desk.write({".gitignore": "huge\n", "huge": b"x" * 12_000_000 + b"\nend\n"})
    first, second = desk.run([[read("huge"), read("huge", offset=2)]]).server.results
    assert "Line 1 goes on for" in first and "offset=2" in first and len(first) < 100_000
    assert second.startswith("end\n")


def test_bad_targets_say_how_to_go_on(desk):
    desk.commit({"src/main.c": "", "blob": b"\0\1"})
    os.mkfifo(desk.project / "pipe")
    wanted = [(read("src/mian.c"), "main.c"), (read("src"), "list_directory"),
              (read("blob"), "binary"), (read("pipe"), "pipe"), (search("x", path="pipe"), "pipe"),
              (read("README.md", offset=9), "ends at line 1"), (search("f("), "put \\ before"),
              (edit("README.md", "", "x"), "write_file"), (edit("README.md", "A", "A"), "nothing"),
              (tool("list_directory", path="README.md"), "README.md")]
    run = desk.run([[call for call, _ in wanted]])
    assert not any(event["ok"] for event in run.events("result"))
    for (_, words), result in zip(wanted, run.server.results, strict=True):
        assert words in result, result


def test_a_new_syntax_error_is_reported_at_once(desk):
    desk.commit({"a.py": "def f():\n    return 1\n"})
    results = desk.run([edit("a.py", "1", "2"), edit("a.py", "f():", "f(:")]).server.results
    assert "syntax error" not in results[0] and "syntax error" in results[1]


def test_search_sees_the_view_and_not_the_secrets(desk):
    desk.commit({".gitignore": "out/\n", "a: b.py": "needle = 1\r\n", ".ci/run": "-needle\n",
                 "sub/c.txt": "needle\n", ".env": "needle_NAME=plain\n"})
    desk.write({"out/made": "needle\n"})
    run = desk.run([sh("echo needle > new.py"),
                    [search("needle"), search("1$", glob="*.py"), search("-needle"),
                     search("needle", path="out"), search("'; touch x; '")]])
    everywhere, by_glob, dashed, ignored, quoted = run.server.results[1:]
    assert everywhere.splitlines()[:4] == [".ci/run:1:-needle", "a: b.py:1:needle = 1",
                                           "new.py:1:needle", "sub/c.txt:1:needle"]
    assert "plain" not in everywhere and ".env" in everywhere
    assert by_glob.strip() == "a: b.py:1:needle = 1" and dashed.strip() == ".ci/run:1:-needle"
    assert "out/made:1" in ignored and "No matches" in quoted
    from_sub = desk.run([[search("needle"), search("= 1", path="..")]], cwd=desk.project / "sub")
    assert [text.strip() for text in from_sub.server.results] == ["c.txt:1:needle",
                                                                  "../a: b.py:1:needle = 1"]


def test_search_counts_what_does_not_fit(desk):
    desk.commit({"many": "a match\n" * 20_000})
    *shown, footer = desk.run([search("match")]).server.results[0].strip().splitlines()
    assert footer.startswith(f"[{20_000 - len(shown)} further matching lines")


def test_a_secrets_file_asks_even_through_a_link(desk):
    desk.write({".env": f"API_TOKEN={SECRET}\n"})
    (desk.project / "notes").symlink_to(".env")
    run = desk.run([[read("notes"), search("API", path=".env")]], "--on-approval", "deny")
    assert [event["kind"] for event in run.events("approval")] == ["credentials"] * 2
    assert "API_TOKEN" not in "".join(run.server.results)


def test_an_image_reaches_only_a_model_that_sees(desk):
    desk.commit({"shot.png": PNG})
    for vision in (True, False):
        desk.configure(f"[model scripted]\nvision = {vision}\n")
        server = desk.run([read("shot.png")]).server
        assert (base64.b64encode(PNG).decode() in str(server.requests[-1].json)) == vision
    assert "cannot see images" in server.results[0]


def test_an_unread_file_is_not_rewritten(desk):
    desk.commit({"a": "one\ntwo\n", "b": "one\n", "empty": ""})
    run = desk.run([[write("a", "lost\n"), edit("b", "one", "1"), write("b", "lost\n"),
                     write("empty", "x\n")]], "--accept")
    assert "have not read it" in run.server.results[0]
    assert [desk.read(name) for name in ("a", "b", "empty")] == ["one\ntwo\n", "1\n", "x\n"]


def test_an_edit_never_mixes_encodings(desk):
    words = {"shift_jis": "表示", "euc_kr": "설정 치환", "gbk": "配置文件", "big5": "設定",
             "cp1251": "настройка", "koi8_r": "да", "cp1252": "it’s"}
    plain = {name: f"# {word}\na=1\n".encode(name) for name, word in words.items()}
    named = {f"{name}.py": f"# coding: {name}\n".encode() + text for name, text in plain.items()}
    desk.commit({**plain, **named, "ascii.xml": '<?xml version="1.0" encoding="ISO-8859-1"?><a/>',
                 "stray": "üüüü".encode() + b"\xff a"})
    run = desk.run([[call for name, word in words.items()
                     for call in (edit(name, "a=1", "a=é"), edit(name, "a=1", "a=2"),
                                  edit(f"{name}.py", "a=1", f"a={word}"))],
                    [edit("shift_jis", "\\", "/"), edit("ascii.xml", "<a/>", "<é/>"),
                     edit("stray", "a", "é")]], "--accept")
    assert "iconv" in run.server.results[0]
    for name, word in words.items():
        assert (desk.project / name).read_bytes().decode(name) == f"# {word}\na=2\n"
        assert (desk.project / f"{name}.py").read_bytes().decode(name).endswith(f"a={word}\n")
    assert (desk.project / "ascii.xml").read_bytes().endswith(b"<\xe9/>")
    assert desk.read("stray").endswith(" é")


def test_a_read_only_file_changes_only_after_chmod(desk):
    desk.commit({"made.c": "int a;\n"})
    (desk.project / "made.c").chmod(0o444)
    results = desk.run([[read("made.c"), edit("made.c", "a", "b"), write("made.c", "int c;\n")],
                        sh("cat made.c; chmod u+w made.c"), edit("made.c", "a", "d")],
                       "--accept").server.results
    assert "read-only" in results[1] and "read-only" in results[2] and "int a;" in results[3]
    assert desk.read("made.c") == "int d;\n"


def test_a_name_that_only_looks_the_same_finds_the_file(desk):
    name = "Jo\u2019s\u00a0cafe\u0301/9\u202fAM.txt"
    desk.commit({name: "one\n", "a\u00a0b": "", "a\u2009b": ""})
    typed = "Jo's café/9 AM.txt"

    def use_the_spelling(request):
        return sh("cat " + request.texts("tool")[0].partition("write ")[2].rstrip(".]"))
    results = desk.run([[read(typed), write(typed, "two\n"), read("a b")], use_the_spelling],
                       "--accept").server.results
    assert results[0].startswith("one\n") and "a\\u00a0b, a\\u2009b" in results[2]
    assert "two" in results[3] and desk.read(name) == "two\n" and desk.read(typed) is None


def test_search_with_context_any_case_or_names_only(desk):
    desk.commit({"a": "1\nPear\n3\n4\n5\npear\n", "b": "pear\npear\n", "empty": ""})
    desk.write({".env": f"API_TOKEN={SECRET}\npear\n"})
    around, any_case, names, listed = desk.run([[
        search("pear", context=1, ignore_case=True, path="a"), search("PEAR", ignore_case=True),
        search("pear", files_only=True), search("", files_only=True, glob="e*")]]).server.results
    assert around.split() == ["a-1-1", "a:2:Pear", "a-3-3", "--", "a-5-5", "a:6:pear"]
    assert any_case.count(":pear") == 3 and "a:2:Pear" in any_case
    assert names.startswith("a\nb\n[Left out") and listed.split() == ["empty"]
    assert "API_TOKEN" not in desk.run([search("pear", context=3)]).server.results[0]


def notebook(first, second):
    picture = {"output_type": "display_data", "data": {"image/png": "QUJD" * 9000}}
    failure = {"output_type": "error", "ename": "KeyError", "evalue": "'x'"}
    return json.dumps({"cells": [
        {"cell_type": "markdown", "metadata": {"source": "kept"}, "source": first},
        {"cell_type": "code", "source": second.splitlines(True), "outputs": [picture, failure]}],
        "metadata": {"tool": {"source": "kept", "rate": 1.0, "kernel": "py2"}}, "nbformat": 4},
        indent=1, ensure_ascii=False) + "\n"


def test_a_notebook_is_read_and_edited_by_its_cells(desk):
    desk.commit({"n.ipynb": notebook("# Größe\nx", 'x = "a"\nprint(x)'), "bad.ipynb": "<<<<\n"})
    shown, rewrite, twice, across, *_, bad = desk.run([[
        read("n.ipynb"), write("n.ipynb", "{}"), edit("n.ipynb", "x", "y"),
        edit("n.ipynb", 'x\nx = "a"', "y"), edit("n.ipynb", '"a"\nprint', '"b\\n"\nx += 1\nprint'),
        edit("n.ipynb", "Größe", "Size"), edit("n.ipynb", "py2", "py3"), read("bad.ipynb")]],
        "--accept").server.results
    assert '[Cell 2, code]\nx = "a"\nprint(x)\n' in shown and "KeyError" in shown
    assert "QUJD" not in shown and bad.startswith("<<<<")
    assert "edit_file" in rewrite and "3 times" in twice and "one cell" in across
    assert desk.read("n.ipynb") == notebook("# Size\nx", 'x = "b\\n"\nx += 1\nprint(x)').replace(
        "py2", "py3")


def pdf(*pages):
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count %d/Kids[%s]>>" % (
        len(pages), " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages))))]
    for words in pages:
        stream = f"BT /F 12 Tf 20 50 Td ({words}) Tj ET"
        objects += [f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 99]"
                    f"/Contents {len(objects) + 2} 0 R"
                    "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
                    f"<</Length {len(stream)}>>stream\n{stream}\nendstream"]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n"


def test_a_pdf_is_read_as_its_text(desk):
    desk.commit({"a.pdf": pdf("Ripe plums", "Sour pears"), "scan.pdf": pdf(""), "b.pdf": "%PDF-1."})
    text, scan, broken = desk.run([[read("a.pdf"), read("scan.pdf"), read("b.pdf")]]).server.results
    assert text == "[Page 1]\nRipe plums\n[Page 2]\nSour pears\n"
    assert "no text" in scan and "cannot read" in broken


def test_no_file_is_made_in_a_read_only_folder(desk):
    desk.commit({"locked/a": ""})
    (desk.project / "locked").chmod(0o555)
    desk.cleanup.callback((desk.project / "locked").chmod, 0o755)
    assert "locked is read-only" in desk.run([write("locked/b/c", "x")]).server.results[0]


def test_file_tools_share_the_temporary_files_of_commands(desk):
    desk.write({"private": "plum\n"}, desk.home)
    for confinement, tmp in (("", "/tmp"), ("[sandbox]\nconfinement = landlock\n", "$TMPDIR")):
        desk.configure(confinement)
        name = f"{tmp}/{desk.root.name}"
        _, _, ran, *results = desk.run([
            write(f"{name}/a.sh", "echo one\n"), edit(f"{name}/a.sh", "one", "two"),
            sh(f"cd {name}; sh a.sh | tee log; ln -s log near; ln -s {desk.home}/private far"),
            [read(f"{name}/near"), search("tw", path=name), tool("list_directory", path=name),
             read(f"{name}/far"), write(f"{name}/far", "x"), read(f"{tmp}/../home")],
        ]).server.results
        assert ran.startswith("two") and results[0] == "two\n" and "log:1:two" in results[1]
        assert results[2].split() == ["a.sh", "far", "log", "near"]
        assert ["outside the project" in text for text in results[3:]] == [True] * 3
        assert not os.path.exists(f"/tmp/{desk.root.name}") and desk.belay("diff").out == ""


def test_a_step_too_large_to_count_says_so(desk):
    run = desk.run([sh(f"for n in $(seq {count}); do echo {count} >f$n; done")
                    for count in (200, 201)])
    assert [(result["added"], result.get("counted_in_part")) for result in run.events("result")] \
        == [(200, None), (200, True)]
