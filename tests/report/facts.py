"""The figures and names in a finding, whatever the words around them."""

import re

_UNCERTAINTY = re.compile(r"\((95% CI|range|single|too few)[^)]*\)")
_TOKEN = re.compile(r"(\d[\d,]*(?:\.\d+)?)|([^\W\d][\w-]*)")


def tokens(text):
    """Its numbers and words, in order, less the intervals and counts of repeats."""
    found = _TOKEN.findall(_UNCERTAINTY.sub("", text.replace("\u00a0", " ")))
    return [word or float(number.replace(",", "")) for number, word in found]


def numbers(text):
    return [token for token in tokens(text) if isinstance(token, float)]


def states(text, *facts):
    """Whether it has these numbers and words, in this order."""
    rest = iter(tokens(text))
    return all(fact in rest for fact in facts)
