"""The program of run.sql, which holds a hash of this file. It cannot be edited."""

import os

import httpx
import stock


def solve(question):
    text = question
    for role in (stock.CALCULATOR, stock.REPORTER):
        messages = [{"role": "system", "content": role}, {"role": "user", "content": text}]
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        reply = CLIENT.post(url, json={"model": "gpt-4o-mini", "messages": messages})
        text = reply.json()["choices"][0]["message"]["content"]
    return text


CLIENT = httpx.Client(trust_env=False)
