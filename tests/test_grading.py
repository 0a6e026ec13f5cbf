import asyncio
import json
import re
import sys
from pathlib import Path

import numpy
import pytest

from misstep import grading
from misstep.data.errors import MisstepError
from misstep.data.records import Action, Task, ToolCall
from misstep.data.transcript import ToolResult, Transcript, Turn
from misstep.grading import Ungraded, choice, match

GSM8K = Path(__file__).parents[2] / "shared/data/gsm8k/test.jsonl"


def cases(table):
    return [(reference, answer) for reference, answers in table.items() for answer in answers]


RIGHT = {
    "1000": [
        *["1,000", "1000.0", "$1000", "$1,000.00", "1e3", "1 000", "1\u202f000", "1k", "1000 kg"],
        *["one thousand", "a thousand", r"1 \times 10^3", r"$\boxed{1{,}000}$", "USD 1000"],
    ],
    "42": [
        *["forty-two", "Forty two.", "**42**", "`42`", "_42_", '"42"', "(42)", "42!", "- 42"],
        *["\uff14\uff12", "42nd", "42%", "+42", "x = 42", "42 apples", "about 42", "#### 42"],
        *["The answer is 42. TERMINATE", "42\n\nTERMINATE", "42 APPROVE", "<answer>42</answer>"],
        *['{"answer": 42}', '```json\n{"steps": "6 * 8", "final_answer": "42"}\n```'],
        *["{'answer': 42, 'confidence': 0.9}", '{"total": 42}', "[42]", r"\boxed{42}"],
        *["**Final Answer:** 42", "### Final Answer\n42", "6 * 7 = 42", "It is 42, not 43."],
        *["It's not 43, it's 42.", "The sum of 40 and 2 is 42.", "The answer is 42 (6 * 7)."],
        "The answer is 42 because 6 times 7 is not 43.",
        "She buys 6 boxes. Each holds 7 eggs. So she has 42 eggs.",
        "1. Take 6\n2. Multiply by 7\n\nAnswer: 42",
        "Final answer: 42. The answer is verified by 2 agents.",
        "The answer is 41. Wait, I miscounted. The answer is 42.",
        "<think>Maybe 41?</think>42",
        "The number of students who did not pass is 42.",
        "I can't check it, but the total is 42.",
    ],
    "6 * 7 = <<6*7=42>>42\n#### 42": ["42", "The total is $42."],
    "-42": ["\u221242", "\u201342", "-$42", "$-42", "minus 42", "negative forty-two", "It is -42."],
    "0.5": ["1/2", ".5", "0.50", "50%", "½", r"\frac{1}{2}", "zero point five"],
    "-0.5": [r"-\frac{1}{2}", "-1/2"],
    "1.5": ["1½", "1 1/2", "3/2", "one and a half"],
    "50%": ["50", "50 percent", "0.5", r"50\%"],
    "0.3": ["0.30000000000000004"],
    "1234.56": ["1.234,56", "1,234.56"],
    "2500000": ["2.5 million", "$2.5M", "two million five hundred thousand", "25,00,000"],
    "105": ["one hundred and five", "a hundred and five"],
    "5 km": ["5", "5km", "5000 m", "5 kilometres"],
    "90 minutes": ["1 hour and 30 minutes", "1.5 hours"],
    "Paris": [
        *["paris.", "**PARIS**", "The capital of France is Paris.", "It's Paris! TERMINATE"],
        *["Paris is the capital of France.", "Answer: Paris", "It is Paris, not London."],
        *["The capital is Paris. It lies on the Seine.", "She lives in Paris."],
    ],
    "The Beatles": ["beatles", "The band is the Beatles."],
    "São Paulo": ["Sao Paulo", "The manager works in Sao Paulo, Brazil."],
    "1026": ["Total due: €1,026\n\nBreakdown:\n- Hours: 38\n- Rate: €27"],
    "U.S.A.": ["USA"],
    "St. Louis": ["The answer is St. Louis.", "st louis"],
    "C++": ["c++", "The language is C++."],
    "approved": ["APPROVED", "The loan is APPROVED"],
    "unknown": ["Unknown."],
    "yes": ["Yes.", "Yes, it is.", "True", '{"answer": true}', "The answer is yes."],
    "no": ["No, it is not.", "false"],
    "2024-03-05": ["March 5, 2024", "5th of March 2024", "It opens on 5 Mar. 2024.", "2024/3/5"],
    "3:00 PM": ["3pm", "15:00", "It starts at 3 p.m."],
    "red, green, blue": ["Red, green and blue.", "- red\n- green\n- blue", "red;green;blue"],
    "[1, 2, 3]": ["1, 2, 3", "1,2,3", "The numbers are 1, 2 and 3.", '{"answer": [1, 2, 3]}'],
    '{"a": 1, "b": "x"}': ['{"b": "X", "a": 1.0}'],
    "x^2 + 1": ["$x^2+1$", r"\boxed{x^2+1}"],
}

