"""`--injector rules`."""

from collections.abc import Sequence

from misstep.data.injections import Injection
from misstep.injector import rules
from misstep.injector.planning.sizes import size_of
from misstep.injector.writers.base import Writer
from misstep.injector.writing import Site
from misstep.taxonomy import Mode


class RuleWriter(Writer):
    name = "rules"

    def plans(self, site: Site, modes: Sequence[Mode]) -> list[Injection]:
        proposed = rules.propose(site.situation, *(mode.code for mode in modes))
        own = site.step.action
        return [site.plan(**vars(wrong), size=size_of(wrong.action, own)) for wrong in proposed]

    def passes_over(self, mode: Mode) -> str:
        if mode.code in rules.MODES:
            return "no rule found a place for it"
        return "no rule writes it, and --injector model does"
