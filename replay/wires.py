"""The wire formats that can be recorded, and how the others are recognised."""

import re

from misstep.data import blobs
from misstep.data.records import Prompt
from misstep.data.tape import Step
from misstep.replay import openai_chat
from misstep.replay.codec import Codec

CODECS: dict[str, Codec] = {openai_chat.NAME: openai_chat}

_MODEL_PATHS = {
    "OpenAI Chat Completions": r"/chat/completions",
    "the OpenAI Responses API": r"/(v1|openai)/responses",
    "OpenAI's legacy completions": r"/(v1|deployments/[^/]+)/completions",
    "an embeddings API": r"/(v1|api|deployments/[^/]+)/embed(dings)?|:\w*[eE]mbedContents?",
    "Anthropic Messages": r"/v1/messages|:(streamR|r)awPredict",
    "Gemini": r":(streamG|g)enerateContent",
    "Amazon Bedrock": r"/model/.+/(converse|invoke)[\w-]*",
    "Ollama": r"/api/(chat|generate)",
}
_MODEL_CALLS = {name: re.compile(f"(?:{path})/?$") for name, path in _MODEL_PATHS.items()}
_GENERIC_ENDINGS = ("/responses", "/messages", "/completions", "/chat", "/embeddings")
_NAMES_A_MODEL = re.compile(rb'"model"\s*:')
_HAS_MODEL_INPUT = re.compile(rb'"(messages|input|prompt)"\s*:')


def codec_for(path: str) -> Codec | None:
    return next((codec for codec in CODECS.values() if codec.accepts(path)), None)


def model_api(path: str, body: bytes = b"") -> str | None:
    """The name of the model API that a POST belongs to, if it looks like a call to one."""
    for name, pattern in _MODEL_CALLS.items():
        if pattern.search(path):
            return name
    # Gateways put the same APIs under prefixes of their own.
    generic = path.rstrip("/").endswith(_GENERIC_ENDINGS)
    if generic and _NAMES_A_MODEL.search(body) and _HAS_MODEL_INPUT.search(body):
        return "a model API"
    return None


def prompt_of(step: Step, stored: blobs.Blobs) -> Prompt:
    return CODECS[step.wire].read_prompt(blobs.get_chain(stored, step.request))