WRONG = {
    "Thursday": ["Saturday", "Tuesday", "It is on Tuesday.", "Final answer: Saturday"],
    "September": ["November", "December"],
    "Latte, Large": ["Mocha, Large", "Final answer: Mocha, Large"],
    "42": [
        *["", " \n", "TERMINATE", "APPROVE", "Done.", "None", '{"answer": null}', "I don't know."],
        *["I'm sorry, but I cannot help with that.", "I will look that up. TERMINATE"],
        *["142", "420", "4.2", "-42", "\u221242", "43", "forty-three", "42,000", "1/42", "0.42"],
        *["not 42", "It isn't 42.", "The answer is not 42, it is 43.", "42 is wrong. It is 43."],
        *["42 + 1 = 43", "6 * 7 = 42, and one more makes 43. The answer is 43.", "41 or 43"],
        *['{"working": "6 * 7 = 42", "answer": 43}', r"First 42, then \boxed{43}"],
        *["The answer is 42. Wait, no. Final answer: 43", "The answer is 42 + 1 = 43."],
    ],
    "-42": ["42"],
    "1026": [
        "No records. TERMINATE",
        "No matching rows.",
        "Total: €1,062\nBreakdown:\n- Hours: 38",
    ],
    "7": ["8", "The total is 70.", "seventy"],
    "102": ["ten"],
    "3.14": ["3.15", "31.4"],
    "1/2": ["1/3", "1"],
    "50%": ["0.5%", "5%"],
    "5 km": ["5 miles", "5 m"],
    "12345678901234567890": ["12345678901234567891"],
    "Paris": ["London", "The capital is London.", "Not Paris.", "Paris is big. Answer: Lyon"],
    "C": ["C++", "C#"],
    "C++": ["C"],
    "O+": ["O-"],
    "Room 12": ["Room 13"],
    "AB-123": ["AB-124"],
    "yes": ["No.", "No, it is not.", "False", "I cannot answer that."],
    "no": ["Yes", "TERMINATE"],
    "2024-03-05": ["2024-05-03", "March 6, 2024", "5 March 2023"],
    "3:00 PM": ["3:00 AM", "15:30"],
    "red, green, blue": ["red, green", "red, green, pink", "red, green, blue, pink"],
    "1, 2, 3": ["1, 2, 4", "123"],
    '{"a": 1, "b": "x"}': ['{"a": 2, "b": "x"}'],
}

