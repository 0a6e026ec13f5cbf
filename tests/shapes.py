"""The programs in programs/, with what a recording of each must show."""

from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
SELECTOR = "SelectorGroupChatManager"
ORCHESTRATOR = "MagenticOneOrchestrator"
CART = ("add_to_cart", "cart_total")


@dataclass(frozen=True)
class Shape:
    name: str
    program: str
    agents: list[str]
    """The speaker of each model call, in order."""
    parallel: bool
    """The order may vary, so compare the speakers sorted."""
    tools: frozenset[str]
    """The real tools that it runs: no handoffs, agents as tools or structured output."""


def shape(name, agents, *, parallel=False, tools=("price",)):
    framework, function = name.split("-")
    program = f"{PROGRAMS / framework}_shapes.py:{function}"
    return Shape(name, program, agents.split(), parallel, frozenset(tools))


SHAPES = [
    shape("autogen-lone", "assistant assistant"),
    shape("autogen-streamed", "assistant assistant"),
    shape("autogen-structured", "assistant assistant"),
    shape("autogen-cart", "shopper shopper shopper shopper", tools=CART),
    shape("autogen-round_robin", "looker looker calculator reviewer reporter"),
    shape("autogen-selector", f"{SELECTOR} looker {SELECTOR} calculator {SELECTOR} reporter"),
    shape("autogen-swarm", "router looker looker calculator reporter"),
    shape(
        "autogen-magentic_one",
        f"{ORCHESTRATOR} {ORCHESTRATOR} {ORCHESTRATOR} looker "
        f"{ORCHESTRATOR} calculator {ORCHESTRATOR} {ORCHESTRATOR}",
    ),
    shape("autogen-graph_flow", "counter looker looker calculator reporter", parallel=True),
    shape("autogen-society_of_mind", "looker calculator office reporter"),
    shape("autogen-agent_tools", "manager counter looker looker manager", parallel=True),
    shape("autogen-team_tool", "manager looker calculator manager"),
    shape("autogen-code_executor", "looker coder reporter", tools=("price", "code_executor")),
    shape("autogen-custom_agent", "looker abacus reporter"),
    shape("langgraph-named_agent", "assistant assistant"),
    shape("langgraph-unnamed_agent", "cashier cashier reporter"),
    shape("langgraph-streamed", "assistant assistant"),
    shape("langgraph-streamed_async", "assistant assistant"),
    shape("langgraph-json_schema", "looker looker calculator"),
    shape("langgraph-function_calling", "looker looker calculator"),
    shape("langgraph-tool_strategy", "assistant assistant"),
    shape("langgraph-cart", "shopper shopper shopper shopper", tools=CART),
    shape("langgraph-supervisor", "supervisor looker looker supervisor calculator supervisor"),
    shape(
        "langgraph-prebuilt_supervisor", "supervisor looker looker supervisor calculator supervisor"
    ),
    shape("langgraph-tool_handoffs", "looker looker calculator reporter"),
    shape("langgraph-node_handoffs", "router looker looker router calculator reporter"),
    shape("langgraph-subgraphs", "counter looker looker calculator reviewer reporter"),
    shape("langgraph-agent_in_tool", "manager looker looker manager"),
    shape("langgraph-branches", "counter looker looker calculator", parallel=True),
    shape("langgraph-branches_async", "counter looker looker calculator", parallel=True),
    shape("langgraph-send", "looker looker clerk clerk clerk auditor", parallel=True),
    shape(
        "langgraph-send_subgraph",
        "looker looker clerk clerk reporter reporter auditor",
        parallel=True,
    ),
    shape("langgraph-own_tool_node", "assistant assistant"),
]
