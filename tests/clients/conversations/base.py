import uuid
from dataclasses import dataclass

from calls import ISSUE, METADATA, READ, WRITE

TOOLS = [call["name"] for call in (READ, ISSUE, WRITE, METADATA)]
SCHEMA = {"type": "object"}
TIMEOUT = 30


@dataclass
class Reply:
    text: str
    calls: list
    awaits_results: bool
    """Whether the stop reason tells the agent to run tools; with no such reason, any call does."""


class Conversation:
    """A subclass gives `connect`, `declare`, `send`, and the `error` that its SDK raises."""

    def __init__(self, url, streamed):
        self.client = self.connect(url)
        self.streamed = streamed
        self.tools = [self.declare(name) for name in TOOLS]
        # The first turn names the session, so no test inherits another's drift.
        self.messages = [self.user(f"Audit the dependencies ({uuid.uuid4()}).")]

    def turn(self, text="", calls=(), **script):
        """Has the model say this, then answers whatever arrived, ready for the next turn."""
        reply = self.send({"text": text, "calls": list(calls), **script})
        if not reply.calls:
            self.messages.append(self.user("Go on."))
        return reply

    def assert_goes_on(self):
        """The provider checks the history that the SDK built from the replies so far."""
        assert self.turn(calls=[READ]) == Reply("", [READ], awaits_results=True)
        assert self.turn("Done.") == Reply("Done.", [], awaits_results=False)

    def user(self, text):
        return {"role": "user", "content": text}

    @staticmethod
    def status(error):
        return error.status_code
