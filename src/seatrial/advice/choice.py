"""Picking one profile by its name, and what the user adds to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from seatrial.analyse.profile import Profile
from seatrial.analyse.series import telling_columns
from seatrial.system.suite import PLAIN_VARIANT
from seatrial.util.errors import UsageError, unknown

COLUMNS = (
    *("system", "benchmark", "case", "size", "scaling", "variant", "toolchain"),
    *("nodes", "ppn", "ranks", "threads", "binding"),
)
_MOST_LISTED, _MOST_STEPS = 12, 10**12


def named(found: Sequence[Profile], name: str) -> list[Profile]:
    if not found:
        raise UsageError(f"'{name}' is no file, and the results hold no profile; make one with `seatrial profile`")
    if not (own := [profile for profile in found if profile.name == name]):
        raise UsageError(unknown("profile", name, {profile.name for profile in found}))
    return own


def the_one(found: Sequence[Profile], where: Mapping[str, object]) -> Profile:
    for column, wanted in where.items():
        if column not in COLUMNS:
            raise UsageError(unknown("column", column, COLUMNS))
        values = [_cell(profile, column) for profile in found]
        if str(wanted) not in values:
            raise UsageError(f"among the profiles, {unknown(column, str(wanted), values)}")
        found = [profile for profile, value in zip(found, values, strict=True) if value == str(wanted)]
    if len(found) > 1:
        telling = telling_columns((profile.key for profile in found), COLUMNS)
        choices = [" ".join(f"--where {column}={_cell(profile, column)}" for column in telling) for profile in found]
        listed = "\n  ".join([*choices[:_MOST_LISTED], *["…"] * (len(choices) > _MOST_LISTED)])
        raise UsageError(f"{len(found)} profiles fit; pick one with\n  {listed}")
    return found[0]


def _cell(profile: Profile, column: str) -> str:
    return str(getattr(profile.key, column) or (PLAIN_VARIANT if column == "variant" else ""))


def amended(profile: Profile, steps: int | None, flops_per_byte: float | None) -> Profile:
    if steps is not None:
        if not 1 <= steps <= _MOST_STEPS:
            raise UsageError(f"the steps are at least 1 and at most {_MOST_STEPS:,}")
        if profile.steps not in (None, steps):
            raise UsageError(f"the profile has {profile.steps:,} steps, not {steps:,}")
        profile = replace(profile, steps=steps)
    if flops_per_byte is not None:
        if not 1e-9 <= flops_per_byte <= 1e9:
            raise UsageError("flops per byte are a positive number, from 1e-9 to 1e9")
        profile = replace(profile, arithmetic=replace(profile.arithmetic, flops_per_byte=flops_per_byte, source="user"))
    return profile
