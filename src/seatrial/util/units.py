"""Units: which are of one kind, how they convert, and whether more is better."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Literal

Better = Literal["higher", "lower", "neither"]


@dataclass(frozen=True)
class Unit:
    name: str
    """As the project spells it: `us` for `usec`."""
    kind: str
    """The name of the unit that all of its kind convert to, such as `s` or `B/s`."""
    factor: float = 1.0
    """How many of those it is."""
    better: Better = "neither"


_SECONDS = {"ps": 1e-12, "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "day": 86400.0}
_TIME_WORDS = {
    "ps": r"p(ico)?-?s(ec(ond)?s?)?",
    "ns": r"n(ano)?-?s(ec(ond)?s?)?",
    "us": r"(u|micro)-?s(ec(ond)?s?)?",
    "ms": r"m(illi)?-?s(ec(ond)?s?)?",
    "s": r"s(ec(ond)?s?)?",
    "min": r"min(ute)?s?",
    "h": r"h((ou)?rs?)?",
    "day": r"d(ays?)?",
}
_PREFIXES = {"": 1.0} | {prefix: 1e3**power for power, prefix in enumerate("kMGTPE", 1)}
_PREFIXES |= {f"{prefix}i": 1024.0**power for power, prefix in enumerate("KMGTPE", 1)}
# What a rate can count. Only the case of the letter tells B from b.
_COUNTED = {
    "B": r"B|(?i:bytes?)",
    "bit": r"b|(?i:bits?)",
    "flop": r"(?i:flops?|f)",
    "op": r"(?i:ops?)",
    "UP": r"(?i:ups?|updates?)",
    "LUP": r"(?i:lups?)",
    "msg": r"(?i:msgs?|messages?)",
    "atom-step": r"(?i:atom-?steps?)",
    "step": r"(?i:(time-?)?steps?)",
}
_SHORT_RATES = r"(?i)(.*?(?:flop|op|up))s|([kmgtpe]i?b(?:it)?)ps"
_STEP = r"(?i)(time-?)?steps?|iter(ation)?s?"
_SHARES = {"core": "core|cpu", "rank": "rank|proc(ess(or)?)?|task", "thread": "thread", "node": "node"}
# By kind: which way is better, and the factor of each spelling, which may take a prefix.
_SCALED: dict[str, tuple[Better, dict[str, float]]] = {
    "J": ("lower", {r"j(oules?)?": 1, r"w(att)?[-*·]?h((ou)?rs?)?": 3600}),
    "cycle": ("lower", {r"(cpu|clock)?-?cycles?|(clock)?ticks?|clocks|cy": 1}),
    "Hz": ("higher", {r"hz|hertz": 1}),
    "IO/s": ("higher", {r"iops|i/?o(ps?|s)?/s(ec)?": 1}),
    "TE/s": ("higher", {r"teps": 1}),
}
_SMALL_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "K": 1e3, "g": 1e9}
_OTHER_RATES = r"(?i)[kmgt]?(fps|[pqrt]ps|i?bps|mips|ipc)"
_OTHER_COSTS = (
    r"(?i)cpi|(node|core|cpu|gpu|wall(clock|time)?)[-_*·]?(h((ou)?rs?)?|min(ute)?s?|(?<=[-_*·])s|sec(ond)?s?)"
)
_WATTS = r"(?i)[kmg]?w(atts?)?"
# More of these in a given time is worse.
_MISHAPS = (
    r"err(or)?s?(?![a-z])|(?<!de)fault|fail|miss(es|ed)?(?![a-z])|retr(y|ies|ans)|drop|lost|loss(es)?(?![a-z])|(?<!in)stall"
    r"|timeout|collision|discard|conflict|mispredict|abort|crash"
)
# Of these, a rate may be a cost as well as a gain.
_EITHER_WAY = r"interrupt|irq|switch|swap|detour|wakeup|migration|^(%|°?[ck]|[$€£]|usd|eur|gbp|sus?)$"
_PROGRESS = r"(?i)1?|.*(step|iter|frame|job|run|solve|epoch|day|year|month|hour).*|its?"
_SIMULATED_YEARS = r"(?i)sypd|(sim(ulated|ulation)?-?)?y(ea)?rs?/day"


@cache
def unit_of(text: str) -> Unit:
    """A unit that is not known is a kind of its own, and has no direction."""
    plain = unicodedata.normalize("NFKC", text).replace("\N{GREEK SMALL LETTER MU}", "u").strip(" .[]()")
    plain = re.sub(r"[ .*·⋅](s|sec)\^?[-−]1$", "/s", plain)
    plain = re.sub(r"^(s|sec)\^?[-−]1$", "1/s", plain)
    plain = re.sub(r"\s+", "", re.sub(r"(?i)(^|[\s_])per[\s_]", "/", plain))
    # Tried first, since kIOPS would pass for kibi-operations.
    return _scaled(plain, text.strip()) or _known(plain) or _quotient(plain, text.strip())


def better_of(unit: str) -> Better:
    """`neither` where the unit does not say."""
    return unit_of(unit).better


def implied_direction(metric: str, unit: str) -> Literal["higher", "lower", ""]:
    """Empty where the unit does not say, or where the metric's name casts doubt on it, as for `errors` in 1/s."""
    found = unit_of(unit)
    is_work = found.kind.split("/")[0] in _COUNTED
    if found.better == "higher" and not is_work and re.search(f"{_MISHAPS}|{_EITHER_WAY}", metric.lower()):
        return ""
    return "" if found.better == "neither" else found.better


