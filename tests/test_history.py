"""A request's key and hidden form do not depend on the requests that came before it."""

import random

from bench import KEY

from misstep.data import blobs
from misstep.data.media import MediaFolder
from misstep.data.records import Task
from misstep.data.secrets import Secrets
from misstep.data.tape import Tape
from misstep.replay.codecs import openai_chat
from misstep.replay.history import History
from misstep.replay.masks import Masks


def test_a_conversation_that_grows_shrinks_and_is_edited_gets_the_keys_of_a_fresh_one(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    masks = Masks(Secrets(), MediaFolder(tmp_path), Task(id="task", question="Why?"), Tape())
    chance, history, messages = random.Random(6), History(masks), []
    for _ in range(300):
        message = {"role": "user", "content": chance.choice(["a", "b", f"Use {KEY}."])}
        at = chance.choice([len(messages), len(messages), chance.randint(0, len(messages))])
        messages = [*messages[:at], message, *messages[at + chance.choice([0, 1, 9]) :]]
        request = {
            "messages": messages,
            "stop": chance.choices([["x"], ["x", KEY], KEY], [9, 1, 1])[0],
        }

        hidden, fresh = history.hide(request), {}
        assert hidden == masks.hide(request)
        parts = openai_chat.split(hidden)
        assert history.chain(parts) == (blobs.put_chain(fresh, parts), fresh)
