from functools import partial

from simulated_model import Conversation, completion, reply, tool_call
from simulated_smolagent import smolagent

from contract import Case

PLAIN = "Plain Python"
RESPONSES = "Responses"
CODE = ("price", "code_executor")
DELEGATED = "manager looker looker manager"
TWICE = "assistant assistant"


def fumbling(request):
    """Gives the tool no item, then a plural, and only then what it wants."""
    wrong = [{}, {"item": "pears"}][len(Conversation(request).called) :]
    if wrong:
        return completion(None, [tool_call("price", **wrong[0])])
    is_told = "One " in Conversation(request).text
    return reply(request) if is_told else completion(None, [tool_call("price", item="pear")])


smol = partial(Case, "smolagents", model=smolagent)
sdk = partial(Case, "OpenAI Agents SDK")
pydantic = partial(Case, "Pydantic AI")

CASES = [
    Case("AutoGen", "a team", "on_autogen:team", "looker looker calculator"),
    Case("LangGraph", "a graph of agents", "on_langgraph:graph", "looker looker calculator"),
    Case(PLAIN, "sync", "on_plain:relay", "looker looker Chief_Calculator"),
    Case(PLAIN, "async and streamed", "on_plain:relay_async", "looker calculator"),
    Case(PLAIN, "an agent as a tool", "on_plain:delegation", DELEGATED),
    smol("`ToolCallingAgent`", "on_smolagents:tool_calling", TWICE),
    smol("streamed with planning", "on_smolagents:planning", f"assistant {TWICE}"),
    smol("managed agents", "on_smolagents:managed", DELEGATED),
    smol("`CodeAgent`", "on_smolagents:code", "agent agent", tools=CODE),
    smol("managed `CodeAgent`s", "on_smolagents:managed_code", DELEGATED, tools=CODE),
    sdk("sync", "on_openai_agents:lone", "Shop_Assistant Shop_Assistant"),
    sdk("streamed", "on_openai_agents:streamed", TWICE),
    sdk("handoffs", "on_openai_agents:handoffs", "router looker looker calculator"),
    sdk("an agent as a tool", "on_openai_agents:agent_tool", DELEGATED),
    sdk("guardrails", "on_openai_agents:guardrails", f"counter {TWICE} has_a_total", parallel=True),
    pydantic("sync", "on_pydantic_ai:lone", "cashier cashier"),
    pydantic("an output tool", "on_pydantic_ai:output_tool", TWICE),
    pydantic("streamed", "on_pydantic_ai:streamed", TWICE),
    pydantic("delegation", "on_pydantic_ai:delegation", DELEGATED, tools=("price", "ask_looker")),
    pydantic("`ModelRetry`", "on_pydantic_ai:retries", f"{TWICE} {TWICE}", model=fumbling),
    sdk("streamed", "on_openai_agents:streamed", TWICE, RESPONSES),
    sdk("handoffs", "on_openai_agents:handoffs", "router looker looker calculator", RESPONSES),
    sdk("`previous_response_id`", "on_openai_agents:chained", TWICE, RESPONSES),
    pydantic("an output tool", "on_pydantic_ai:output_tool", TWICE, RESPONSES),
    pydantic("streamed", "on_pydantic_ai:streamed", TWICE, RESPONSES),
]
