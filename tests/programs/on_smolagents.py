"""smolagents programs, written as a user would."""

import catalogue
from smolagents import CodeAgent, OpenAIModel, Tool, ToolCallingAgent, tool
from witness import logged_price

model = OpenAIModel("gpt-4o-mini")


def agent(kind, role, *tools, **options):
    options = {"name": role, "max_steps": 4, "verbosity_level": -1, **options}
    return kind(
        list(tools),
        model,
        description=f"The {role}.",
        instructions=f"You are the {role}.",
        **options,
    )


def price_tool(task):
    class Price(Tool):
        name, description, output_type = "price", "Look up the price of one item.", "string"
        inputs = {"item": {"type": "string", "description": "Its name."}}

        def forward(self, item):
            return logged_price(task)(item)

    return Price()


def answer(runner, question):
    return catalogue.last_number(str(runner.run(question)))


def tool_calling(question, task):
    return answer(agent(ToolCallingAgent, "assistant", tool(logged_price(task))), question)


def planning(question, task):
    options = {"planning_interval": 5, "stream_outputs": True}
    planner = agent(ToolCallingAgent, "assistant", price_tool(task), **options)
    *_, last = planner.run(question, stream=True)
    return catalogue.last_number(str(last.output))


def managed(question, task):
    looker = agent(ToolCallingAgent, "looker", price_tool(task))
    return answer(agent(ToolCallingAgent, "manager", managed_agents=[looker]), question)


def code(question, task):
    coder = agent(CodeAgent, "assistant", tool(logged_price(task)), name=None)
    return coder.run(question, return_full_result=True).output


def managed_code(question, task):
    looker = agent(CodeAgent, "looker", price_tool(task))
    return answer(agent(CodeAgent, "manager", managed_agents=[looker]), question)
