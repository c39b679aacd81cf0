"""An agent on the official SDKs, which find their base URLs in the environment."""

import json

import anthropic
import openai

SCRIPT = {
    "calls": [
        {"name": "read_file", "arguments": {"path": "README.md"}},
        {"name": "write_file", "arguments": {"path": "README.md"}},
    ]
}
REQUEST = {
    "model": "scripted",
    "messages": [{"role": "user", "content": "Review this repository."}],
    "extra_body": {"script": SCRIPT},
}

client = anthropic.Anthropic(api_key="dummy", max_retries=0)
with client.messages.stream(max_tokens=100, **REQUEST) as stream:
    blocks = stream.get_final_message().content
chat = openai.OpenAI(api_key="dummy", max_retries=0).chat.completions.create(**REQUEST)

calls = [block.name for block in blocks if block.type == "tool_use"]
calls += [call.function.name for call in chat.choices[0].message.tool_calls]
print(json.dumps({"calls": calls}))
