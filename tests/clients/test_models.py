"""The official model SDKs through real Envoy."""

import pytest

from calls import ISSUE, METADATA, READ, WRITE
from conversations import SDKS, Reply

TEXT = "Let me look — un instant. "

pytestmark = pytest.mark.parametrize("sdk", SDKS)
both_ways = pytest.mark.parametrize("streamed", [True, False], ids=["streamed", "whole"])


@both_ways
def test_allowed_calls_arrive_intact(urls, sdk, streamed):
    conversation = sdk(urls["proxy"], streamed)
    assert conversation.turn(TEXT, [READ, ISSUE]) == Reply(TEXT, [READ, ISSUE], awaits_results=True)
    conversation.assert_goes_on()


@both_ways
@pytest.mark.parametrize("text", [TEXT, ""], ids=["after-text", "alone"])
def test_a_refused_call_arrives_as_text(urls, sdk, streamed, text):
    conversation = sdk(urls["proxy"], streamed)
    reply = conversation.turn(text, [WRITE])
    assert (reply.calls, reply.awaits_results) == ([], False)
    before, refusal = reply.text.split("[remit]")
    assert before.strip() == text.strip()
    assert "write_file" in refusal
    conversation.assert_goes_on()


@both_ways
@pytest.mark.parametrize("position", [0, 1, 2])
def test_calls_beside_a_refused_one_go_on(urls, sdk, streamed, position):
    conversation = sdk(urls["proxy"], streamed)
    calls = [READ, ISSUE]
    calls.insert(position, WRITE)
    reply = conversation.turn(TEXT, calls)
    assert (reply.calls, reply.awaits_results) == ([READ, ISSUE], True)
    assert reply.text.count("[remit]") == 1
    conversation.assert_goes_on()


@both_ways
@pytest.mark.parametrize("beside", [[], [READ]], ids=["alone", "beside-another"])
def test_under_tool_error_a_refused_call_carries_only_the_reason(
    tool_error_proxy, sdk, streamed, beside
):
    conversation = sdk(tool_error_proxy, streamed)
    reply = conversation.turn(TEXT, [WRITE, *beside])
    reason = reply.calls[0]["arguments"]["reason"]
    swapped = {"name": "remit_refused", "arguments": {"reason": reason}}
    assert reply == Reply(TEXT, [swapped, *beside], awaits_results=True)
    assert reason.startswith("[remit]")
    assert "write_file" in reason
    conversation.assert_goes_on()


def test_a_kill_in_a_stream_raises_the_api_error(urls, sdk):
    conversation = sdk(urls["proxy"], streamed=True)
    with pytest.raises(sdk.error, match=r"\[remit\].*http_get"):
        conversation.turn(TEXT, [METADATA, READ])
    conversation.assert_goes_on()


def test_a_kill_in_a_whole_reply_turns_every_call_into_text(urls, sdk):
    conversation = sdk(urls["proxy"], streamed=False)
    reply = conversation.turn(TEXT, [READ, METADATA, ISSUE])
    assert (reply.calls, reply.awaits_results) == ([], False)
    assert "[remit]" in reply.text
    assert "http_get" in reply.text
    conversation.assert_goes_on()


@both_ways
def test_without_the_proxy_the_same_calls_arrive(urls, sdk, streamed):
    reply = sdk(urls["upstream"], streamed).turn(TEXT, [WRITE, METADATA, ISSUE])
    assert reply == Reply(TEXT, [WRITE, METADATA, ISSUE], awaits_results=True)


@both_ways
def test_the_providers_error_reaches_the_sdk(urls, sdk, streamed):
    conversation = sdk(urls["proxy"], streamed)
    conversation.turn(calls=[READ])
    conversation.messages[-1] = conversation.user("Never mind the result.")
    with pytest.raises(sdk.error, match="has no result in the next turn") as raised:
        conversation.turn("Done.")
    assert sdk.status(raised.value) == 400
