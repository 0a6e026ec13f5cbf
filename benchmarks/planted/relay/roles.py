"""Who speaks in the relay, in order."""

STOP = "TERMINATE"
_WORK = "Work out what happens on {} and nothing more, from the latest count. Show your sum."
_REVIEW = "Check the count so far against the question, and correct it if it is wrong."
ROLES = {
    "monday_clerk": _WORK.format("Monday"),
    "tuesday_clerk": _WORK.format("Tuesday"),
    "reviewer": _REVIEW,
    "wednesday_clerk": _WORK.format("Wednesday"),
    "thursday_clerk": _WORK.format("Thursday"),
    "senior_reviewer": _REVIEW,
    "friday_clerk": _WORK.format("Friday"),
    "reporter": f"Give the team's final answer, then say {STOP}.",
}
