"""The catalogue, routing, keys, and the embedded server with its download."""
import hashlib
import json
import os
import sys
from pathlib import Path

from harness import API_KEY, Pause, Raw, Skip, session_folder, sse, wait_for
from harness.recorder import Recorder

CHAT = "/v1/chat/completions"
DONE = Raw(sse({"choices": [{"delta": {"content": "Done."}, "finish_reason": "stop"}]}))
WEIGHTS = b"GGUF" + bytes(range(256)) * 40
HUB_FILE = "/maker/tiny/resolve/main/tiny.gguf"

# Answers as llama-server does, with its own process id and window as the reply.
LLAMA_SERVER = f"""#!{sys.executable}
import http.server, json, os, sys
option = lambda name: sys.argv[sys.argv.index(name) + 1]
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        keyed = self.headers.get("Authorization") == "Bearer " + os.environ["LLAMA_API_KEY"]
        self.send_response(200 if keyed or self.path == "/health" else 401)
        self.end_headers()
        said = {{"content": option("--ctx-size")}}
        self.wfile.write(json.dumps({{"choices": [{{"message": said}}]}}).encode())
    do_POST = do_GET
if "--verbosity" in sys.argv or os.environ.get("LLAMA_ARG_LOG_VERBOSITY") == "4":
    print("system_info: n_threads = 2 | CPU : SSE3 = 1 |", flush=True)
if option("--model") == "/dev/null":
    sys.exit("there is no model")
open(option("--model") + ".pid", "w").write(str(os.getpid()))
open(option("--model") + ".loads", "a").write(".")
if os.path.getsize(option("--model")) < 10:
    sys.exit("the file is too short")
http.server.HTTPServer((option("--host"), int(option("--port"))), Handler).serve_forever()
"""


def listed(desk, server, *args):
    rows = desk.belay("models", "--json", "--base-url", server.url, *args).json
    return {row["name"]: row for row in rows}


def test_each_servers_catalogue(desk):
    server = Recorder(desk, {"/v1/models": {"data": [
        {"id": "router", "context_length": 1000, "supported_parameters": ["tools"],
         "pricing": {"prompt": "0.000003", "completion": "0.000015"},
         "architecture": {"input_modalities": ["text"]}},
        {"id": "auto", "pricing": {"prompt": "-1", "completion": "-1"}},
        {"id": "novita", "context_size": 2000, "input_token_price_per_m": 2700,
         "output_token_price_per_m": 10000},
        {"id": "vllm", "max_model_len": 3000}, {"id": "groq", "context_window": 4000},
        {"id": "mistral", "max_context_length": 5000, "capabilities": {"vision": True}},
    ]}})
    desk.configure("[model groq]\ncontext_window = 7k\ninput_price = 1\noutput_price = 2\n")
    facts = {name: [row[key] if key != "input_price" or row[key] is None else round(row[key], 6)
                    for key in ("window", "input_price", "tools", "vision")]
             for name, row in listed(desk, server).items()}
    assert facts == {"router": [1000, 3, True, False], "auto": [None] * 4,
                     "novita": [2000, 0.27, None, None], "vllm": [3000, None, None, None],
                     "groq": [7000, 1, None, None], "mistral": [5000, None, None, True]}
    table = desk.belay("models", "--base-url", server.url, "AUTO").out.splitlines()
    assert table[1].split() == ["auto"] + ["unknown"] * 5 and len(table) == 2


def test_loaded_windows(desk):
    instance = {"id": "m", "config": {"context_length": 4096}}
    for path, page in {
        "/props": {"default_generation_settings": {"n_ctx": 4096}},
        "/api/ps": {"models": [{"name": "m:latest", "context_length": 4096}]},
        "/api/v1/models": {"models": [{"key": "m", "max_context_length": 99999,
                                       "loaded_instances": [instance]}]},
    }.items():
        server = Recorder(desk, {"/v1/models": {"data": [{"id": "m"}]}, path: page})
        assert listed(desk, server, "--context-window", "50000")["m"]["window"] == 4096, path


