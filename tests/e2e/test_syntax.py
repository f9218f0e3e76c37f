"""What the model learns from tree-sitter: the map, outlines and new syntax errors."""
from harness import sh, tool

PATIENT = "[agent]\nmap_ms = 60000\n"
CART = "class Cart:\n    def total(self):\n        return 1\n\n\ndef load_cart():\n    pass\n"


def test_outline(desk):
    desk.commit({"cart.py": CART})
    results = desk.run([tool("outline", path="cart.py"),
                        tool("outline", path="cart.py", symbol="Cart.total"),
                        tool("outline", path="cart.py", symbol="absent"),
                        tool("outline", path="README.md")]).server.results
    assert "1-3 class Cart:\n  2-3 def total(self):\n6-7 def load_cart():" in results[0]
    assert "return 1" in results[1] and "load_cart" not in results[1]
    assert "does not define absent" in results[2] and "load_cart" in results[2]
    assert "read_file" in results[3]


def test_new_syntax_error_goes_back_at_once(desk):
    desk.commit({"cart.py": CART})
    results = desk.run([tool("edit_file", path="cart.py", old_string="1", new_string="2"),
                        tool("edit_file", path="cart.py", old_string="load_cart()",
                             new_string="load_cart(")]).server.results
    assert "syntax error" not in results[0] and "cart.py:6" in results[1]


def test_the_uses_of_a_name_that_is_gone_are_listed(desk):
    desk.commit({"cart.py": CART, "a.py": "load_cart()\nreload_cart()\n", "b.md": "load_cart\n",
                 "hush.py": "load_cart(7)\n"})
    desk.configure("[gates]\nsecret_files = hush.py\n")
    kept, renamed = desk.run([tool("edit_file", path="cart.py", old_string=old, new_string=new)
                              for old, new in (("1", "2"), ("load_", "get_"))]).server.results
    assert "no longer" not in kept and "name it:\na.py:1:load_cart()\nIf all" in renamed
    assert desk.server.requests[-1].json["tool_choice"] == "required"
    desk.run([sh(renamed.partition("run_command: ")[2])], "--continue", "--accept")
    assert desk.read("a.py") == "get_cart()\nreload_cart()\n"


def test_map_is_in_the_first_request(desk):
    desk.configure(PATIENT)
    desk.commit({"shop/cart.py": CART, "tox.ini": "", "data.ini": ""})
    text = desk.run(["Done."]).server.requests[0].text
    assert "def load_cart()" in text and "tox.ini" in text and "data.ini" not in text
    assert "load_cart" not in desk.server.requests[0].texts("system")[0]


def test_a_map_with_no_time_only_names_the_files(desk):
    desk.configure("[agent]\nmap_ms = 0\n")
    desk.commit({"shop/cart.py": CART})
    text = desk.run(["Done."]).server.requests[0].text
    assert "cart.py" in text and "load_cart" not in text


def test_a_branch_after_an_endif_is_no_definition(desk):
    desk.commit({"a.c": "int f(int x)\n{\n    if (x) {\n    }\n"
                        "#if A\n    else if (x > 1) {\n    }\n"
                        "#endif\n    else if (x) {\n    }\n}\n"})
    said, = desk.run([tool("outline", path="a.c")]).server.results
    assert "int f(" in said and "else" not in said


def test_map_covers_languages_without_a_grammar(desk):
    desk.configure(PATIENT)
    desk.commit({"user.rb": "class User\n  def self.sign_up(key = 'hush')\n  end\nend\n",
                 "Shop.cs": "public sealed class Shop {\n  public async Task<int> Total() {}\n}\n",
                 "site.css": "a { color: red }\n", "logo.png": "class Picture"})
    text = desk.run(["Done."], task="Go.").server.requests[0].text
    assert "Shop.cs\n public sealed class Shop\n public async Task<int> Total\nsite.css\n" in text
    assert "user.rb\n class User\n def self.sign_up\n" in text and "logo" not in text


def test_map_makes_room_for_the_words_of_the_task(desk):
    desk.configure(PATIENT + "map_tokens = 100\n")
    uses = "".join(f"popular_thing_{n}()\n" for n in range(15))
    desk.commit({**{f"lib/m{n}.py": f"def popular_thing_{n}(): pass\n{uses}" for n in range(15)},
                 "x/y/pay.py": "def issueRefund(): pass\n", "x/y/retry_policy.yaml": "a: 1\n"})
    wanted = ("issueRefund", "retry_policy.yaml")
    plain = desk.run(["Done."], task="Go.").server.requests[0].text
    led = desk.run(["Done."], task="Refunds are not retried.").server.requests[0].text
    assert not any(word in plain for word in wanted) and all(word in led for word in wanted)
    assert led.count("popular_thing") > 5


def test_map_names_only_a_few_of_a_folders_data_files(desk):
    desk.configure(PATIENT)
    desk.commit({**{f"data/refund-{n}.json": "{}" for n in range(9)},
                 **{f"lib/other{n}.py": "" for n in range(60)}, "etc/refund.yaml": "a: 1\n"})
    text = desk.run(["Done."], task="Where is a refund?").server.requests[0].text
    assert text.count("data/refund-") == 3 and "etc/refund.yaml" in text
