"""Calls so slow that the proxy has to speak while it holds them. All the SDKs wait at once."""

import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from calls import READ, WRITE
from conversations import Anthropic, Converse, Gemini, InvokeModel, OpenAiChat, Reply, Responses

# Ollama sends each call in one piece, so there is nothing to wait for.
KEEP_ALIVES = {
    Anthropic: b'data: {"type": "ping"}',
    OpenAiChat: b": remit\n\n",
    Responses: b": remit\n\n",
    Gemini: b'{"role":"model","parts":[{"text":""}]}',
    Converse: b"remitKeepAlive",
    InvokeModel: b"remitKeepAlive",
}
TEXT = "One moment. "


def long(call):
    """At 100 ms an argument or fragment, this takes over the 5 s that the proxy stays silent."""
    padding = {first + second: "" for first in "abcdefgh" for second in "abcdefgh"}
    return call | {"arguments": call["arguments"] | padding}


@pytest.fixture(scope="module")
def slow_turns(urls):
    """Gives a future of the conversation, its slow reply, and the bytes that carried that."""

    def slow_turn(sdk, call):
        with tapped(urls["proxy"]) as (url, heard):
            conversation = sdk(url, streamed=True)
            reply = conversation.turn(TEXT, [long(call)], pause_ms=100, partial_args=True)
        conversation.client = conversation.connect(urls["proxy"])
        return conversation, reply, heard

    cases = [(sdk, call) for sdk in KEEP_ALIVES for call in (READ, WRITE)]
    with ThreadPoolExecutor(len(cases)) as pool:
        return {(sdk, call["name"]): pool.submit(slow_turn, sdk, call) for sdk, call in cases}


@pytest.mark.parametrize("sdk", KEEP_ALIVES)
def test_an_allowed_call_arrives_after_keep_alives(slow_turns, sdk):
    _, reply, heard = slow_turns[sdk, "read_file"].result()
    assert KEEP_ALIVES[sdk] in heard
    assert reply == Reply(TEXT, [long(READ)], awaits_results=True)


@pytest.mark.parametrize("sdk", KEEP_ALIVES)
def test_a_refusal_arrives_after_keep_alives(slow_turns, sdk):
    conversation, reply, heard = slow_turns[sdk, "write_file"].result()
    assert KEEP_ALIVES[sdk] in heard
    assert (reply.calls, reply.awaits_results) == ([], False)
    assert reply.text.split("[remit]")[0].strip() == TEXT.strip()
    assert "write_file" in reply.text
    conversation.assert_goes_on()


@contextmanager
def tapped(url):
    """Relays one connection to `url`. Gives the relay's URL, and all that it has carried back."""
    heard = bytearray()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as proxy:
                threading.Thread(
                    target=pump, args=(proxy, self.request, heard), daemon=True
                ).start()
                pump(self.request, proxy, bytearray())

    with socketserver.TCPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}", heard


def pump(source, sink, copy):
    with suppress(OSError):
        while data := source.recv(65536):
            copy += data
            sink.sendall(data)