def test_ollama_is_made_to_name_its_window(desk):
    loaded = []
    server = Recorder(desk, {
        "/v1/models": {"data": [{"id": "m:7b"}]}, "/api/ps": lambda _: {"models": loaded},
        "/api/show": {"model_info": {"llama.context_length": 131072}}, CHAT: DONE,
        "/api/generate": lambda _: loaded.append({"name": "m:7b", "context_length": 4096}) or {}})
    run = desk.belay("run", "--json", "--provider", "ollama", "--base-url", server.url, "Go.")
    assert run.events("model")[-1]["window"] == 4096 and "OLLAMA_CONTEXT_LENGTH" in run.out
    assert server.bodies(CHAT)[0]["model"] == "m:7b"


def test_the_public_catalogue(desk):
    described = {"limit": {"context": 64000}, "cost": {"input": 0.5, "output": 2}}
    server = Recorder(desk, {"/v1/models": {"data": [{"id": "m"}]},
                             "/api.json": {"deepseek": {"models": {"m": described}}}})
    desk.configure(f"[model]\ncatalogue_url = {server.root}/api.json\n")
    assert listed(desk, server, "--provider", "deepseek")["m"]["window"] is None
    desk.belay("models", "--refresh")
    row = listed(desk, server, "--provider", "deepseek")["m"]
    assert (row["window"], row["output_price"]) == (64000, 2)
    assert "authorization" not in server.at("/api.json")[0].headers


def test_routing(desk):
    def route(card, expect=0):
        desk.write({"card.json": json.dumps({"goal": "Go.", **card})}, desk.home)
        return desk.belay("run", "--json", "--base-url", desk.server.url, "--card",
                          desk.home / "card.json", expect=expect)
    models = {"blind": ("no", 0.1), "dear": ("yes", 9), "cheap": ("yes", 1), "vague": ("yes", "")}
    desk.configure("[model]\nname = blind\ncontext_window = 100k\n" + "".join(
        f"[model {name}]\nvision = {vision}\ninput_price = {price}\noutput_price = {price}\n"
        for name, (vision, price) in models.items()))
    why = route({"source_modalities": ["image"]}).events("model")[0]["why"]
    assert desk.server.requests[-1].json["model"] == "cheap" and "blind cannot see" in why
    refused = route({"context_requirement": "1m"}, expect=2)
    assert "window of 100000" in refused.out + refused.err


def test_a_key_from_a_command_stays_out_of_sight(desk):
    server = Recorder(desk, {CHAT: iter([Raw(b"Bad key from-the-vault", 401)])})
    desk.configure(f"[provider own]\nbase_url = {server.url}\nkey_command = echo from-the-vault\n")
    run = desk.belay("run", "--json", "--model", "own:m", "Go.", expect=5)
    assert server.at(CHAT)[0].headers["authorization"] == "Bearer from-the-vault"
    assert "Bad key [key]" in run.out
    state = [path for path in desk.stored() if path.is_file()]
    assert state and not any(b"from-the-vault" in path.read_bytes() for path in state)


def test_no_key_goes_to_a_host_that_the_project_chose(desk):
    server = Recorder(desk, {CHAT: DONE})
    desk.commit({".belay/config": f"[model]\nbase_url = {server.url}\nname = m\n"})
    desk.belay("trust", input="y\n")
    desk.belay("run", "Go.")
    assert server.at(CHAT) and API_KEY not in repr(server.visits)


def hub(desk, files, digest=hashlib.sha256(WEIGHTS).hexdigest()):
    moved = Raw(b"", 302, {"Location": "/blob", "X-Linked-ETag": f'"{digest}"'})
    server = Recorder(desk, {HUB_FILE: moved, "/blob": iter(files)})
    desk.env["HF_ENDPOINT"] = server.root
    return server


