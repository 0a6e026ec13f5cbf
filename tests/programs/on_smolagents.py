"""smolagents programs, written as a user would."""

import catalogue
from smolagents import CodeAgent, OpenAIModel, Tool, ToolCallingAgent, tool
from smolagents.local_python_executor import CodeOutput, PythonExecutor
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
    return coder.run(question, return_full_result=True)


def managed_code(question, task):
    looker = agent(CodeAgent, "looker", price_tool(task))
    return answer(agent(CodeAgent, "manager", managed_agents=[looker]), question)


def checked(question, task):
    def review(answer, memory, agent):
        prompt = [{"role": "user", "content": [{"type": "text", "text": answer}]}]
        return model.generate(prompt).content

    options = {"final_answer_checks": [review], "return_full_result": True}
    return agent(ToolCallingAgent, "assistant", price_tool(task), **options).run(question)


def sandboxed(question, task):
    class Sandbox(PythonExecutor):
        """Like a remote executor, it runs copies of the tools."""

        def __init__(self):
            self.names = {"price": logged_price(task)}

        def send_tools(self, tools): ...

        def send_variables(self, variables): ...

        def __call__(self, code_action):
            answers = []
            self.names["final_answer"] = answers.append
            exec(code_action, self.names)
            return CodeOutput(answers[0] if answers else None, self.names["found"], bool(answers))

    return answer(agent(CodeAgent, "assistant", price_tool(task), executor=Sandbox()), question)
