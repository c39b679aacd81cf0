"""The text and the client-run calls in what an SDK gave its user, whatever the SDK's language."""

import json
from dataclasses import dataclass, field

# Responses items that the client acts on, with the field that says what to do.
CLIENT_ITEMS = {
    "apply_patch_call": "operation",
    "computer_call": "action",
    "custom_tool_call": "input",
    "function_call": "arguments",
    "local_shell_call": "action",
    "mcp_approval_request": "arguments",
    "shell_call": "action",
}


@dataclass
class Call:
    id: str | None
    name: str
    arguments: object


@dataclass
class Reading:
    error: dict | None
    text: str = ""
    calls: list = field(default_factory=list)
    streaming: dict = field(default_factory=dict, repr=False)
    """The calls that later fragments may add to, by their index in the stream."""

    @classmethod
    def of(cls, dialect, values, error):
        reading = cls(error)
        for value in values:
            DIALECTS[dialect](reading, value)
        for call in reading.calls:
            call.arguments = parsed(call.arguments)
        return reading

    def say(self, text):
        if isinstance(text, str):
            self.text += text

    def begin(self, index, call_id, name, arguments):
        self.streaming[index] = Call(call_id, name, arguments)
        self.calls.append(self.streaming[index])

    def extend(self, index, fragment):
        """The first fragment replaces the empty object that a call began with."""
        if fragment and (call := self.streaming.get(index)):
            call.arguments = (call.arguments if isinstance(call.arguments, str) else "") + fragment


def parsed(arguments):
    try:
        return json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {}
    except ValueError:
        return arguments


def anthropic(reading, value):
    index, delta = value.get("index"), value.get("delta", {})
    blocks = value.get("message", value).get("content") or [value.get("content_block", {})]
    for block in blocks:
        reading.say(block.get("text"))
        if block.get("type") == "tool_use":
            reading.begin(index, block["id"], block["name"], block.get("input"))
    reading.say(delta.get("text"))
    reading.extend(index, delta.get("partial_json"))


def converse(reading, value):
    event = value.get("contentBlockStart") or value.get("contentBlockDelta") or {}
    index, delta = event.get("contentBlockIndex"), event.get("delta", {})
    for block in (
        value.get("output", {}).get("message", {}).get("content", [event.get("start", {})])
    ):
        reading.say(block.get("text"))
        if (use := block.get("toolUse")) and use.get("type") != "server_tool_use":
            reading.begin(index, use["toolUseId"], use["name"], use.get("input"))
    reading.say(delta.get("text"))
    reading.extend(index, delta.get("toolUse", {}).get("input"))


def gemini(reading, value):
    for candidate in value.get("candidates", []):
        for part in candidate.get("content", {}).get("parts", []):
            reading.say(part.get("text"))
            if (call := part.get("functionCall")) is None:
                continue
            # A nameless fragment that follows no call counts as one, so that a leak of it shows.
            if call.get("name") or not reading.calls:
                reading.begin(None, call.get("id"), call.get("name"), call.get("args") or {})
            for piece in call.get("partialArgs", []):
                reading.calls[-1].arguments.setdefault("partialArgs", []).append(piece)


def ollama(reading, value):
    reading.say(value["message"].get("content"))
    for call in value["message"].get("tool_calls", []):
        reading.begin(None, None, call["function"]["name"], call["function"]["arguments"])


def chat(reading, value):
    for choice in value.get("choices") or []:
        message = choice.get("message") or choice.get("delta") or {}
        content = message.get("content")
        for part in content if isinstance(content, list) else [{"text": content}]:
            reading.say(part.get("text"))
        legacy = [{"function": message["function_call"]}] if message.get("function_call") else []
        for call in filter(None, (message.get("tool_calls") or []) + legacy):
            body = call["custom"] if call.get("type") == "custom" else call.get("function") or {}
            index = (choice.get("index"), call.get("index"))
            known = reading.streaming.get(index) if "message" not in choice else None
            if not known or (body.get("name") and call.get("id") not in (None, "", known.id)):
                reading.begin(index, call.get("id"), body.get("name"), "")
            reading.extend(index, body.get("arguments") or body.get("input"))


def responses(reading, value):
    """Of a stream's events, reads the finished items, as clients without the helper do."""
    done = [value["item"]] if value.get("type") == "response.output_item.done" else []
    for item in value.get("output") or done:
        kind = item["type"]
        if kind == "message":
            for part in item.get("content") or []:
                reading.say(part.get("text"))
        hosted = (item.get("environment") or {}).get("type", "local") != "local"
        if item.get("execution") == "client" or (kind in CLIENT_ITEMS and not hosted):
            arguments = item.get(CLIENT_ITEMS.get(kind, "arguments")) or item.get("actions")
            name = item.get("name") or kind.removesuffix("_call")
            reading.begin(None, item.get("call_id") or item.get("id"), name, arguments)


DIALECTS = {
    "anthropic": anthropic,
    "bedrock-converse": converse,
    "bedrock-invoke": anthropic,
    "gemini": gemini,
    "ollama": ollama,
    "openai-chat": chat,
    "openai-responses": responses,
}
