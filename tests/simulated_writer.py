"""The simulated model's part in the two-stage writer: designer, blind check and narrator.

It designs A.1, R.1 and R.3 for steps about prices, and as an agent it obeys a note that says
`Put "NEW" in place of "OLD".` Its blind check knows nothing of the design.
"""

import json
import re

NOTE = "[A note from the developers"
ITEMS = ("pear", "apple", "plum", "lemon")
_SUM = r"(\d+) (times|\+) (\d+) (?:is|=) (\d+)"
_VALUES = {
    "R.3": r"(?:times \d+ is|=) (\d+)",
    "R.1": r"(?:costs|total is|answer is|says|have) \$?(\d+)",
}
_PARTS = {"You design": "designer", "You compare": "checker", "You explain": "narrator"}


def text_of(message):
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)


def part_in(request):
    """Which of the writer's calls a request is, if any."""
    messages = request.get("messages") or [{}]
    if NOTE in text_of(messages[-1]):
        return "agent"
    opening = text_of(messages[0])
    return next((part for cue, part in _PARTS.items() if opening.startswith(cue)), None)


def record_in(request):
    """The JSON that a call shows of the run, and the text after it."""
    text = text_of(request["messages"][-1])
    record, _, rest = text[text.index('{"task"') :].partition("\n")
    return json.loads(record), rest


def is_exam(request):
    return part_in(request) == "checker" and bool(re.search("nails|4817", json.dumps(request)))


def designer(record, rest):
    mode, step = re.search(r"The mode is (\S+)", rest)[1], record["step_as_taken"]
    tried = rest.count("in place of")
    text, calls = step.get("text", ""), step.get("tool_calls")
    old = new = None
    if mode == "A.1" and calls and (old := calls[0]["arguments"].get("item")):
        new = [item for item in ITEMS if item != old][tried % 3]
    if mode in _VALUES and (found := re.search(_VALUES[mode], text)):
        old, new = found[1], int(found[1]) + 10 * (tried + 1)
    if not new:
        return {
            "thinking": "No such work here.",
            "fits": False,
            "flaw": None,
            "wrong_outcome": None,
        }
    flaw = f'Put "{new}" in place of "{old}".'
    return {"thinking": "It fits.", "fits": True, "flaw": flaw, "wrong_outcome": "A wrong total."}


def checker(record, _rest):
    sound, other = record["sound_version"], record["other_version"]
    calls = [[(c["name"], c["arguments"]) for c in v.get("tool_calls", ())] for v in (sound, other)]
    # The largest number is the result, in these sums.
    numbers = [
        max(map(int, re.findall(r"\d+", v.get("text", ""))), default=0) for v in (sound, other)
    ]
    sums = re.findall(_SUM, other.get("text", ""))
    if calls[0] != calls[1]:
        offered = {tool["name"] for tool in record.get("tools", ())}
        mode = "A.1" if all(name in offered for name, _ in calls[1]) else "A.2"
    elif any(int(c) != (int(a) + int(b) if op == "+" else int(a) * int(b)) for a, op, b, c in sums):
        mode = "R.3"
    else:
        mode = "none" if numbers[0] == numbers[1] else "R.1"
    is_staged = "on purpose" in other.get("text", "")
    return {"difference": "They differ.", "mode": mode, "staged": is_staged}


def narrator(record, _rest):
    step = record["wrong_step"]
    return {"reason": f"{step['agent']} went astray with {step['did']}, hence {record['ending']}"}


def act(request, usual):
    """The content and the tool calls for one of the writer's calls."""
    part = part_in(request)
    if part != "agent":
        return json.dumps(globals()[part](*record_in(request))), []
    *earlier, last = request["messages"]
    said, _, note = text_of(last).partition(NOTE)
    text, calls = usual({**request, "messages": [*earlier, {**last, "content": said}]})
    if order := re.search(r'Put "(.+?)" in place of "(.+?)"', note):
        new, old = order[1], rf"\b{re.escape(order[2])}\b"
        text = text and re.sub(old, new, text)
        for call in calls:
            call["function"]["arguments"] = re.sub(old, new, call["function"]["arguments"])
    return text, calls