UNCLEAR = {
    "42": [
        *["41 or 42", "42 or 43", "Is it 42?", "more than 42", "40-42", "6 * 7", "XLII", "A42"],
        *["quarante-deux", "四十二", "42 million", "42.4", "I don't think the answer is 42."],
        *["The total is 42. That took 3 steps.", "The total is 43. My earlier guess was 42."],
        *["The answer is 42. Actually, it is 43.", "The answer is 41. Sorry, I meant 42."],
        *["She has 43 apples after 42 days.", '{"total": 43, "count": 42}', "Total: 43\nCount: 42"],
        *["The solver said 42, but that is wrong.", r"\boxed{42} and \boxed{3}"],
        *["The total is 42. The solver's answer is 43.", "I could not find order 42."],
        *["fourty two", "Not 42? It is."],
    ],
    "1990": ["nineteen ninety"],
    "3,5": ["3.5"],
    "3.14159": ["3.14", "3.1415", "π"],
    "3.14": ["3.14159", "3,14"],
    "1/3": ["0.33", "one third", "a third"],
    "1000": ["1.000", "10³"],
    "102": ["10²"],
    "1.234": ["1,234"],
    "1234": ["about 1200"],
    "120": ["2 hours"],
    "-42": ["a loss of 42"],
    "0": ["There are none left.", "None", "No records. TERMINATE"],
    "1026": [
        *["Total: 1026\nBreakdown:\n- Tax: 20\n- Total with tax: 1046", "Total: 1026\nTax: 20"],
        *["Total: 1026\nBreakdown:\n38 * 28 = 1064", "Total: 1064\nBreakdown:\n- Pay: 1026"],
        "Total: 1026\nBreakdown:\n- Hours: 38\nSorry, that should be 39.",
    ],
    "Lyon": ["She works in Lyon, Paris and Nice.", "Answer: Lyon, Paris", "It is in Lyon, Nice?"],
    "2": ["It happened twice."],
    "007": ["7"],
    "42 apples": ["42 oranges"],
    "Paris": ["Paris or London", "London is bigger than Paris.", "Париж", "Paris Hilton"],
    "York": ["New York"],
    "Barack Obama": ["Obama"],
    "United States": ["USA", "the US"],
    "colour": ["color"],
    "Austin, Texas": ["Austin", "Austin, TX"],
    "It rains because warm air cools as it rises": ["Ascending vapour condenses."],
    "yes": ["It is prime.", "Yes and no.", "There is no doubt."],
    "no": ["Yes, I checked: it is not prime."],
    "2024-03-05": ["03/05/2024", "March 5", "next Tuesday"],
    "red, green, blue": ["blue, green, red"],
    "x^2 + 1": ["1 + x^2", "x^2 - 1"],
}


@pytest.mark.parametrize(("reference", "answer"), cases(RIGHT))
def test_a_right_answer_in_any_form_is_right(reference, answer):
    assert match.grade(reference, answer) is True


@pytest.mark.parametrize(("reference", "answer"), cases(WRONG))
def test_a_wrong_or_absent_answer_is_wrong(reference, answer):
    assert match.grade(reference, answer) is False


@pytest.mark.parametrize(("reference", "answer"), cases(UNCLEAR))
def test_an_answer_that_may_be_either_gets_no_verdict(reference, answer):
    assert match.grade(reference, answer) is None


def test_numbers_repeated_from_the_question_are_not_taken_for_the_answer():
    answer = "She has 42 apples after 3 days."
    assert match.grade("42", answer) is None
    assert match.grade("42", answer, "How many apples has she after 3 days?") is True


@pytest.mark.parametrize(
    ("reference", "question", "verdict"),
    [
        ("1026", "How much do we owe Priya?", True),
        ("1026", "What is Priya's rate?", None),
        ("1026", "", None),
        ("27", "How much do we owe Priya?", None),
    ],
)
def test_a_rate_after_the_total_is_an_aside_unless_it_was_asked_for(reference, question, verdict):
    assert match.grade(reference, "We owe €1,026. Her hourly rate is €27.", question) is verdict


def test_an_opening_total_does_not_outrank_a_result_that_the_question_also_holds():
    answer = "He shares a total of 25 - 5 = 20.\nEach friend gets 20 / 4 = 5."
    assert not match.grade("20", answer, "He keeps 5 of 25. What does each of 4 friends get?")


