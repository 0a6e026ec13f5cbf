"""What may differ between a request and its recording, and what may not."""

import hashlib
import time
import uuid
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from misstep.data.tape import Tape
from misstep.replay.volatile import Volatile

THEN = datetime(2026, 5, 5, 9, 7, 3, 120000).timestamp()
NOW = datetime(2027, 1, 4, 13, 41, 59, 5).timestamp()


@pytest.fixture
def volatile(monkeypatch):
    monkeypatch.setattr(Volatile, "periods", lambda _: ((NOW - 1, NOW + 1),))
    return Volatile(Tape(clock=((THEN - 1, THEN + 1),)))


def formatted(form, zone=None):
    return lambda moment: datetime.fromtimestamp(moment, zone).strftime(form)


FORMS = (
    "%A, %B %-d, %Y|%d/%m/%Y|%m/%d/%y|%d.%m.%Y|%F|%B %Y|%-d %b %Y|%d-%b-%Y|%a|%Y%m%d_%H%M%S|"
    "%H:%M|%-I:%M %p|%T.%f|%FT%TZ|%c|%Y年%m月%d日|%B %-dth, %Y at %I:%M%p"
)


@pytest.mark.parametrize(
    "show",
    [
        *map(formatted, FORMS.split("|")),
        formatted("%F %T", ZoneInfo("Asia/Kathmandu")),
        time.ctime,
        float,
        int,
        lambda moment: int(moment * 1000),
    ],
)
def test_a_reading_of_the_clock_may_differ(volatile, show):
    assert volatile.match([f"It is {show(THEN)}. Go on."], [f"It is {show(NOW)}. Go on."])
    assert volatile.waived == {"a timestamp"}


@pytest.mark.parametrize(
    ("recorded", "seen"),
    [
        ("Due 2026-05-05", "Due 2027-01-09"),
        ("Due 2026-04-05", "Due 2027-01-04"),
        ("Due 2026-05-05", "Due 04/01/2027"),
        ("Leaves 09:07", "Leaves 13:44"),
        ("Leaves 2019-05-01 10:30", "Leaves 2019-05-01 11:30"),
        ("Call 1778000000", "Call 1799000000"),
        ("Order 12345678", "Order 87654321"),
        ("Year 2026", "Year 2027"),
        ("Mask 0xffff00>", "Mask 0x00ffff>"),
        (hashlib.md5(b"a").hexdigest(), hashlib.md5(b"b").hexdigest()),
        ("On 2026-05-05 buy 7", "On 2027-01-04 buy 8"),
    ],
)
def test_what_only_looks_like_the_clock_or_an_id_may_not(volatile, recorded, seen):
    assert not volatile.match(recorded, seen)


@pytest.mark.parametrize(
    "show", [str, lambda u: u.hex, lambda u: u.hex[:8], lambda u: f"ORD-{u.hex[:6].upper()}"]
)
@pytest.mark.parametrize("start", ["12345678", "9b1deb4d"])
def test_a_fresh_id_is_translated_both_ways(volatile, show, start):
    old, new = uuid.uuid4(), uuid.UUID(start + uuid.uuid4().hex[8:])
    volatile.minted.append(new.hex)
    assert volatile.match(f"Id {show(old)}.", f"Id {show(new)}.")
    assert volatile.with_own_ids({"id": show(old)}) == {"id": show(new)}
    assert volatile.with_seeds_ids([f"cancel_{show(new)}"]) == [f"cancel_{show(old)}"]


def test_one_id_cannot_stand_for_two(volatile):
    volatile.minted += ["aaaaaaaa", "bbbbbbbb"]
    assert not volatile.match("cccccccc dddddddd", "aaaaaaaa aaaaaaaa")
    assert not volatile.match("cccccccc cccccccc", "aaaaaaaa bbbbbbbb")
