"""Without the proxy: the scripted provider notices the damage that a bad rewrite would do."""

import pytest

from calls import READ
from conversations import Converse, Gemini, Responses, StoredResponses


def after_a_call(urls, sdk):
    conversation = sdk(urls["upstream"], streamed=False)
    conversation.turn(calls=[READ])
    return conversation


def assert_rejected(conversation, complaint):
    with pytest.raises(conversation.error, match=complaint):
        conversation.turn("Done.")


def test_a_reasoning_item_needs_the_item_after_it(urls):
    conversation = after_a_call(urls, Responses)
    conversation.messages[2:] = [conversation.user("Go on.")]
    assert_rejected(conversation, r"item rs_\w+ was provided without item fc_")


def test_an_item_needs_the_reasoning_before_it(urls):
    conversation = after_a_call(urls, Responses)
    del conversation.messages[1]
    assert_rejected(conversation, r"item fc_\w+ was provided without item rs_")


def test_an_items_id_must_be_the_providers(urls):
    conversation = after_a_call(urls, Responses)
    conversation.messages.append({"id": "msg_mine", "role": "assistant", "content": "No."})
    assert_rejected(conversation, "msg_mine was never issued")


def test_a_previous_response_must_be_the_providers(urls):
    conversation = after_a_call(urls, StoredResponses)
    conversation.previous = "resp_mine"
    assert_rejected(conversation, "resp_mine was never issued")


def test_a_first_call_needs_its_thought_signature(urls):
    conversation = after_a_call(urls, Gemini)
    conversation.messages[1].parts[0].thought_signature = None
    assert_rejected(conversation, "read_file .* lacks its thought signature")


def change_body(request, **_):
    request.body = request.body.replace(b"Audit", b"AUDIT")


def change_header(request, **_):
    request.headers["Content-Type"] = "application/json; charset=utf-8"


@pytest.mark.parametrize("change", [change_body, change_header])
def test_what_sigv4_signed_must_not_change(urls, change):
    conversation = after_a_call(urls, Converse)
    conversation.client.meta.events.register("before-send", change)
    assert_rejected(conversation, "the signature does not match")
