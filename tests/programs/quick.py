"""A program on the bare SDK. Its workers start quickly, so tests of whole commands use it."""

import os
import threading

import openai
from catalogue import PRICES, last_number

client = openai.OpenAI()


def ask(role, text):
    messages = [
        {"role": "system", "content": f"You are the {role}."},
        {"role": "user", "content": text},
    ]
    return client.chat.completions.create(model="gpt-4o-mini", messages=messages).choices[0].message


def solve(question):
    item = question.split()[-2].removesuffix("s")
    working = ask("calculator", f"{question} One {item} costs {PRICES[item]} cents.").content
    return last_number(ask("reporter", working).content)


def sees_fields(question, task):
    assert task == {"shop": "corner"}, task
    return solve(question)


def troubled(question):
    """Hangs on apples, and kills its process on plums."""
    total = solve(question)
    if "apples" in question:
        threading.Event().wait()
    if "plums" in question:
        os._exit(3)
    return total


def endless(question):
    while True:
        ask("reporter", question)


def grade(task, result, transcript):
    if result != task.answer and int(result) % 2:
        raise ValueError("Odd totals confuse me.")
    return result == task.answer and task.rubric == "exact" and len(transcript) == 2
