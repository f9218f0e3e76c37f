"""What an end-to-end test needs. docs/testing.md shows how to write one."""
from .client import Client, Pause, session_folder
from .desk import API_KEY, BELAY, SOURCE, Desk, Process, Run, in_both_modes
from .embeddings import Embeddings
from .server import Call, Raw, Reply, Request, Server, refusal, sh, sse, tool
from .terminal import Terminal
from .waiting import Skip, wait_for

__all__ = ["API_KEY", "BELAY", "SOURCE", "Call", "Desk", "Process", "Raw", "Reply", "Request",
           "Run", "Server", "Skip", "Terminal", "in_both_modes", "refusal", "sh", "sse", "tool",
           "wait_for", "Client", "Pause", "session_folder", "Embeddings"]
