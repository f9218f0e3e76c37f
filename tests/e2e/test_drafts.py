"""A weak model on llama.cpp works a change out in a plain chat, and belay makes the calls."""
from harness import Raw, sh, sse, tool

SETTINGS = "; Sizes\n[a]\nsize = 1\n\n[b]\nport = 2\nsize = 1\n"
SUMS = "def double(n):\n    return n + 2\n\n\ndef half(n):\n    return n - 2\n"


def llama(text="", reason="stop", model="small.gguf"):
    head = {"model": model, "system_fingerprint": "b6700-3df2244"}
    return Raw(sse({**head, "choices": [{"delta": {"role": "assistant"}}]},
                   {**head, "choices": [{"delta": {"content": text}, "finish_reason": reason}]}))


def drafted(desk, task, *drafts, script=()):
    """The server answers a request without tools as it does one for a summary."""
    left = iter(drafts)
    server = desk.serve([llama("Never read."), *script], summary=lambda _: next(left))
    return desk.run(server, "--accept", task=task)


def test_a_block_goes_where_it_fits(desk):
    desk.commit({"x.ini": SETTINGS.replace("\n", "\r\n")})
    run = drafted(desk, "Set the size of b to 5 in x.ini.", llama(
        "It has:\n```\nsize = 1\n```\n1. So:\n   ```ini\n   [b]\n   port = 2\n   size = 5\n   ```"))
    assert desk.read("x.ini") == (SETTINGS[:-2] + "5\n").replace("\n", "\r\n")
    (dropped, last), (draft,) = run.server.requests, run.server.summaries
    assert "port = 2" in draft.text and last.tools == dropped.tools
    assert "Never read" not in run.out


def test_a_block_with_no_sure_place_is_left_to_the_model(desk):
    desk.commit({"x.ini": SETTINGS, "sums.py": SUMS})
    for name, block in [("x.ini", "size = 5"), ("sums.py", "print('hello')"),
                        ("sums.py", "def double(n):\n    # ...\n    return n * 2"),
                        ("sums.py", "def double(n):\n    pass")]:
        run = drafted(desk, f"Fix {name}.", llama(f"```\n{block}\n```"))
        assert not run.events("call") and "No file has changed" in run.events("note")[0]["text"]


def test_a_definition_goes_only_if_the_task_says_so(desk):
    desk.commit({"sums.py": SUMS})
    block = "```python\ndef double2(n):\n    return n + 2\n```"
    run = drafted(desk, "Add double2 to sums.py.", llama(block))
    assert not run.events("call") and desk.read("sums.py") == SUMS
    drafted(desk, "Rename double to double2 in sums.py.", llama(block))
    assert desk.read("sums.py") == SUMS.replace("double", "double2")


def test_the_model_hears_of_a_block_that_was_left_out(desk):
    desk.commit({"sums.py": SUMS})
    run = drafted(desk, "In sums.py, make both functions return what they say.", llama(
        "```python\ndef double(n):\n    return n * 2\n```\n```python\nreturn n // 2\n```"))
    assert desk.read("sums.py") == SUMS.replace("+", "*")
    assert "`return n // 2` was not applied" in run.server.requests[-1].text


def test_a_server_named_as_llama_cpp_gets_a_draft_first(desk):
    desk.commit({"sums.py": SUMS})
    desk.configure("[model]\nweak = true\n")
    server = desk.serve([], summary=lambda _: llama("```\ndef double(n):\n    return n * 2\n```"))
    desk.run(server, "--accept", "--provider", "llama.cpp", task="Fix sums.py.")
    assert desk.read("sums.py") == SUMS.replace("+", "*")


def test_a_new_file_is_written_or_worked_out(desk):
    desk.commit({"n.csv": "1\n2\n"})
    script = "open('sum.json', 'w').write(str(sum(map(int, open('n.csv')))))"
    drafted(desk, "Write sum.json from n.csv.",
            llama(f"```python\n{script}\n```\nsum.json is then:\n```json\n4\n```"))
    run = drafted(desk, "Write hi.py.", llama("Think.\n```python\nprint(", "length"),
                  llama('```python\nprint("hi")\n```\n```sh\nrm n.csv\n```'))
    assert [desk.read(name) for name in ("sum.json", "hi.py")] == ["3", 'print("hi")\n']
    assert run.server.summaries[1].texts("assistant") == ["Think."]
    assert [event["name"] for event in run.events("call")] == ["write_file"]


def test_failing_tests_are_shown_until_they_pass(desk):
    tests = ("import unittest\nfrom sums import *\n\n\nclass T(unittest.TestCase):\n"
             "    def test(self):\n        self.assertEqual((double(3), half(8)), (6, 4))\n")
    desk.commit({"sums.py": SUMS, "test_sums.py": tests})
    command = "python3 -B -m unittest test_sums.py"
    run = drafted(desk, "The tests in test_sums.py fail. Fix sums.py.",
                  llama("```python\ndef double(n):\n    return n * 2\n```\n"
                        f"```python\n{tests.replace('(6, 4)', '(6, 6)')}```"),
                  llama("```python\ndef half(n):\n    return n // 2\n```"), script=[sh(command)])
    assert command in run.server.requests[1].text
    assert "(6, 6) != (6, 4)" in run.server.summaries[1].text
    assert desk.read("sums.py") == SUMS.replace("+", "*").replace("-", "//")
    assert desk.read("test_sums.py") == tests and run.events("result")[-1]["ok"]


def test_a_drafts_calls_meet_the_rules(desk):
    desk.configure("[rules]\ndeny = tool: write_file\n")
    run = drafted(desk, "Write hi.txt.", llama("```\nhi\n```"))
    assert run.events("result")[0]["error"] == "refused" and desk.read("hi.txt") is None


def test_no_draft_is_asked_where_it_would_lack_something(desk):
    desk.commit({"x.ini": SETTINGS, "big.txt": "big\n" * 9000})
    edit = tool("write_file", path="new.txt", content="new\n")
    for task, model in [("Fix x.ini.", "large-70b.gguf"), ("Fix x.ini and big.txt.", "small.gguf"),
                        ("Fix x.ini as @README.md says.", "small.gguf"),
                        ("Add a call of os.path.", "small.gguf")]:
        run = desk.run([llama(model=model), edit], task=task)
        assert len(run.server.requests) == 3 and not run.server.summaries, task
    run = desk.run([llama("It has sizes.")], task="What is in x.ini?")
    assert len(run.server.requests) == 1
    run = desk.run([llama(), edit], "--continue", task="Fix that in x.ini.")
    assert len(run.server.requests) == 3 and not run.server.summaries
