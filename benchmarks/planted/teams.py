"""The teams by name, which is also the model that each one's program asks for."""

from .debate.model import TEAM as DEBATE
from .ledger.model import TEAM as LEDGER
from .relay.model import TEAM as RELAY

TEAMS = {team.name: team for team in (RELAY, LEDGER, DEBATE)}
