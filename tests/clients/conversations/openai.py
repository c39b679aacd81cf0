import json

import openai

from .base import SCHEMA, TIMEOUT, Conversation, Reply


class OpenAi(Conversation):
    error = openai.APIError

    def connect(self, url):
        return openai.OpenAI(base_url=f"{url}/v1", api_key="dummy", max_retries=0, timeout=TIMEOUT)

    def request(self, script, **members):
        return {
            "model": "scripted",
            "tools": self.tools,
            "extra_body": {"script": script},
        } | members


class OpenAiChat(OpenAi):
    def declare(self, name):
        return {"type": "function", "function": {"name": name, "parameters": SCHEMA}}

    def send(self, script):
        request = self.request(script, messages=self.messages)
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
            calls=[as_call(use.function) for use in uses],
            awaits_results={"tool_calls": True, "stop": False}[choice.finish_reason],
        )


class Responses(OpenAi):
    """Sends every earlier item again."""

    previous = openai.omit

    def declare(self, name):
        return {"type": "function", "name": name, "parameters": SCHEMA, "strict": False}

    def send(self, script):
        request = self.request(script, input=self.messages, previous_response_id=self.previous)
        response = (
            self.stream(request) if self.streamed else self.client.responses.create(**request)
        )
        assert response.status == "completed"

        uses = [item for item in response.output if item.type == "function_call"]
        self.remember(response)
        self.messages += [
            {"type": "function_call_output", "call_id": use.call_id, "output": "ok"} for use in uses
        ]
        return Reply(response.output_text, [as_call(use) for use in uses], bool(uses))

    def stream(self, request):
        with self.client.responses.stream(**request) as stream:
            events = list(stream)
            response = stream.get_final_response()
        # Some clients act on the events and others on the snapshot, so the two must agree.
        done = [event.item for event in events if event.type == "response.output_item.done"]
        assert [(item.type, item.id) for item in done] == [(i.type, i.id) for i in response.output]
        deltas = [event.delta for event in events if event.type == "response.output_text.delta"]
        assert "".join(deltas) == response.output_text
        return response

    def remember(self, response):
        self.messages += response.output


class StoredResponses(Responses):
    """Leaves the history with the provider, which remembers the calls that were refused."""

    def remember(self, response):
        self.previous = response.id
        self.messages = []


def as_call(function):
    return {"name": function.name, "arguments": json.loads(function.arguments)}
