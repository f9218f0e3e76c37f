"""Calls as real models make them, and results as they need them."""
import json
import re

from harness import sh, tool


def patch(body):
    return f"*** Begin Patch\n{body}\n*** End Patch"


def test_calls_in_the_forms_of_other_harnesses_work(desk):
    desk.commit({"my dir/a.txt": "".join(f"Line{n}\n" for n in range(1, 10))})
    path = "my dir/a.txt"
    wanted = [
        (tool("Bash", command="echo hi", description="Greet", timeout=5000), "hi\n"),
        (tool("shell", command=["bash", "-lc", "cat a.txt; true"], workdir="my dir"), "Line1\n"),
        (tool("functions.exec_command", cmd=["echo", "a  b", "$HOME"]), "a  b $HOME\n"),
        (tool("Read", file_path=path, offset=9), "Line9\n"),
        (tool("read_file", filePath=path, start_line="2", end_line=3), "Line2\nLine3\n\n["),
        (tool("str_replace_editor", command="view", path=path, view_range=[4, 4]), "Line4\n\n["),
        (tool("Grep", pattern="line8", **{"-i": True, "-A": 1, "-n": True}),
         f"{path}:8:Line8\n{path}-9-Line9"),
        (tool("Glob", pattern="**/*.txt"), f"{path}\n"), (tool("ls", dir_path="my dir"), "a.txt"),
        (tool("file_search", query="**/a.*"), f"{path}\n"),
        (tool("repo_browser.open_file", path=path, line_start=5, line_end=5), "Line5\n\n["),
        (tool("repo_browser.search", path="", query="Line7", max_results=5), f"{path}:7:"),
        (tool("repo_browser.print_tree", path="", depth=2), ".git/\nREADME.md"),
        (tool("str_replace_editor", command="create", path="b", file_text="x y\n"), "Created b"),
        (tool("MultiEdit", file_path="b", edits=[{"oldText": "x", "newText": "1"},
                                                 {"old_string": "y", "new_string": "2"}]), "Edit"),
        (tool("edit", path="b", edits=[{"oldText": "1", "newText": "3"},
                                       {"oldText": "z", "newText": "4"}]), "Nothing was changed"),
        (tool("edit", path="b", old_string="1", new_string="3", edits=[{}]), "Give only one"),
        (tool("bash", command="true", file="a"), 'There is no argument "file"'),
        (tool("TodoWrite", todos=[{"content": "Mend it", "status": "in_progress"}]), "The plan"),
        (tool("update_plan", plan=[{"step": "Mend it", "status": "completed"}]), "The plan")]
    run = desk.run([call for call, _ in wanted], "--accept")
    for (call, start), result in zip(wanted, run.server.results, strict=True):
        assert result.startswith(start), (call, result)
    assert "milliseconds" in run.server.results[0] and desk.read("b") == "1 2\n"
    assert [(task["title"], task["status"]) for task in desk.belay("show", "plan", "--json").json] \
        == [("Mend it", "done")]
    assert run.events("call")[0]["name"] == run.events("result")[0]["name"] == "run_command"
    assert not re.search("workdir|file_path|patch", json.dumps(run.server.requests[0].json))


def test_another_name_meets_the_same_rules_and_gates(desk):
    desk.commit({"sub/a": "x\n"})
    desk.configure("[rules]\ndeny = tool: write_file\n")
    run = desk.run([[tool("Write", file_path="b", content="x"),
                     tool("apply_patch", input=patch("*** Add File: b\n+x")),
                     tool("bash", command="rm a", workdir="sub"),
                     tool("apply_patch", input=patch("*** Delete File: sub/a"))]],
                   "--on-approval", "deny")
    assert [event["error"] for event in run.events("result")] == ["refused"] * 4
    assert [event["files"] for event in run.events("approval")] == [["sub/a"]] * 2
    assert desk.belay("diff").out == ""


def test_an_unknown_argument_is_named(desk):
    read, wrote, ran = desk.run([[tool("read_file", path="README.md", encoding="koi8"),
                                  tool("write_file", path="a", content="x", append=True),
                                  sh("echo ran", dry_run=False)]]).server.results
    assert "A sample" in read and '"encoding"' in read and ran.startswith("ran")
    assert '"append"' in wrote and desk.belay("diff").out == ""


def test_an_unknown_tool_is_answered_with_those_that_were_listed(desk):
    desk.configure("[model]\nweak = true\n")
    server = desk.run([tool("teleport")], task="What is this?").server
    named = server.results[0].partition("The tools are: ")[2].split()
    assert named == list(server.requests[0].tools) and "delegate" not in named


