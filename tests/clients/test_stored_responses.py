"""A response that is fetched again later still holds the calls that the provider made."""

from calls import READ, WRITE
from conversations import StoredResponses


def test_a_fetched_response_is_judged_too(urls):
    conversation = StoredResponses(urls["proxy"], streamed=False)
    conversation.turn(calls=[WRITE, READ])

    def fetch(url):
        response = conversation.connect(url).responses.retrieve(conversation.previous)
        calls = [item.name for item in response.output if item.type == "function_call"]
        return calls, response.output_text.count("[remit]")

    assert fetch(urls["upstream"]) == (["write_file", "read_file"], 0)
    assert fetch(urls["proxy"]) == (["read_file"], 1)
