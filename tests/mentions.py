"""Which facts a text states, whatever its wording."""

import re


def mentions(text, *facts):
    """A number must stand in the text as a number of its own, and a string as it is."""
    text = text.replace("\u00a0", " ").replace("95% CI", "")
    numbers = {float(each.replace(",", "")) for each in re.findall(r"(?<![\w.])\d(?:[\d,]*\d)?(?:\.\d+)?", text)}
    return all(fact in (text if isinstance(fact, str) else numbers) for fact in facts)


def one_mentions(texts, *facts):
    """`texts` may also be the lines of one text."""
    return any(mentions(text, *facts) for text in (texts.splitlines() if isinstance(texts, str) else texts))
