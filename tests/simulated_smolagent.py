"""The simulated model as a smolagent, whose history is plain text and whose answer is a call."""

from simulated_model import Conversation, calculator, completion, latest, looker, reply, tool_call

PLAN = "## Facts\nThe price is not known.\n## Plan\n1. Find the price.\n2. Multiply by the count."


def smolagent(request):
    seen = Conversation(request)
    if "<end_plan>" in (request.get("stop") or ()):
        return completion(PLAN)
    if "final_answer" not in seen.text:
        return reply(request)
    role = latest(r"You are the (looker|assistant|manager)\.", seen.text)
    has_asked = "Calling tools:\n[" in seen.text or "Error executing tool" in seen.text
    question = f"How much do {seen.count} {seen.item}s cost?"
    name, key, given = (
        ("looker", "task", question) if role == "manager" else ("price", "item", seen.item)
    )
    seen.tools, writes_code = {}, not seen.tools
    words = looker(seen) if role == "looker" else calculator(seen)

    if not writes_code:
        call = (
            tool_call("final_answer", answer=words)
            if has_asked
            else tool_call(name, **{key: given})
        )
        return completion(None, [call])
    if not has_asked:
        thought, code = "I need the price.", f'found = {name}({key}="{given}")\nprint(found)'
    elif role == "assistant":
        thought = "I multiply the price by the count."
        code = f"cents = int(found.split()[3])\nfinal_answer({seen.count} * cents)"
    else:
        thought, code = "I have what I need.", f'final_answer("{words}")'
    return completion(f"Thought: {thought}\n<code>\n{code}\n")
