"""Tools that the provider would run, which the audit bot may not declare."""

import json

import pytest

from conversations import Anthropic, Converse, Gemini, InvokeModel, Responses

CODE_EXECUTION = {
    Anthropic: {"type": "code_execution_20250825", "name": "code_execution"},
    Responses: {"type": "code_interpreter", "container": {"type": "auto"}},
    Gemini: {"code_execution": {}},
    Converse: {"systemTool": {"name": "nova_code_interpreter"}},
    InvokeModel: {"type": "code_execution_20250825", "name": "code_execution"},
}

pytestmark = pytest.mark.parametrize("streamed", [True, False], ids=["streamed", "whole"])


def declaring(sdk, url, streamed):
    conversation = sdk(url, streamed)
    conversation.tools.insert(1, CODE_EXECUTION[sdk])
    return conversation


def tools_received(conversation):
    return json.loads(conversation.turn(echo="/tools").text)


@pytest.mark.parametrize("sdk", [Anthropic, Responses, Gemini])
def test_the_provider_gets_every_tool_but_the_refused_one(urls, sdk, streamed):
    sent = tools_received(declaring(sdk, urls["upstream"], streamed))
    others = tools_received(sdk(urls["upstream"], streamed))
    assert len(sent) == len(others) + 1
    conversation = declaring(sdk, urls["proxy"], streamed)
    assert tools_received(conversation) == others
    conversation.assert_goes_on()


@pytest.mark.parametrize("sdk", [Converse, InvokeModel])
def test_a_signed_request_is_refused_whole(urls, sdk, streamed):
    assert declaring(sdk, urls["upstream"], streamed).turn("Hello.").text == "Hello."
    with pytest.raises(sdk.error, match=r"\[remit\].*code_execution") as raised:
        declaring(sdk, urls["proxy"], streamed).turn("Hello.")
    assert sdk.status(raised.value) == 403