def test_a_name_after_a_comma_is_a_region_only_if_a_place_was_asked_for():
    assert match.grade("Lyon", "She works in Lyon, France.", "Where does she work?") is True
    assert match.grade("Sales", "She works in Sales, Legal.", "Which team is she in?") is None


@pytest.mark.parametrize(
    "answer",
    ["9" * 5000, "1e999999999", "1/0", "\ud83d", "[" * 5000, "hundred " * 3000],
    ids=range(6),
)
def test_outlandish_answers_are_never_right(answer):
    assert not match.grade("42", answer)


@pytest.mark.skipif(not GSM8K.exists(), reason="needs GSM8K's test split in ../shared/data")
def test_gsm8k_solutions_are_never_misjudged():
    for line in GSM8K.read_text().splitlines()[::10]:
        problem = json.loads(line)
        solution, question = problem["answer"], problem["question"]
        working, number = re.sub(r"<<.*?>>", "", solution).split("\n#### ")
        wrong = int(number.replace(",", "")) + 7
        assert match.grade(solution, f"{working}\nThe answer is {number}.", question) is True
        assert match.grade(solution, working, question) is not False
        assert not match.grade(solution, f"{working}\nThe answer is {wrong}.", question)


CAPITAL = "What is the capital of France?\nA) London\nB) Paris\nC) Rome\nD) Both A and C"
PICKS = {
    True: [
        *["B", "b", "(b)", "B.", "**B**", "Answer: B", "B) Paris", "Paris", "Option B", "[B]"],
        *["The answer is (B). TERMINATE", '{"answer": "B"}', r"\boxed{\text{B}}", "I choose B."],
        *["A good guess is B.", "It is not A, it is B.", "B is correct.", "The capital is Paris."],
        *["B. London is in England.", "Answer: B\nA is wrong, and Rome is in Italy."],
        *["London is in England. The correct option is B.", "Paris is the capital of France."],
    ],
    False: [
        *["A", "(c)", "Answer: A", "A) London", "Rome", "Both A and C", "Not B", "", "TERMINATE"],
        *["I don't know.", "Paris is a trap. The answer is C.", "The answer is A because of size."],
    ],
    None: [
        *["A or B", "B or C", "B) London", "A) Paris", "A city on the Seine.", "Not A", "Lyon"],
        *["A) London\nB) Paris\nC) Rome", "Answer: A. Wait, it is B.", "The second one."],
        *["The answer is a city on the Seine.", "Answer: B. Actually, Rome."],
    ],
}


@pytest.mark.parametrize("reference", ["B", "(b)", "Paris", "B) Paris"])
@pytest.mark.parametrize(("verdict", "answer"), cases(PICKS))
def test_the_picked_option_decides(reference, verdict, answer):
    assert choice.grade(reference, answer, CAPITAL) is verdict


def test_the_article_a_is_not_a_choice():
    assert choice.grade("A", "A large city, I think.", CAPITAL) is None


def test_options_are_found_within_a_line_and_matched_by_value():
    question = "Plan A. What is the cost? (a) $100, (b) $1,000, or (c) -100"
    assert choice.grade("b", "1000", question) is True
    assert choice.grade("a", "-100", question) is False
    assert choice.grade("1000", "B", question) is True


def test_letters_are_graded_where_the_question_lists_no_options():
    assert choice.grade("C", "Answer: C", "Which?") is True
    assert choice.grade("C", "Answer: D", "Which?") is False
    assert choice.grade("C", "Rome", "Which?") is None


TASK = Task(id="t1", question="What is 6 * 7?", answer="42", fields={"tags": ["easy"]})


def run(answer):
    call = ToolCall(id="c", name="multiply", arguments='{"a": 6}')
    result = ToolResult(tool="multiply", arguments="{}", output="42", agent="solver", after_step=0)
    action = Action(text="Working.", tool_calls=(call,))
    turn = Turn(step=0, agent="solver", action=action, results=(result,))
    return Transcript(steps=(turn,), answer=answer)


