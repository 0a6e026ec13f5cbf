"""The parts of a Chat Completions request that the local model acts on. Others are ignored."""

from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat, JsonValue

Schema = dict[str, JsonValue]


class Function(BaseModel):
    name: str = Field(pattern=r"^\S+$")
    description: str | None = None
    parameters: Schema | None = None


class Tool(BaseModel):
    function: Function


class Invocation(BaseModel):
    name: str
    arguments: str = ""


class Call(BaseModel):
    function: Invocation


class Part(BaseModel):
    type: str
    text: str | None = None


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None
    name: str | None = None
    tool_calls: list[Call] | None = None

    @property
    def text(self) -> str:
        """The model reads only text, so an image or a sound leaves just its type."""
        if isinstance(self.content, list):
            return "\n".join(f"[{p.type}]" if p.text is None else p.text for p in self.content)
        return self.content or ""


class NamedSchema(BaseModel):
    shape: Schema | None = Field(None, alias="schema")


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema | None = None


class ChatRequest(BaseModel):
    messages: list[ChatMessage] = Field(min_length=1)
    tools: list[Tool] | None = None
    tool_choice: Literal["auto", "none", "required"] | Tool | None = None
    response_format: ResponseFormat | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stop: str | list[str] | None = None
    temperature: FiniteFloat | None = None
    top_p: FiniteFloat | None = None
    frequency_penalty: FiniteFloat | None = None
    presence_penalty: FiniteFloat | None = None
    seed: int | None = None
    n: Literal[1] | None = None

    @property
    def callable(self) -> list[Function]:
        """The tools that this reply may call."""
        functions = [tool.function for tool in self.tools or []]
        if isinstance(self.tool_choice, Tool):
            return [f for f in functions if f.name == self.tool_choice.function.name]
        return [] if self.tool_choice == "none" else functions

    @property
    def must_call(self) -> bool:
        return self.tool_choice == "required" or isinstance(self.tool_choice, Tool)

    @property
    def reply_schema(self) -> Schema | None:
        wanted = self.response_format
        if wanted is None or wanted.type == "text":
            return None
        return (wanted.json_schema and wanted.json_schema.shape) or {"type": "object"}
