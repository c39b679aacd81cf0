"""Each official model SDK behind one interface, used as its own documentation uses it."""

from .anthropic import Anthropic, ThreadedAnthropic
from .base import Reply
from .bedrock import Converse, InvokeModel
from .gemini import Gemini
from .ollama import Ollama
from .openai import OpenAiChat, Responses, StoredResponses

SDKS = [
    Anthropic,
    ThreadedAnthropic,
    OpenAiChat,
    Responses,
    StoredResponses,
    Gemini,
    Converse,
    InvokeModel,
    Ollama,
]

__all__ = [
    "SDKS",
    "Anthropic",
    "Converse",
    "Gemini",
    "InvokeModel",
    "Ollama",
    "OpenAiChat",
    "Reply",
    "Responses",
    "StoredResponses",
]