def test_built_in_graders_read_the_transcripts_answer():
    assert grading.grade("match", TASK, object(), run("It is 42.")) is True
    assert grading.grade("match", TASK, None, run(None)) is False
    with pytest.raises(Ungraded, match="cannot tell"):
        grading.grade("match", TASK, None, run("41 or 42"))


def test_the_default_grader_knows_an_options_text_from_its_letter():
    task = Task(id="t", question=CAPITAL, answer="B")
    assert grading.grade("match", task, None, run("Paris")) is True


def test_a_users_grader_gets_plain_copies_with_keys_and_attributes():
    def grader(task, result, transcript):
        assert (task.answer, task["id"], task.get("tags")) == ("42", "t1", ["easy"])
        assert result is returned
        assert transcript[0].tool_calls[0].arguments == {"a": 6}
        assert json.loads(json.dumps(transcript))[0]["results"][0]["output"] == "42"
        task.tags.clear()
        return True

    returned = object()
    assert grading.grade(grader, TASK, returned, run("42")) is True
    assert TASK.fields == {"tags": ["easy"]}


@pytest.mark.parametrize("value", [True, False, 0, 1, 0.0, 1.0, numpy.True_, numpy.float32(0)])
def test_a_grader_may_be_async_and_return_any_kind_of_bool(value):
    async def grader(task, result, transcript):
        await asyncio.sleep(0)
        return value

    assert grading.grade(grader, TASK, None, run("")) is bool(value)


@pytest.mark.parametrize("value", [None, "False", 0.5, 2, (False, 3), numpy.array([True])])
def test_any_other_value_leaves_the_run_ungraded(value):
    with pytest.raises(Ungraded, match=re.escape(f"returned {value!r}")):
        grading.grade(lambda *_: value, TASK, None, run(""))


@pytest.mark.parametrize(
    ("grader", "cause"),
    [
        (lambda *_: 1 / 0, r"ZeroDivisionError.*test_grading\.py:\d+"),
        (lambda *_: sys.exit(1), "SystemExit"),
        (lambda task, *_: task.level, "no 'level', only tags, id"),
        (lambda task: True, "TypeError.*argument"),
    ],
)
def test_a_grader_that_raises_leaves_the_run_ungraded(grader, cause):
    with pytest.raises(Ungraded, match=cause):
        grading.grade(grader, TASK, None, run(""))


@pytest.mark.parametrize(
    ("grader", "task", "cause"),
    [
        ("match", Task(id="t", question="?", fields={"gold": 1}), 'task t has no "answer".*gold'),
        ("choice", Task(id="t", question=CAPITAL, answer="E"), "not one of its options A, B"),
        ("choice", Task(id="t", question=CAPITAL, answer="Lyon"), "not one of its options"),
        ("choice", TASK, "not a letter"),
        ("exact", TASK, "no grader named 'exact'"),
    ],
)
def test_tasks_that_a_built_in_grader_cannot_use_are_refused(grader, task, cause):
    with pytest.raises(MisstepError, match=cause):
        grading.check_tasks(grader, [task])
    grading.check_tasks(lambda *_: True, [task])


def test_the_manuals_table_of_verdicts_is_true():
    manual = (Path(__file__).parents[1] / "docs/graders.md").read_text()
    rows = manual.split("| No verdict |\n")[1].split("\n\n")[0].splitlines()[1:]
    assert rows
    for row in rows:
        [reference], *columns = (re.findall("`(.*?)`", cell) for cell in row.split("|")[1:-1])
        for verdict, answers in zip([True, False, None], columns, strict=True):
            assert {match.grade(reference, answer) for answer in answers} == {verdict}, row


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("7 times 13 is 81.", False),
        ("80 plus 11 equals 92", False),
        ("7 times 13 is 91.", True),
        ("It is 7 times 13.", None),
        ("Error: unknown item 'fig'", False),
    ],
)
def test_a_sum_in_words_is_graded_by_its_result(answer, verdict):
    assert match.grade("91", answer) is verdict
