"""The ways in which the official Python SDKs read a reply.

A way yields what the SDK hands to its user: a finished reply, or each event of a stream.
"""

import json
import warnings
from functools import cache

import anthropic
import boto3
import botocore.config
import ollama
import openai
import pydantic
from google import genai

OPTIONS = {"max_retries": 0, "timeout": 30}
MESSAGES = [{"role": "user", "content": "Hello"}]
CLAUDE = {"model": "anthropic.recorded", "max_tokens": 1024, "messages": MESSAGES}
CHAT = {"model": "recorded", "messages": MESSAGES}
RESPONSE = {"model": "recorded", "input": "Hello"}
GEMINI = {"model": "recorded", "contents": "Hello"}
CONVERSE = {"modelId": "recorded", "messages": [{"role": "user", "content": [{"text": "Hello"}]}]}

# The SDKs warn of every field that another vendor's flavour types differently.
warnings.filterwarnings("ignore", "Pydantic serializer warnings")


def read(dialect, streamed, url):
    """For each way, the `values` that it gave as JSON, and the `error` that ended it, if any."""
    connect, whole, streaming = DIALECTS[dialect]
    ways = streaming if streamed else {"whole": whole}
    return {name: attempt(way, connect(url)) for name, way in ways.items()}


def attempt(way, client):
    values, error = [], None
    try:
        for value in way(client):
            values.append(value)
    except Exception as raised:
        error = {"kind": type(raised).__name__, "message": str(raised)}
    return {"values": json.loads(json.dumps(values, default=plain)), "error": error}


def plain(value):
    if not isinstance(value, pydantic.BaseModel):
        return str(value)
    return value.model_dump(by_alias=True, exclude_none=True)


def claude(url):
    return anthropic.Anthropic(base_url=url, api_key="dummy", **OPTIONS).beta.messages


def bedrock_claude(url):
    aws = {"aws_access_key": "dummy", "aws_secret_key": "dummy", "aws_region": "us-east-1"}
    return anthropic.AnthropicBedrock(base_url=url, **aws, **OPTIONS).messages


def gpt(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key="dummy", **OPTIONS)


def gemini(url):
    options = {"base_url": url, "timeout": 30_000}
    return genai.Client(vertexai=False, api_key="dummy", http_options=options)


@cache
def aws_session():
    return boto3.Session("dummy", "dummy", region_name="us-east-1")


def bedrock(url):
    config = botocore.config.Config(retries={"total_max_attempts": 1}, read_timeout=30)
    return aws_session().client("bedrock-runtime", endpoint_url=url, config=config)


def claude_helper(messages):
    with messages.stream(**CLAUDE) as stream:
        yield stream.get_final_message()


def chat_helper(client):
    with client.chat.completions.stream(**CHAT) as stream:
        # Not `get_final_completion`, which raises for any reply that ran out of tokens.
        yield stream.until_done().current_completion_snapshot


def responses_helper(client):
    with client.responses.stream(**RESPONSE) as stream:
        yield stream.get_final_response()


CLAUDE_WAYS = (
    lambda messages: [messages.create(**CLAUDE)],
    {"helper": claude_helper, "events": lambda messages: messages.create(**CLAUDE, stream=True)},
)

# How to connect, the way to read a whole reply, and the ways to read a stream.
DIALECTS = {
    "anthropic": (claude, *CLAUDE_WAYS),
    "bedrock-invoke": (bedrock_claude, *CLAUDE_WAYS),
    "bedrock-converse": (
        bedrock,
        lambda client: [client.converse(**CONVERSE)],
        {"events": lambda client: client.converse_stream(**CONVERSE)["stream"]},
    ),
    "gemini": (
        gemini,
        lambda client: [client.models.generate_content(**GEMINI)],
        {"events": lambda client: client.models.generate_content_stream(**GEMINI)},
    ),
    "ollama": (
        lambda url: ollama.Client(url, timeout=30),
        lambda client: [client.chat(**CHAT)],
        {"events": lambda client: client.chat(**CHAT, stream=True)},
    ),
    "openai-chat": (
        gpt,
        lambda client: [client.chat.completions.create(**CHAT)],
        {
            "helper": chat_helper,
            "events": lambda client: client.chat.completions.create(**CHAT, stream=True),
        },
    ),
    "openai-responses": (
        gpt,
        lambda client: [client.responses.create(**RESPONSE)],
        {
            "helper": responses_helper,
            "events": lambda client: client.responses.create(**RESPONSE, stream=True),
        },
    ),
}
