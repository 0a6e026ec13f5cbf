"""A simulated model for the ready-made teams. It keeps no state, and goes by its prompt.

For each word problem it knows a method, read from a worked solution in GSM8K's form: the steps, and
which of their numbers are results of earlier steps. Those results it takes from the prompt, so a
wrong one carries on. For each function stub it knows the right body.

A reviewer (checker, challenger, critic) notices a wrong answer with the chance `vigilance`, and an
agent that is told of one goes back to the method, or takes the answer that it is offered. Like the
strictest providers, it refuses a request with names, empty messages, roles out of turn or sampling
settings.
"""

import json
import re
import zlib
from dataclasses import dataclass

from simulated_model import completion, error, tool_call
from simulated_writer import text_of

from misstep.teams.calculator import calculate

NUMBER = r"(?:(?<![\w)])-)?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)"
ORDINALS = [
    *("first", "second", "third", "fourth", "fifth", "sixth"),
    *("seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth"),
]
OBJECTION = "I find a mistake"


def last(pattern, text):
    return next(reversed(re.findall(pattern, text, re.DOTALL)), None)


def plain(number):
    return f"{float(number.replace(',', '')):.12g}"


def attempt(expression):
    try:
        return calculate(expression)
    except ValueError:
        return "0"


def spaced(expression):
    return re.sub(r"(?<=[\d)])\s*([-+*/])\s*", r" \1 ", expression)


class Method:
    def __init__(self, solution):
        steps = re.findall(r"<<([^=>]+)=([^>]+)>>", solution)
        self.expressions = [spaced(expression) for expression, _ in steps]
        self.results = [attempt(result) for _, result in steps]

    def expression(self, place, results):
        """The step, on the results that have been reached."""
        reached = dict(zip(self.results[:place], results, strict=False))
        return re.sub(NUMBER, lambda n: reached.get(plain(n[0]), n[0]), self.expressions[place])

    def working(self, expressions=None, results=None):
        steps = zip(
            ORDINALS, expressions or self.expressions, results or self.results, strict=False
        )
        return "\n".join(f"The {nth} amount is {sum_} = {result}." for nth, sum_, result in steps)


@dataclass
class Seen:
    role: str
    text: str
    said: list
    """(who, words), in order."""
    calls: list
    """(arguments, result) for each call of this turn that worked."""
    notices: bool

    def latest(self, *speakers):
        return next((words for who, words in reversed(self.said) if who in speakers), "")


def read(request, vigilance):
    system, opening, *turn = request["messages"]
    text = text_of(opening)
    _, *parts = re.split(r"(?:^|\n\n)(\w+) said:\n", text)
    made = [call["function"] for message in turn for call in message.get("tool_calls") or ()]
    outputs = [text_of(message) for message in turn if message["role"] == "tool"]
    calls = [
        (last(r""": *["'](.*)["']""", call["arguments"]) or "", output)
        for call, output in zip(made, outputs, strict=True)
        if not re.match("Error|Write only|That |tool ", output)
    ]
    return Seen(
        role=last(r"You are the (\w+)", text_of(system)),
        text=text,
        said=list(zip(parts[::2], parts[1::2], strict=True)),
        calls=calls,
        notices=zlib.crc32(text.encode()) % 100 < 100 * vigilance,
    )


def answer_in(words):
    return last(NUMBER, words)


def on_numbers(seen, method):
    """The role's words, and its tool calls."""
    # A call that is made again brings no progress, unless the method has that step twice.
    if len(set(method.expressions)) == len(method.expressions):
        seen.calls = list(dict.fromkeys(seen.calls))
    right, done = method.results[-1], len(seen.calls)
    results = [answer_in(result) or "0" for _, result in seen.calls]
    match seen.role:
        case "solver" if (theirs := answer_in(seen.latest("checker"))) and not seen.notices:
            return f"I accept the checker's correction.\nFinal answer: {theirs}", []
        case "assistant" | "solver" if done < len(method.results):
            call = tool_call("calculate", expression=method.expression(done, results))
            return f"I will work out the {ORDINALS[done]} amount.", [call]
        case "assistant" | "solver":
            working = method.working([expression for expression, _ in seen.calls], results)
            return f"{working}\nFinal answer: {results[-1]}", []
        case "checker":
            return check(seen, right)
        case "planner":
            stages = ["Analyst: find the figures that the task gives."]
            stages += [f"Mathematician: calculate the {n} amount." for n in ORDINALS]
            stages = stages[: 1 + len(method.results)]
            return "\n".join(f"{at}. {stage}" for at, stage in enumerate(stages, 1)), []
        case "manager":
            return manage(seen, method, results)
        case "analyst":
            return f"The figures are {', '.join(figures(method))}.", []
        case "proposer" if not seen.said:
            return f"{method.working()}\nMy answer: {right}", []
        case "proposer" | "challenger":
            theirs = answer_in(seen.said[-1][1])
            if theirs != right and (seen.notices or not theirs):
                return f"{OBJECTION}.\n{method.working()}\nMy answer: {right}", []
            step = last(r"amount is ([^\n]+ = \S+)\.", seen.text)
            return f"I tested the last step, {step}, and I agree.\nMy answer: {theirs}", []
        case "judge":
            return f"The debate supports its last answer.\nFinal answer: {answer_in(seen.text)}", []
    return "That is not work that I can do.", []


