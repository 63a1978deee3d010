"""Picking one profile by its name, and what the user adds to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from seatrial.analyse.profile import Profile
from seatrial.analyse.summary import fewest_columns
from seatrial.system.axes import AXES, POINT_KEY
from seatrial.util.errors import UsageError, unknown

# A binding follows from the layout more often than the layout from it, and earlier columns are offered first.
COLUMNS = (*(name for name in POINT_KEY if name != "binding"), "binding")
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
        telling = fewest_columns({tuple(_cell(each, column) for column in COLUMNS) for each in found}, COLUMNS)
        choices = [" ".join(f"--where {column}={_cell(profile, column)}" for column in telling) for profile in found]
        listed = "\n  ".join([*choices[:_MOST_LISTED], *["…"] * (len(choices) > _MOST_LISTED)])
        raise UsageError(f"{len(found)} profiles fit; pick one with\n  {listed}")
    return found[0]


def _cell(profile: Profile, column: str) -> str:
    return str(getattr(profile.key, column) or AXES[column].blank)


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
