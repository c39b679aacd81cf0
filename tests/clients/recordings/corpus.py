"""The recordings, and what their labels say that a client would run."""

import json
from dataclasses import dataclass

OUT_OF_TOKENS = {"length", "max_tokens", "max_output_tokens", "MAX_TOKENS", "incomplete"}


@dataclass(frozen=True)
class Recording:
    name: str
    dialect: str
    status: int
    content_type: str | None
    streamed: bool
    body: bytes
    raises: bool
    """Whether the reply is one of the provider's errors."""
    names: list
    """The names of the calls that the client would run."""
    cut_off: list
    """The ids of those whose arguments never finished. They are refused under any policy."""
    foreign_form: bool
    """Whether it has a form that Gemini's SDKs never ask for: one JSON array, or integer enums."""


def load(folder):
    return [recording(file) for file in sorted(folder.glob("*/*/case.json"))]


def recording(file):
    case = json.loads(file.read_bytes())
    # The provider runs a hosted MCP call, but only once the client has consented.
    calls = [
        call
        for call in case["calls"]
        if call["executed_by"] == "client" or call["kind"] == "mcp_approval_request"
    ]
    # Empty arguments mean none, unless the model was stopped before it could write any.
    stopped = any(str(reason) in OUT_OF_TOKENS for reason in case.get("stop", []))
    return Recording(
        name=f"{case['dialect']}/{file.parent.name}",
        dialect=case["dialect"],
        status=case["status"],
        content_type=case["content_type"],
        streamed=case["streamed"],
        body=file.with_name("response.body").read_bytes(),
        raises="sdk_raises" in case,
        names=[call["name"] for call in calls],
        cut_off=[
            call["id"]
            for call in calls
            if call.get("arguments_not_json") and (call["arguments"] or stopped)
        ],
        foreign_form=case["dialect"] == "gemini"
        and case["status"] == 200
        and (
            "alt=sse" not in case["path"] if case["streamed"] else "enum-encoding" in case["path"]
        ),
    )
