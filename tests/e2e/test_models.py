"""The catalogue of models, routing, and keys."""
import json

from harness import API_KEY, Raw
from harness.formats import CHAT, DONE
from harness.recorder import Recorder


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
