from contract import Case

PLAIN = "Plain Python"

CASES = [
    Case(PLAIN, "sync", "on_plain:relay", "looker looker Chief_Calculator"),
    Case(PLAIN, "async and streamed", "on_plain:relay_async", "looker calculator"),
    Case(PLAIN, "an agent as a tool", "on_plain:delegation", "manager looker looker manager"),
]