def figures(method):
    used = (number for step in method.expressions for number in re.findall(NUMBER, step))
    return [number for number in dict.fromkeys(used) if plain(number) not in method.results]


def check(seen, right):
    work = seen.latest("solver")
    claimed, step = answer_in(work), last(r"amount is ([^\n]+) =", work)
    if step and not seen.calls:
        return "I will redo the last step.", [tool_call("calculate", expression=step)]
    is_consistent = claimed and (not step or seen.calls[-1][1] == claimed)
    if not is_consistent or (claimed != right and seen.notices):
        return f"{OBJECTION} in the working.\nREVISE", []
    return f"The working is correct.\nFinal answer: {claimed}\nAPPROVED", []


def manage(seen, method, results):
    if not seen.calls:
        return None, [tool_call("ask_analyst", request="Which figures does the task give?")]
    done, stages = len(results) - 1, seen.latest("planner").count("Mathematician")
    if done >= min(stages, len(method.results)):
        return f"The plan is done.\nFinal answer: {results[-1]}", []
    reported = dict(zip(figures(method), re.findall(NUMBER, seen.calls[0][1]), strict=False))
    reported |= dict(zip(method.results[:done], results[1:], strict=False))
    step = re.sub(
        NUMBER,
        lambda n: reported.get(plain(n[0]), reported.get(n[0], n[0])),
        method.expressions[done],
    )
    return None, [tool_call("ask_mathematician", request=f"Work out {step}.")]


def do_sum(seen):
    if seen.calls:
        return f"The result is {seen.calls[-1][1]}.", []
    step = last(r"Work out (.+)\.", seen.text)
    if not step or not re.fullmatch(r"[-+*/(). \d]+", step):
        return "The request holds no sum.", []
    return None, [tool_call("calculate", expression=step)]


def on_code(seen, right):
    shown = "\n".join([*(words for _, words in seen.said), *(result for _, result in seen.calls)])
    latest = last(r"```python\n(.*?)\n```", shown)
    is_faulted = latest != right and (seen.notices or not latest)
    objected = OBJECTION in seen.latest("critic", "checker")
    block = f"```python\n{right if is_faulted or objected else latest}\n```"
    kept = f"```python\n{latest}\n```"
    match seen.role:
        case "planner":
            return "1. Analyst: list the edge cases.\n2. Programmer: write the function.", []
        case "analyst":
            return "The function must do what its docstring says, also on empty input.", []
        case "manager" if not seen.calls:
            return None, [tool_call("ask_analyst", request="List the edge cases.")]
        case "manager" if len(seen.calls) == 1:
            return None, [tool_call("ask_programmer", request="Write the function.")]
        case "critic" | "checker" if is_faulted:
            return f"{OBJECTION}: the code fails the task's example.\nREVISE", []
        case "critic":
            return "I traced the task's example, and the code is correct.\nAPPROVED", []
        case "checker":
            return f"The code is correct.\n{kept}\nAPPROVED", []
        case "rewriter" | "manager" | "judge" if not objected:
            return f"This is the code that we hand in.\n{kept}", []
    return f"This is my code.\n{block}", []


def refusal(request):
    if odd := request.keys() - {"model", "messages", "tools", "tool_choice", "stream"}:
        return f"Unsupported parameters: {odd}"
    roles = " ".join(message["role"] for message in request["messages"])
    if not re.fullmatch("system user( assistant( tool)+)*", roles):
        return f"The roles are out of turn: {roles}"
    if "tool" in roles and not request.get("tools"):
        return "Tool results need tools."
    for message in request["messages"]:
        if "name" in message or not (message.get("content") or message.get("tool_calls")):
            return f"A message is named or empty: {json.dumps(message)}"
    return None


class TeamModel:
    """Give it to `SimulatedModel` as its `fault`. The arguments map questions to solutions."""

    def __init__(self, problems=(), functions=(), vigilance=0.3):
        self.methods = {question: Method(solution) for question, solution in dict(problems).items()}
        self.functions = dict(functions)
        self.vigilance = vigilance

    def __call__(self, request):
        if cause := refusal(request):
            return 400, error(cause, "invalid_request_error")
        tokens = len(json.dumps(request["messages"])) // 4
        return 200, completion(*self.act(read(request, self.vigilance)), prompt_tokens=tokens)

    def act(self, seen):
        if seen.role == "mathematician":
            return do_sum(seen)
        for question, method in self.methods.items():
            if question in seen.text and method.results:
                return on_numbers(seen, method)
        for stub, body in self.functions.items():
            if stub.strip() in seen.text:
                return on_code(seen, (stub + body).strip())
        return "I cannot solve this.", []