def factor_between(unit: str, wanted: str) -> float | None:
    """What turns a value in `unit` into one in `wanted`; None if they are of different kinds."""
    given, target = unit_of(unit), unit_of(wanted)
    return given.factor / target.factor if given.kind == target.kind else None


def convert(value: float, unit: str, wanted: str) -> float:
    if (factor := factor_between(unit, wanted)) is None:
        raise ValueError(f"'{unit}' does not convert to '{wanted}'")
    return value * factor


def is_time(unit: str) -> bool:
    """Whether it is a duration, in all or per step."""
    return unit_of(unit).kind in ("s", "s/step")


def is_throughput(unit: str) -> bool:
    """Whether it counts work per second, as Gflop/s does. Steps and simulated time count progress instead."""
    found = unit_of(unit)
    counted, *per = found.kind.split("/")
    is_progress = counted != "atom-step" and re.fullmatch(_PROGRESS, counted)
    return found.better == "higher" and per[:1] == ["s"] and not is_progress


def _known(text: str) -> Unit | None:
    if time := _time(text):
        return Unit(time, "s", _SECONDS[time], "lower")
    if re.fullmatch(_SIMULATED_YEARS, text):
        return Unit(text, "years/day", 1, "higher")
    if (short := re.fullmatch(_SHORT_RATES, text)) and (rate := _rate(short[1] or short[2], "s")):
        return rate
    top, slash, bottom = text.rpartition("/")
    if not slash:
        return _amount(text) if re.search(r"(?i)(b|bytes?)$", text) else None
    if (time := _time(top)) and re.fullmatch(_STEP, bottom):
        return Unit(f"{time}/step", "s/step", _SECONDS[time], "lower")
    if per := _time(bottom):
        return _pace(time, per) if time else _rate(top, per)
    if (share := _share(bottom)) and (whole := _known(top)):
        return Unit(f"{whole.name}/{share}", f"{whole.kind}/{share}", whole.factor, whole.better)
    return None


def _scaled(text: str, name: str) -> Unit | None:
    for kind, (better, spellings) in _SCALED.items():
        for words, factor in spellings.items():
            if found := re.fullmatch(rf"([pnumkKMGgTP]?)(?i:{words})", text):
                # In lower case throughout, m may be milli or mega.
                if found[1] == "m" and (text.islower() or kind != "J"):
                    return Unit(name, name, 1, better)
                return Unit(name, kind, factor * (_PREFIXES | _SMALL_PREFIXES)[found[1]], better)
    return None


def _quotient(text: str, name: str) -> Unit:
    """Any other unit. Less of a cost is better, whatever it is for, and so is more of a gain for a given cost."""
    top, slash, bottom = text.rpartition("/")
    if not slash:
        is_rate, is_cost = re.fullmatch(_OTHER_RATES, text), re.fullmatch(_OTHER_COSTS, text)
        return Unit(name, name, 1, "higher" if is_rate else "lower" if is_cost else "neither")
    above, below = unit_of(top), unit_of(bottom)
    is_per_cost = below.better == "lower" or re.fullmatch(_WATTS, bottom)
    better = above.better
    if above.better == "lower" and is_per_cost:
        better = "neither"
    elif above.better == "neither" and is_per_cost and not re.search(_EITHER_WAY, top.lower()) and "/" not in top:
        better = "lower" if re.search(_MISHAPS, top.lower()) else "neither" if re.fullmatch(_WATTS, top) else "higher"
    if below.kind == "s" and better != "neither":
        return Unit(name, f"{top or 1}/s", 1 / below.factor, better)
    if (share := _share(bottom)) and better != "neither":
        return Unit(name, f"{above.kind}/{share}", above.factor, better)
    return Unit(name, name, 1, better)


def _share(text: str) -> str | None:
    return next((name for name, words in _SHARES.items() if re.fullmatch(words, text.lower())), None)


def _time(text: str) -> str | None:
    return next((name for name, words in _TIME_WORDS.items() if re.fullmatch(words, text.lower())), None)


def _pace(top: str, bottom: str) -> Unit | None:
    """Molecular dynamics sets simulated time, which is tiny, against the time that it took."""
    ratio, simulated = _SECONDS[top] / _SECONDS[bottom], ("ps", "ns", "us")
    if top in simulated and bottom not in simulated:
        return Unit(f"{top}/{bottom}", "ns/day", ratio * _SECONDS["day"] / _SECONDS["ns"], "higher")
    if bottom in simulated and top not in simulated:
        return Unit(f"{top}/{bottom}", "day/ns", ratio * _SECONDS["ns"] / _SECONDS["day"], "lower")
    return None


def _amount(text: str) -> Unit | None:
    for counted, words in _COUNTED.items():
        if found := re.fullmatch(rf"((?i:[kmgtpe]i?))??(?:{words})", text):
            given = found[1] or ""
            # In lower case throughout, mb may be bytes or bits.
            if text.islower() and text.endswith("b") and given not in ("", "k"):
                return None
            prefix = "k" if given.lower() == "k" else given.capitalize()
            return Unit(prefix + counted, counted, _PREFIXES[prefix])
    return None


def _rate(top: str, per: str) -> Unit | None:
    amount = _amount(top)
    return amount and Unit(f"{amount.name}/{per}", f"{amount.kind}/s", amount.factor / _SECONDS[per], "higher")
