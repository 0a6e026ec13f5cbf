"""Whether a step, or prose about it, betrays that the mistake was made on purpose."""

from misstep.data.records import Action
from misstep.data.transcript import Transcript
from misstep.injector.filters.remarks import contradiction
from misstep.injector.filters.vocabulary import Vocabulary
from misstep.injector.filters.voice import change_of_voice
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode


def gives_away(situation: Situation, action: Action, mode: Mode) -> str | None:
    vocabulary, text = Vocabulary(situation), _spoken(action)
    if tell := vocabulary.of_writing(text) or vocabulary.of_construction(text, mode):
        return f"it {tell}"
    return contradiction(situation, action) or change_of_voice(situation, action, mode)


def later_gives_away(situation: Situation, fork: Transcript) -> str | None:
    # The fork's tools may have shown the agents pages that the seed never saw.
    read = "\n".join(result.output for turn in fork.steps for result in turn.results)
    vocabulary = Vocabulary(situation, read)
    for turn in fork.steps[situation.step + 1 :]:
        if tell := vocabulary.of_construction(_spoken(turn.action)):
            return f"step {turn.step} {tell}"
    return None


def leaks(text: str, situation: Situation) -> str | None:
    vocabulary = Vocabulary(situation)
    tell = vocabulary.of_construction(text) or vocabulary.of_writing(text)
    return tell and f"it {tell}"


def _spoken(action: Action) -> str:
    """With the line breaks of JSON strings restored, so that a word after one stands alone."""
    return action.render().replace("\\n", "\n")
