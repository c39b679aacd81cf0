"""boto3, whose signatures the provider checks. It leaves a stream's blocks for its user to join."""

import json
import threading

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from .anthropic import Anthropic
from .base import SCHEMA, TIMEOUT, Conversation, Reply

SESSION = boto3.Session("dummy", "dummy", region_name="us-east-1")
# Clients may be shared between threads, but sessions may not.
SESSION_LOCK = threading.Lock()


class Bedrock(Conversation):
    error = ClientError

    def connect(self, url):
        config = Config(read_timeout=TIMEOUT, retries={"total_max_attempts": 1})
        with SESSION_LOCK:
            return SESSION.client("bedrock-runtime", endpoint_url=url, config=config)

    @staticmethod
    def status(error):
        return error.response["ResponseMetadata"]["HTTPStatusCode"]


class Converse(Bedrock):
    def declare(self, name):
        return {"toolSpec": {"name": name, "inputSchema": {"json": SCHEMA}}}

    def user(self, text):
        return {"role": "user", "content": [{"text": text}]}

    def send(self, script):
        request = {
            "modelId": "scripted",
            "messages": self.messages,
            "toolConfig": {"tools": self.tools},
            "additionalModelRequestFields": {"script": script},
        }
        if self.streamed:
            content, stop = join_converse(self.client.converse_stream(**request)["stream"])
        else:
            reply = self.client.converse(**request)
            content, stop = reply["output"]["message"]["content"], reply["stopReason"]

        uses = [block["toolUse"] for block in content if "toolUse" in block]
        self.messages.append({"role": "assistant", "content": content})
        if uses:
            results = [{"toolResult": {"toolUseId": u["toolUseId"], "content": []}} for u in uses]
            self.messages.append({"role": "user", "content": results})
        return Reply(
            text="".join(block.get("text", "") for block in content),
            calls=[{"name": use["name"], "arguments": use["input"]} for use in uses],
            awaits_results={"tool_use": True, "end_turn": False}[stop],
        )


class InvokeModel(Bedrock, Anthropic):
    def create(self, script, **request):
        body = request | {"anthropic_version": "bedrock-2023-05-31", "script": script}
        request = {"modelId": "anthropic.scripted", "body": json.dumps(body)}
        if not self.streamed:
            return json.load(self.client.invoke_model(**request)["body"])
        chunks = self.client.invoke_model_with_response_stream(**request)["body"]
        return join_anthropic(json.loads(chunk["chunk"]["bytes"]) for chunk in chunks)


def join_converse(events):
    content, pieces = [], []
    for event in events:
        match event:
            case {"contentBlockStart": {"start": {"toolUse": use}}}:
                content.append({"toolUse": use})
            case {"contentBlockDelta": {"delta": {"toolUse": {"input": piece}}}}:
                pieces.append(piece)
            case {"contentBlockDelta": {"delta": {"text": text}, "contentBlockIndex": index}}:
                if index == len(content):
                    content.append({"text": ""})
                content[index]["text"] += text
            case {"contentBlockStop": {"contentBlockIndex": index}} if pieces:
                content[index]["toolUse"]["input"] = json.loads("".join(pieces))
                pieces.clear()
            case {"messageStop": {"stopReason": reason}}:
                stop = reason
    return content, stop


def join_anthropic(events):
    content, pieces = [], []
    for event in events:
        match event:
            case {"type": "content_block_start", "content_block": block}:
                content.append(block)
            case {"delta": {"partial_json": piece}}:
                pieces.append(piece)
            case {"delta": {"text": text}, "index": index}:
                content[index]["text"] += text
            case {"type": "content_block_stop", "index": index} if pieces:
                content[index]["input"] = json.loads("".join(pieces))
                pieces.clear()
            case {"delta": {"stop_reason": reason}}:
                stop = reason
    return {"content": content, "stop_reason": stop}
