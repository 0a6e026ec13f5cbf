"""One small AutoGen program for each way of arranging agents, written as a user would."""

import os
import tempfile

from autogen_agentchat.agents import (
    AssistantAgent,
    BaseChatAgent,
    CodeExecutorAgent,
    SocietyOfMindAgent,
)
from autogen_agentchat.base import Response
from autogen_agentchat.conditions import SourceMatchTermination
from autogen_agentchat.messages import ModelClientStreamingChunkEvent, TextMessage
from autogen_agentchat.teams import (
    DiGraphBuilder,
    GraphFlow,
    MagenticOneGroupChat,
    RoundRobinGroupChat,
    SelectorGroupChat,
    Swarm,
)
from autogen_agentchat.tools import AgentTool, TeamTool
from autogen_core.models import SystemMessage
from autogen_core.tools import FunctionTool
from autogen_ext.code_executors.local import LocalCommandLineCodeExecutor
from autogen_ext.models.openai import OpenAIChatCompletionClient
from catalogue import cart_tools, last_number, price
from pydantic import BaseModel

client = OpenAIChatCompletionClient(
    model="gpt-4o-mini-2024-07-18", base_url=os.environ["OPENAI_BASE_URL"]
)
price_tool = FunctionTool(price, description=price.__doc__)


class Bill(BaseModel):
    working: str
    total: int


def agent(role, **options):
    return AssistantAgent(
        role, client, description=f"The {role}.", system_message=f"You are the {role}.", **options
    )


def looker(**options):
    return agent("looker", tools=[price_tool], **options)


def in_turn(*members):
    return RoundRobinGroupChat(list(members), max_turns=len(members))


async def answer(runner, question):
    result = await runner.run(task=question)
    return last_number(result.messages[-1].to_text())


async def lone(question):
    return await answer(agent("assistant", tools=[price_tool], reflect_on_tool_use=True), question)


async def streamed(question):
    assistant = agent(
        "assistant", tools=[price_tool], reflect_on_tool_use=True, model_client_stream=True
    )
    pieces = [
        event.content
        async for event in assistant.run_stream(task=question)
        if isinstance(event, ModelClientStreamingChunkEvent)
    ]
    return last_number("".join(pieces))


async def structured(question):
    # Structured output takes only strict tools.
    strict_price = FunctionTool(price, description=price.__doc__, strict=True)
    result = await agent("assistant", tools=[strict_price], output_content_type=Bill).run(
        task=question
    )
    return str(result.messages[-1].content.total)


async def cart(question):
    return await answer(agent("shopper", tools=cart_tools(), max_tool_iterations=6), question)


async def round_robin(question):
    team = in_turn(
        looker(reflect_on_tool_use=True), agent("calculator"), agent("reviewer"), agent("reporter")
    )
    return await answer(team, question)


async def selector(question):
    team = SelectorGroupChat(
        [looker(), agent("calculator"), agent("reporter")],
        client,
        allow_repeated_speaker=True,
        termination_condition=SourceMatchTermination(["reporter"]),
        max_turns=6,
    )
    return await answer(team, question)


async def swarm(question):
    team = Swarm(
        [
            agent("router", handoffs=["looker", "calculator", "reporter"]),
            looker(handoffs=["calculator", "reporter"]),
            agent("calculator", handoffs=["looker", "reporter"]),
            agent("reporter"),
        ],
        termination_condition=SourceMatchTermination(["reporter"]),
        max_turns=8,
    )
    return await answer(team, question)


async def magentic_one(question):
    team = MagenticOneGroupChat([looker(), agent("calculator")], client, max_turns=5)
    return await answer(team, question)


async def graph_flow(question):
    members = [looker(reflect_on_tool_use=True), *map(agent, ["counter", "calculator", "reporter"])]
    graph = DiGraphBuilder()
    for member in members:
        graph.add_node(member)
    graph.add_edge("looker", "calculator").add_edge("counter", "calculator")
    graph.add_edge("calculator", "reporter")
    return await answer(GraphFlow(members, graph.build()), question)


async def society_of_mind(question):
    office = SocietyOfMindAgent("office", in_turn(looker(), agent("calculator")), client)
    return await answer(in_turn(office, agent("reporter")), question)


async def agent_tools(question):
    tools = [
        AgentTool(member, return_value_as_last_message=True)
        for member in (looker(reflect_on_tool_use=True), agent("counter"))
    ]
    return await answer(agent("manager", tools=tools, reflect_on_tool_use=True), question)


async def team_tool(question):
    office = TeamTool(in_turn(looker(), agent("calculator")), "office", "Works out a bill.")
    return await answer(agent("manager", tools=[office], reflect_on_tool_use=True), question)


async def code_executor(question):
    with tempfile.TemporaryDirectory() as folder:
        executor = LocalCommandLineCodeExecutor(work_dir=folder)
        runner = CodeExecutorAgent("runner", executor, sources=["coder"])
        return await answer(in_turn(looker(), agent("coder"), runner, agent("reporter")), question)


class Calculator(BaseChatAgent):
    produced_message_types = (TextMessage,)

    async def on_messages(self, messages, cancellation_token):
        prompt = [SystemMessage(content="You are the calculator.")]
        prompt += [message.to_model_message() for message in messages]
        reply = await client.create(prompt, cancellation_token=cancellation_token)
        return Response(chat_message=TextMessage(content=reply.content, source=self.name))

    async def on_reset(self, cancellation_token):
        pass


async def custom_agent(question):
    team = in_turn(looker(), Calculator("abacus", "Multiplies."), agent("reporter"))
    return await answer(team, question)