def install_llama(desk):
    desk.write({"llama-server": LLAMA_SERVER}, desk.root)
    (desk.root / "llama-server").chmod(0o755)
    desk.configure(f"[local]\nserver = {desk.root}/llama-server\n")


def is_gone(model):
    status = Path(f"/proc/{Path(f'{model}.pid').read_text()}/stat")
    try:
        return ") Z" in status.read_text()
    except OSError:
        return True


def test_download_asks_first_and_resumes(desk):
    server = hub(desk, [Raw(WEIGHTS[:999], hang_up=True), Raw(WEIGHTS[999:], 206)])
    install_llama(desk)
    model = ["--provider", "local", "--model", "maker/tiny/tiny.gguf"]
    asked = desk.belay("run", *model, "Go.", expect=2)
    assert "belay models --download" in asked.out + asked.err and not server.visits
    assert "is kept" in desk.belay("models", "--download", *model, expect=5).err
    path = desk.belay("models", "--download", "--json", *model).json["path"]
    assert server.at("/blob")[1].headers["range"] == "bytes=999-"
    assert Path(path).read_bytes() == WEIGHTS

    run = desk.belay("run", "--json", *model, "--context-window", "9000", "Go.")
    assert run.events("reply")[0]["text"] == "9000" and is_gone(path)


def test_a_damaged_download_is_removed(desk):
    hub(desk, [Raw(WEIGHTS + b"!")])
    assert "damaged" in desk.belay("models", "--download", "maker/tiny/tiny.gguf", expect=5).err
    assert not desk.stored("tiny.gguf*")


def test_the_embedded_server_dies_with_belay(desk):
    install_llama(desk)
    model = desk.root / "own.gguf"
    model.write_bytes(b"GGUF")
    failed = desk.belay("run", "--provider", "local", "--model", model, "Go.", expect=5)
    assert "the file is too short" in failed.out + failed.err

    os.unlink(f"{model}.pid")
    model.write_bytes(WEIGHTS)
    process = desk.start("run", "--json", "--provider", "local", "--model", model,
                         "--check", "sleep 600", "Go.")
    process.wait_for_event("reply")
    assert not is_gone(model)
    process.popen.kill()
    wait_for(lambda: is_gone(model), "the server's end")


def test_tries_share_the_embedded_server_and_crash_alone(desk):
    install_llama(desk)
    model, pause = desk.root / "own.gguf", Pause(desk)
    model.write_bytes(WEIGHTS)
    process = desk.start("run", "--json", "--provider", "local", "--model", model, "--tries", "2",
                         "--check", pause.command, *pause.options, "Go.")
    victim = process.wait_for_event("child", action="fork", name="try 1")["child"]
    for name in "try 1", "try 2":
        process.wait_for_event("child", action="step", name=name)
    desk.kill_servers(holding=session_folder(desk, victim) / "lock")
    process.wait_for_event("child", action="end", name="try 1")
    assert not is_gone(model)
    pause.end()
    ranking = process.finish().events("tries")[0]["ranking"]
    assert [(row["name"], row["status"]) for row in ranking] == [("try 2", "verified"),
                                                                 ("try 1", "error")]
    assert Path(f"{model}.loads").read_text() == "." and is_gone(model)


def test_a_slow_build_is_named(desk):
    if not {"avx2", "asimddp"} & {*Path("/proc/cpuinfo").read_text().split()}:
        raise Skip("this processor has no vector instructions to miss")
    install_llama(desk)
    rows = {row["name"]: row for row in desk.belay("doctor", "--json", expect=None).json}
    assert rows["llama.cpp"]["status"] == "limited" and "[local]" in rows["llama.cpp"]["fix"]
    model = desk.root / "own.gguf"
    model.write_bytes(WEIGHTS)
    run = desk.belay("run", "--json", "--provider", "local", "--model", model, "Go.")
    assert any("slow build" in notice["text"] for notice in run.events("notice"))
