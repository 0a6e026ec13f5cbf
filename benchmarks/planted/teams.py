"""The teams by name. Each program asks for the model that has its folder's name."""

from .debate.model import SCRIPTED as SCRIPTED_DEBATE
from .debate.model import TEAM as DEBATE
from .ledger.model import TEAM as LEDGER
from .relay.model import STRICT as STRICT_RELAY
from .relay.model import TEAM as RELAY

TEAMS = {team.name: team for team in (RELAY, STRICT_RELAY, LEDGER, DEBATE, SCRIPTED_DEBATE)}
