from google import genai
from google.genai import errors, types

from .base import SCHEMA, TIMEOUT, Conversation, Reply


class Gemini(Conversation):
    error = errors.APIError

    def connect(self, url):
        options = {"base_url": url, "timeout": TIMEOUT * 1000}
        return genai.Client(api_key="dummy", vertexai=False, http_options=options)

    def declare(self, name):
        return {"function_declarations": [{"name": name, "parameters_json_schema": SCHEMA}]}

    def user(self, text):
        return types.UserContent(text)

    def send(self, script):
        config = {"tools": self.tools, "http_options": {"extra_body": {"script": script}}}
        *history, last = self.messages
        chat = self.client.chats.create(model="scripted", config=config, history=history)
        if self.streamed:
            chunks = list(chat.send_message_stream(last.parts))
        else:
            chunks = [chat.send_message(last.parts)]
        assert chunks[-1].candidates[0].finish_reason == "STOP"

        # The curated history is what a chat sends. It leaves out a reply that it finds invalid.
        self.messages = chat.get_history(curated=True)
        assert self.messages == chat.get_history()
        parts = [part for chunk in chunks for part in chunk.parts]
        calls = join([part.function_call for part in parts if part.function_call])
        if calls:
            results = [
                types.Part.from_function_response(name=c["name"], response={}) for c in calls
            ]
            self.messages.append(types.UserContent(results))
        return Reply("".join(part.text or "" for part in parts), calls, bool(calls))

    @staticmethod
    def status(error):
        return error.code


def join(fragments):
    """The SDK leaves it to its user to put streamed arguments together."""
    calls = []
    for fragment in fragments:
        if fragment.name:
            calls.append({"name": fragment.name, "arguments": dict(fragment.args or {})})
        for argument in fragment.partial_args or []:
            calls[-1]["arguments"][argument.json_path.removeprefix("$.")] = argument.string_value
    return calls
