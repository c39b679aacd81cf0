import ollama

from .base import SCHEMA, TIMEOUT, Conversation, Reply


class Ollama(Conversation):
    error = ollama.ResponseError

    def connect(self, url):
        return ollama.Client(host=url, timeout=TIMEOUT)

    def declare(self, name):
        return {"type": "function", "function": {"name": name, "parameters": SCHEMA}}

    def send(self, script):
        request = {"tools": self.tools, "options": {"script": script}, "stream": self.streamed}
        reply = self.client.chat("scripted", self.messages, **request)
        chunks = list(reply) if self.streamed else [reply]
        assert chunks[-1].done

        text = "".join(chunk.message.content or "" for chunk in chunks)
        uses = [use for chunk in chunks for use in chunk.message.tool_calls or []]
        self.messages.append({"role": "assistant", "content": text, "tool_calls": uses})
        self.messages += [
            {"role": "tool", "tool_name": use.function.name, "content": "ok"} for use in uses
        ]
        return Reply(text, [use.function.model_dump() for use in uses], bool(uses))
