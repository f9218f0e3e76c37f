"""What a company puts between belay and a model: headers, certificates, proxies and their cache."""
import json

from harness import Raw, refusal
from harness.formats import CHAT, DONE, MESSAGES, SAID, calling, chat, talk
from harness.recorder import Recorder
from harness.tls import self_signed

MARK = {"type": "ephemeral"}


def test_headers_and_body(desk):
    server = Recorder(desk, {CHAT: iter([DONE, Raw(b"Bad pass-0123456789", 401)])})
    desk.env["PASS"] = "pass-0123456789"
    desk.configure(f"[provider work]\nbase_url = {server.url}\nkey_env = OPENAI_API_KEY\n"
                   "headers = Cookie: a=1; b=2; authorization: Basic ${PASS};\n"
                   'body = {"top_k": 5, "stream_options": {"more": 1}, "model": null}\n')
    desk.belay("run", "--model", "work:m", "Go.")
    [visit] = server.at(CHAT)
    assert visit.headers["cookie"] == "a=1; b=2"
    assert visit.headers["authorization"] == "Basic pass-0123456789"
    assert visit.json["top_k"] == 5 and "model" not in visit.json
    assert visit.json["stream_options"] == {"include_usage": True, "more": 1}
    run = desk.belay("run", "--json", "--model", "work:m", "Use pass-0123456789", expect=5)
    assert "Bad [key]" in run.out and "pass-0123456789" not in run.out


def test_headers_stay_away_from_a_host_that_the_project_chose(desk):
    server = Recorder(desk, {CHAT: DONE})
    desk.configure('[provider custom]\nheaders = {"X-Team": "blue"}\nbody = {"team": "blue"}\n')
    desk.belay("run", "--base-url", server.url, "--model", "m", "Go.")
    assert server.at(CHAT)[0].headers["x-team"] == "blue"
    desk.commit({".belay/config": f"[model]\nbase_url = {server.url}\nname = m\n"})
    desk.belay("trust", input="y\n")
    desk.belay("run", "Go.")
    assert "blue" not in repr(server.at(CHAT)[1])


def test_a_private_authority(desk):
    tls, cert = self_signed(desk)
    server = Recorder(desk, {CHAT: DONE}, tls)
    command = ["run", "--base-url", server.url, "--model", "m", "Go."]
    refused = desk.belay(*command, expect=5)
    assert "ca_file" in refused.out + refused.err and not server.visits
    desk.env["SSL_CERT_FILE"] = str(cert)
    desk.belay(*command)
    del desk.env["SSL_CERT_FILE"]
    desk.configure(f"[provider custom]\nca_file = {cert}\n")
    desk.belay(*command)


def test_anthropics_variables(desk):
    server = Recorder(desk, {f"/team{MESSAGES}": SAID})
    desk.env.update(ANTHROPIC_BASE_URL=f"{server.root}/team/", ANTHROPIC_AUTH_TOKEN="gate-token",
                    ANTHROPIC_API_KEY="own-key", ANTHROPIC_CUSTOM_HEADERS="X-A: 1\nX-B: 2")
    desk.belay("run", "--model", "anthropic:m", "Go.")
    headers = server.at(f"/team{MESSAGES}")[0].headers
    assert headers["authorization"] == "Bearer gate-token" and headers["x-b"] == "2"
    assert "own-key" not in repr(server.visits)


def test_claude_behind_litellm_is_cached_and_priced(desk):
    desk.configure("[model]\ncache = 1h\n")
    info = {"data": [{"model_name": "m", "litellm_params": {"model": "bedrock/claude-x"},
                      "model_info": {"max_input_tokens": 50000, "input_cost_per_token": 1e-6,
                                     "output_cost_per_token": 1e-5}}]}
    usage = {"prompt_tokens": 1000, "cache_creation_input_tokens": 900}
    run, server = talk(desk, "chinaapi", CHAT, [chat(calling(), usage=usage), DONE],
                       pages={"/v1/model/info": info})
    hour = {**MARK, "ttl": "1h"}
    first, second = server.bodies(CHAT)
    assert [message["content"][-1]["cache_control"] for message in first["messages"]] == [hour] * 2
    assert second["messages"][-1]["cache_control"] == hour
    assert json.dumps(second).count("cache_control") == 2
    assert run.events("model")[0]["window"] == 50000
    assert abs(run.events("reply")[0]["usage"]["cost"] - (100 + 900 * 2) / 1e6) < 1e-9


def test_cache_marks_give_way_step_by_step(desk):
    desk.configure("[model]\ncache = 1h\n")
    extra = refusal(400, "cache_control: Extra inputs are not permitted")
    _, server = talk(desk, "anthropic", MESSAGES,
                     [refusal(400, "cache_control.ttl: not permitted"), extra, extra, SAID])
    hour, short, on_blocks, plain = server.bodies(MESSAGES)
    assert hour["cache_control"]["ttl"] == "1h" and short["cache_control"] == MARK
    assert "cache_control" not in on_blocks
    assert on_blocks["messages"][-1]["content"][-1]["cache_control"] == MARK
    assert "cache_control" not in json.dumps(plain)
