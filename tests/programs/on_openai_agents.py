"""OpenAI Agents SDK programs, written as a user would. The task's `api` picks the model class."""

from unittest.mock import Mock

from agents import (
    Agent,
    GuardrailFunctionOutput,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    Runner,
    TracingProcessor,
    function_tool,
    input_guardrail,
    output_guardrail,
    set_trace_processors,
    set_tracing_disabled,
)
from catalogue import last_number
from openai import AsyncOpenAI
from witness import logged_price

client = AsyncOpenAI()


def agent(task, role, **options):
    kind = OpenAIResponsesModel if task.get("api") == "Responses" else OpenAIChatCompletionsModel
    options = {"name": role, "instructions": f"You are the {role}.", **options}
    return Agent(model=kind("gpt-4o-mini", client), **options)


def with_price(task, role, **options):
    return agent(task, role, tools=[function_tool(logged_price(task))], **options)


def lone(question, task):
    assistant = with_price(task, "assistant", name="Shop_Assistant")
    return last_number(Runner.run_sync(assistant, question).final_output)


async def streamed(question, task):
    run = Runner.run_streamed(with_price(task, "assistant"), question)
    async for _ in run.stream_events():
        pass
    return last_number(run.final_output)


async def handoffs(question, task):
    looker = with_price(task, "looker", handoffs=[agent(task, "calculator")])
    result = await Runner.run(agent(task, "router", handoffs=[looker]), question)
    return last_number(result.final_output)


async def agent_tool(question, task):
    ask = with_price(task, "looker").as_tool("ask_looker", "Finds a price.")
    result = await Runner.run(agent(task, "manager", tools=[ask]), question)
    return last_number(result.final_output)


async def guardrails(question, task):
    @input_guardrail
    async def is_an_order(context, _agent, given):
        order = await Runner.run(agent(task, "counter"), given)
        return GuardrailFunctionOutput(None, "customer wants" not in order.final_output)

    @output_guardrail
    async def has_a_total(context, _agent, output):
        messages = [
            {"role": "system", "content": "You are the reporter."},
            {"role": "user", "content": output},
        ]
        reply = await client.chat.completions.create(model="gpt-4o-mini", messages=messages)
        return GuardrailFunctionOutput(
            None, not reply.choices[0].message.content.endswith("cents.")
        )

    guarded = with_price(
        task, "assistant", input_guardrails=[is_an_order], output_guardrails=[has_a_total]
    )
    return last_number((await Runner.run(guarded, question)).final_output)


async def chained(question, task):
    assistant = with_price(task, "assistant")
    return await Runner.run(assistant, question, auto_previous_response_id=True)


async def traced(question, task):
    """Fails if the SDK hands a trace to an exporter."""
    exporter = Mock(spec=TracingProcessor)
    set_trace_processors([exporter])
    set_tracing_disabled(False)
    answer = await streamed(question, task)
    assert not exporter.on_trace_start.called and not exporter.on_span_end.called
    return answer


async def agent_in_function(question, task):
    @function_tool
    async def quote(question: str) -> str:
        logged_price(task)("stamp")
        return (await Runner.run(with_price(task, "looker"), question)).final_output

    return await Runner.run(agent(task, "manager", tools=[quote]), question)