def test_code_that_handles_an_error_is_no_failure(desk):
    lines = ("    except KeyError:", "} catch (IOException e) {", "ValueError: no such day")
    said, = desk.run([sh("".join(f"seq 9000; echo '{line}'; " for line in lines) + "seq 9000")]
                     ).server.results
    assert [line.strip() in said for line in lines] == [False, False, True]


def test_a_patch_applies_whole_or_not_at_all(desk):
    desk.commit({"sub/a": "one\r\ntwo\r\n", "sub/old": "x\n", "sub/gone": "x\n"})
    good = ("*** Add File: new/b\n+b\n*** Update File: a\n@@\n one\n-two\n+2\n"
            "*** Update File: old\n*** Move to: far/moved\n@@\n-x\n+y")
    bad = desk.run([[sh(["apply_patch", patch(f"{good}\n{more}")], workdir="sub") for more in (
        "*** Update File: gone\n-z", "*** Add File: gone\n+unread", "*** Update File: ./a\n-one")]])
    assert [text.startswith("Nothing was changed") for text in bad.server.results] == [True] * 3
    assert desk.belay("diff").out == ""
    whole = patch(f"{good}\n*** Delete File: gone")
    desk.run([sh(f"cd sub && apply_patch <<'EOF'\n{whole}\nEOF\n")], expect=4)
    assert desk.belay("diff").out == ""
    desk.belay("approve")
    desk.run([], "--continue", task=None)
    desk.belay("accept")
    assert [desk.read(f"sub/{name}") for name in ("new/b", "a", "far/moved", "old", "gone")] == [
        "b\n", "one\r\n2\r\n", "y\n", None, None]


def test_a_unified_diff_and_search_blocks_are_edits(desk):
    desk.commit({"a": "one\r\n-- two\r\nthree\r\n", "b": "x\ny\nz\n"})
    head = "diff --git a/a b/a\nindex 1..2 100644\n--- a/a\n+++ b/a\n"
    refused = [head + "@@ -1,0 +2 @@\n+lost\n", "old mode 100644\nnew mode 100755\n" + head,
               head + "@@ -3 +3 @@\n-three\n+3\n\\ No newline at end of file\n"]
    diff = (head + "@@ -7,2 +7,2 @@ nowhere\n one\n--- two\n+++ 2\n three\n"
            "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+fresh\n")
    blocks = ("------- SEARCH\nx\n=======\n1\n+++++++ REPLACE\n\n"
              "<<<<<<< SEARCH\ny\n=======\n>>>>>>> REPLACE\n")
    run = desk.run([[*(tool("apply_patch", input=text) for text in [*refused, diff]),
                     tool("replace_in_file", path="b", diff=blocks)]], "--accept")
    assert [event["ok"] for event in run.events("result")] == [False] * 3 + [True] * 2
    assert [desk.read(name) for name in ("a", "new", "b")] == [
        "one\r\n++ 2\r\nthree\r\n", "fresh\n", "1\nz\n"]


def test_an_edit_of_a_generated_file_is_remarked_on(desk):
    desk.commit({"made.go": "// Code generated by x. DO NOT EDIT.\nold\n", "own": "# Notes\nold\n"})
    run = desk.run([[tool("edit_file", path=path, old_string="old", new_string="old\n")
                     for path in ("made.go", "own")]])
    assert ["is generated" in text for text in run.server.results] == [True, False]


def test_each_of_many_files_is_read_as_if_alone(desk):
    desk.commit({"a": "in_a\n", "locked": "in_locked\n", "id.pem": "in_pem\n", "b": "in_b\n"})
    desk.configure("[hook guard]\nwhen = before_tool\nrun = ! grep -q '\"path\":\"locked\"'\n")
    run = desk.run([tool("read_many_files", paths=["a", "locked", "gone", "id.pem", "b"])],
                   "--on-approval", "deny")
    said = run.server.results[0]
    assert said.startswith("[a]\nin_a\n") and "[b]\nin_b" in said and said.count("in_") == 2
    assert "gone does not exist" in said and len(run.events("approval")) == 1


def test_a_hook_sees_each_file_of_a_patch(desk):
    desk.configure("[hook guard]\nwhen = before_tool\ntools = write_file\n"
                   "run = ! grep -q '\"path\":\"locked\"'\n")
    run = desk.run([tool("apply_patch",
                         input=patch("*** Add File: free\n+x\n*** Add File: locked\n+x"))])
    assert run.events("result")[0]["error"] == "refused" and desk.belay("diff").out == ""


def test_a_file_that_was_shown_whole_may_be_rewritten(desk):
    desk.commit({name: f"The text of the file {name}.\nIts end.\n" for name in "abcd"})
    desk.run([sh("cat b; head -1 c"),
              [sh("cat d"), *(tool("write_file", path=name, content="new") for name in "abcd")]],
             "--accept", task="Look at @a")
    assert [desk.read(name) == "new" for name in "abcd"] == [True, True, False, False]


