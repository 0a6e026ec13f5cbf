"""The wire formats that can be recorded, and how model calls are recognised."""

import re
from typing import NamedTuple

from misstep.data import blobs
from misstep.data.records import Prompt
from misstep.data.tape import Step
from misstep.replay.codecs import anthropic_messages, gemini, openai_chat, openai_responses
from misstep.replay.codecs.codec import Codec


class Api(NamedTuple):
    name: str
    path: str
    """A pattern for the end of its path."""
    codec: Codec | None = None
    ending: str | None = None
    """Gateways put the same API under prefixes of their own, where only the body tells."""


EMBEDDINGS = Api(
    "an embeddings API",
    r"/(v\d\w*|api|openai|deployments/[^/]+)/embed(dings)?|:(batchE|e)mbedContents?"
    r"|/models/[^/]*embedding[^/]*:predict",
    ending="/embeddings",
)
_APIS = (
    Api("OpenAI Chat Completions", r"/chat/completions", openai_chat),
    Api("the OpenAI Responses API", r"/(v1|openai)/responses", openai_responses, "/responses"),
    Api("Anthropic Messages", r"/v1/messages", anthropic_messages, "/messages"),
    Api("Gemini", r":(streamG|g)enerateContent", gemini),
    EMBEDDINGS,
    Api(
        "OpenAI's legacy completions", r"/(v1|deployments/[^/]+)/completions", None, "/completions"
    ),
    Api("OpenAI's compaction", r"/responses/compact"),
    Api("OpenAI's conversations", r"/openai(/v1)?/conversations|/conversations/conv_\w+/items"),
    Api("OpenAI's Assistants", r"/threads/(thread_\w+/)?runs"),
    Api("Gemini's Interactions API", r"/v1(beta|alpha)\d?/interactions"),
    Api("a partner's model on Vertex AI", r":(streamR|r)awPredict"),
    Api("Amazon Bedrock", r"/model/.+/(converse|invoke)[\w-]*"),
    Api("Ollama's own API", r"/api/(chat|generate)"),
    Api("a model API", r"(?!)", None, "/chat"),
)
CODECS: dict[str, Codec] = {api.codec.NAME: api.codec for api in _APIS if api.codec}

_PATHS = [(re.compile(f"(?:{api.path})/?$"), api) for api in _APIS]
_STORED_RESPONSE = re.compile(r"/responses/resp_")
_NAMES_A_MODEL = re.compile(rb'"model"\s*:')
_HAS_MODEL_INPUT = re.compile(rb'"(messages|input|prompt)"\s*:')


def model_api(method: str, path: str, body: bytes = b"") -> Api | None:
    """The model API that a request belongs to, if it looks like a call to one."""
    if _STORED_RESPONSE.search(path):
        return Api("the API for stored responses", path)
    if method.upper() != "POST":
        return None
    if known := next((api for pattern, api in _PATHS if pattern.search(path)), None):
        return known
    ending = next((a for a in _APIS if a.ending and path.rstrip("/").endswith(a.ending)), None)
    return (
        ending if ending and _NAMES_A_MODEL.search(body) and _HAS_MODEL_INPUT.search(body) else None
    )


def prompt_of(step: Step, stored: blobs.Blobs) -> Prompt:
    return CODECS[step.wire].read_prompt(blobs.get_chain(stored, step.request))


def unswappable(step: Step, stored: blobs.Blobs) -> str | None:
    return CODECS[step.wire].read_reply(blobs.get(stored, step.reply)).unswappable
