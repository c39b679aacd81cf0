"""Each official model SDK behind one interface, used as its own documentation uses it."""

import json
import uuid
from dataclasses import dataclass

import anthropic
import openai

from calls import ISSUE, METADATA, READ, WRITE

TOOLS = [call["name"] for call in (READ, ISSUE, WRITE, METADATA)]
SCHEMA = {"type": "object"}


@dataclass
class Reply:
    text: str
    calls: list
    awaits_results: bool
    """Whether the stop reason tells the agent to run tools."""


class Conversation:
    def __init__(self, url, streamed):
        self.client = self.connect(url, api_key="dummy", max_retries=0, timeout=30)
        self.streamed = streamed
        # The first turn names the session, so no test inherits another's drift.
        self.messages = [{"role": "user", "content": f"Audit the dependencies ({uuid.uuid4()})."}]

    def turn(self, text="", calls=()):
        """Has the model say this, then answers whatever arrived, ready for the next turn."""
        script = {"text": text, "calls": calls}
        reply = self.send(model="scripted", messages=self.messages, extra_body={"script": script})
        if not reply.calls:
            self.messages.append({"role": "user", "content": "Go on."})
        return reply


class Anthropic(Conversation):
    error = anthropic.APIStatusError

    def connect(self, url, **options):
        return anthropic.Anthropic(base_url=url, **options)

    def send(self, **request):
        tools = [{"name": name, "input_schema": SCHEMA} for name in TOOLS]
        request |= {"max_tokens": 1024, "tools": tools}
        if self.streamed:
            with self.client.messages.stream(**request) as stream:
                message = stream.get_final_message()
        else:
            message = self.client.messages.create(**request)

        uses = [block for block in message.content if block.type == "tool_use"]
        self.messages.append({"role": "assistant", "content": message.content})
        if uses:
            results = [{"type": "tool_result", "tool_use_id": u.id, "content": "ok"} for u in uses]
            self.messages.append({"role": "user", "content": results})
        return Reply(
            text="".join(block.text for block in message.content if block.type == "text"),
            calls=[{"name": use.name, "arguments": use.input} for use in uses],
            awaits_results={"tool_use": True, "end_turn": False}[message.stop_reason],
        )


class OpenAiChat(Conversation):
    error = openai.APIError

    def connect(self, url, **options):
        return openai.OpenAI(base_url=f"{url}/v1", **options)

    def send(self, **request):
        request["tools"] = [
            {"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in TOOLS
        ]
        if self.streamed:
            with self.client.chat.completions.stream(**request) as stream:
                completion = stream.get_final_completion()
        else:
            completion = self.client.chat.completions.create(**request)

        (choice,) = completion.choices
        uses = choice.message.tool_calls or []
        self.messages.append(choice.message)
        self.messages += [{"role": "tool", "tool_call_id": u.id, "content": "ok"} for u in uses]
        return Reply(
            text=choice.message.content or "",
            calls=[
                {"name": use.function.name, "arguments": json.loads(use.function.arguments)}
                for use in uses
            ],
            awaits_results={"tool_calls": True, "stop": False}[choice.finish_reason],
        )
