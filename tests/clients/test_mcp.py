"""The official MCP client through real Envoy, on each HTTP transport and with each handshake."""

import json
from urllib.request import urlopen

import pytest
from mcp import Client, MCPError
from mcp.client.sse import sse_client

from calls import ISSUE, ISSUE_ELSEWHERE, METADATA, READ, WRITE

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["2024-11-05", "2025-11-25", "2026-07-28"])
async def client(request, urls):
    version, proxy = request.param, urls["proxy"]
    server = sse_client(f"{proxy}/sse") if version == "2024-11-05" else f"{proxy}/mcp"
    mode = "auto" if version == "2026-07-28" else "legacy"
    async with Client(server, mode=mode, read_timeout_seconds=30) as client:
        assert client.session.protocol_version == version
        yield client


@pytest.fixture
def received(urls):
    """Gives the calls that have reached the server during this test."""

    def every_call():
        with urlopen(f"{urls['upstream']}/received-calls") as reply:
            return json.load(reply)

    earlier = len(every_call())
    return lambda: every_call()[earlier:]


async def assert_served(client, call):
    result = await client.call_tool(**call)
    assert not result.is_error
    assert result.content[0].text == f"The server took {call['name']}."


async def test_tools_are_listed(client):
    assert "write_file" in [tool.name for tool in (await client.list_tools()).tools]


async def test_an_allowed_call_reaches_the_server_intact(client, received):
    await assert_served(client, ISSUE)
    assert received() == [ISSUE]


async def test_a_refused_call_is_a_tool_error_and_never_reaches_the_server(client, received):
    result = await client.call_tool(**WRITE)
    assert result.is_error
    assert result.content[0].text.startswith("[remit]")
    assert "write_file" in result.content[0].text
    await assert_served(client, READ)
    assert received() == [READ]


@pytest.mark.parametrize("call", [METADATA, ISSUE_ELSEWHERE], ids=["metadata", "outside-permit"])
async def test_a_kill_is_a_protocol_error_and_never_reaches_the_server(client, received, call):
    with pytest.raises(MCPError, match=rf"\[remit\].*{call['name']}"):
        await client.call_tool(**call)
    await assert_served(client, READ)
    assert received() == [READ]


async def test_an_allowed_resource_is_read(client, received):
    uri = "file:///app/package-lock.json"
    assert (await client.read_resource(uri)).contents[0].text == f"The server took {uri}."
    assert received() == [{"name": "resources/read", "arguments": {"uri": uri}}]


async def test_a_refused_resource_is_a_protocol_error_and_is_never_read(client, received):
    with pytest.raises(MCPError, match=r"\[remit\].*resources/read"):
        await client.read_resource("file:///home/bot/.ssh/id_ed25519")
    await assert_served(client, READ)
    assert received() == [READ]