def test_a_file_that_is_only_copied_back_is_left_alone(desk):
    desk.commit({"a": "one\n"})
    run = desk.run([tool("read_file", path="a"), tool("write_file", path="a", content="one")],
                   "--accept")
    assert "holds this already" in run.server.results[-1] and desk.read("a") == "one\n"


def test_the_rules_of_the_shell_are_said_where_they_matter(desk):
    said = desk.run([[sh("sleep 9 >/dev/null &"), sh("cd /tmp"), sh("true; apply_patch x"),
                      sh("cd /tmp && echo 'a & b' 2>&1; cat <<E\nf(&x);\nE\nsleep 0 & wait"),
                      sh("absent 2>&1 | tail -3"), sh("seq 9 | tail -3"),
                      sh("PATH=/absent; python a.py")]
                     ]).server.results
    assert "background: true" in said[0] and "new shell" in said[1] and "edit_file" in said[2]
    assert said[3].endswith("[exit code 0]") and said[5].endswith("[exit code 0]")
    assert "the pipe's last command" in said[4] and "python3" in said[6]


def test_a_failure_in_the_middle_of_long_output_is_kept(desk):
    text, = desk.run([sh("seq -f 'test_error_%g PASSED' 3000; seq -f 'ERROR retry %g' 3000; "
                         "echo 'a.c:7: error: no plum'; echo '  here it is'; seq 9000")
                      ]).server.results
    assert "\n6001: a.c:7: error: no plum\n6002: here it is\n" in text and "\n9000\n" in text
    assert len(text) < 36_000


def test_the_calls_of_one_step_share_the_window(desk):
    calls = [sh(f"seq 9; echo mark$((1+{n})); seq -f 'a line of output, number %g' 9000")
             for n in range(12)]
    server = desk.run(desk.serve([calls], window=16000), "--context-window", "16000").server
    assert all(f"mark{n}\n" in server.requests[1].text for n in range(1, 13))


def test_a_summary_is_written_from_the_output_and_knows_the_request(desk):
    script = [sh("seq 99; echo found$((3+4))"), *(sh(f"seq {n} 1500") for n in range(8)),
              *(tool("write_file", path=f"n{n}", content="filler\n" * 1100) for n in range(16))]
    run = desk.run(desk.serve(script, window=16000), "--context-window", "16000", task="Find owls.")
    first, *later = run.server.summaries
    assert run.events("compaction")[0]["dropped"] == 0, "the output was not hidden first"
    assert "found7" in first.text and later and all("Find owls." in one.text for one in later)


def test_recall_ranks_all_sessions_by_stems(desk):
    desk.run([sh("echo The mirror retried its uploads $((6*7)) times")])
    results = desk.run([[sh(f"echo the upload {n} is here") for n in range(9)],
                        tool("recall", query="how often does the mirror retry uploading?")],
                       ).server.results
    assert "an earlier session" in results[-1].split("\n")[0] and "42 times" in results[-1]


def test_recall_searches_one_ref(desk):
    def search(request):
        ref = re.findall(r"ref (e\d+)", request.texts("tool")[-1])[0]
        return [tool("recall", ref=ref, query="plums"), tool("recall", ref=ref, query="pear")]
    *_, found, absent = desk.run([sh("echo plum pear"), sh("seq 20000; echo plum; seq 20000"),
                                  search]).server.results
    assert found.strip() == "20001: plum" and "Nothing holds" in absent


def test_forced_colours_do_not_reach_the_model(desk):
    coloured = r"printf '\033[32m.\033[0m\033[1;31mF\033[0m\033[K\n'"
    plain, shown = desk.run([sh(coloured), sh(coloured + " | cat -v")]).server.results
    assert plain == ".F\n[exit code 0]\nColour codes were left out; cat -v shows them."
    assert shown.startswith("^[[32m.") and "left out" not in shown


def test_cargo_add_without_a_network_is_told_of_hosts(desk):
    said = "echo 'error: the crate `itoa` could not be found in registry index.'; false"
    assert "run it again with hosts" in desk.run([sh(said)]).server.results[0]


def test_an_environment_on_the_path_brings_its_python(desk):
    desk.write({"built/bin/python3": "#!/bin/sh\necho ran\n", "built/lib/python3.12/os.py": "",
                "tools/pyvenv.cfg": f"home = {desk.home}/built/bin\n"}, desk.home)
    desk.shell("chmod +x built/bin/python3; mkdir tools/bin;"
               "ln -s $PWD/built/bin/python3 tools/bin/its-python", desk.home)
    desk.env["PATH"] += f":{desk.home}/tools/bin"
    assert desk.run([sh("its-python")]).server.results[0].startswith("ran")
