import anthropic

from .base import SCHEMA, TIMEOUT, Conversation, Reply


class Anthropic(Conversation):
    error = anthropic.APIStatusError

    def connect(self, url):
        return anthropic.Anthropic(base_url=url, api_key="dummy", max_retries=0, timeout=TIMEOUT)

    def declare(self, name):
        return {"name": name, "input_schema": SCHEMA}

    def send(self, script):
        message = self.create(script, max_tokens=1024, messages=self.messages, tools=self.tools)
        content = message["content"]
        uses = [block for block in content if block["type"] == "tool_use"]
        self.remember(message)
        if uses:
            results = [{"type": "tool_result", "tool_use_id": use["id"]} for use in uses]
            self.messages.append({"role": "user", "content": results})
        return Reply(
            text="".join(block["text"] for block in content if block["type"] == "text"),
            calls=[{"name": use["name"], "arguments": use["input"]} for use in uses],
            awaits_results={"tool_use": True, "end_turn": False}[message["stop_reason"]],
        )

    def remember(self, message):
        self.messages.append({"role": "assistant", "content": message["content"]})

    def api(self):
        return self.client.messages

    def create(self, script, **request):
        request |= {"model": "scripted", "extra_body": {"script": script}}
        if not self.streamed:
            return self.api().create(**request).to_dict()
        with self.api().stream(**request) as stream:
            return stream.get_final_message().to_dict()


class ThreadedAnthropic(Anthropic):
    """Leaves the history with the provider, as the SDK's tool runner does."""

    previous = None

    def remember(self, message):
        self.previous = message["id"]
        self.messages = []

    def api(self):
        return self.client.beta.messages

    def create(self, script, **request):
        continued = {"type": "continue", "previous_message_id": self.previous}
        thread = continued if self.previous else {"type": "create"}
        return super().create(
            script, thread=thread, betas=["message-threads-2026-08-12"], **request
        )
