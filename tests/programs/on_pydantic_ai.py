"""Pydantic AI programs, written as a user would. The task's `api` picks the model class."""

from catalogue import last_number
from pydantic import BaseModel
from pydantic_ai import Agent, ModelRetry, RunContext
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider
from witness import logged_price

provider = OpenAIProvider()


class Bill(BaseModel):
    working: str
    total: int


def agent(task, role, **options):
    kind = OpenAIResponsesModel if task.get("api") == "Responses" else OpenAIChatModel
    options = {"name": role, "instructions": f"You are the {role}.", **options}
    return Agent(kind("gpt-4o-mini", provider=provider), **options)


def lone(question, task):
    cashier = agent(task, "assistant", tools=[logged_price(task)], name=None)
    return last_number(cashier.run_sync(question).output)


async def output_tool(question, task):
    assistant = agent(task, "assistant", tools=[logged_price(task)], output_type=Bill)
    return (await assistant.run(question)).output.total


async def streamed(question, task):
    async with agent(task, "assistant", tools=[logged_price(task)]).run_stream(question) as run:
        return last_number(await run.get_output())


async def delegation(question, task):
    looker = agent(task, "looker", tools=[logged_price(task)])
    manager = agent(task, "manager")

    @manager.tool
    async def ask_looker(context: RunContext, question: str) -> str:
        return (await looker.run(question, usage=context.usage)).output

    return last_number((await manager.run(question)).output)


async def retries(question, task):
    def price(item: str) -> str:
        if item.endswith("s"):
            raise ModelRetry("Name the item in the singular.")
        return logged_price(task)(item)

    assistant = agent(task, "assistant", tools=[price], retries=3)
    return last_number((await assistant.run(question)).output)


async def output_function(question, task):
    def send_bill(working: str, total: int) -> Bill:
        logged_price(task)(str(total))
        return Bill(working=working, total=total)

    assistant = agent(task, "assistant", tools=[logged_price(task)], output_type=send_bill)
    return (await assistant.run(question)).output.total


async def validated(question, task):
    assistant = agent(task, "assistant", tools=[logged_price(task)])

    @assistant.output_validator
    async def review(output: str) -> str:
        if "wrong" in (await agent(task, "reviewer").run(output)).output:
            raise ModelRetry("Check the product.")
        return output

    return await assistant.run(question)
