"""The profiles of a report, what they are set against, and which of them are shown in full."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from seatrial.analyse.estimates import Estimate
from seatrial.analyse.profile import Profile, point_of_profile, profiles
from seatrial.plan.description import Description
from seatrial.report import marks, wording
from seatrial.report.analyses.application import is_application, layout, profile_name
from seatrial.report.analyses.machine_figures import key_of
from seatrial.report.figures import spread
from seatrial.report.series import LAYOUT, Result, as_frame, select, telling_columns
from seatrial.system.axes import DOUBTFUL_FLAGS, PROBLEM, SETTINGS
from seatrial.system.system_file import System
from seatrial.util.grouping import grouped

MOST_FEATURED = 4
OTHER_RUNS = "The machine's figures here are its latest on record, also from other runs and imports."
# In the order in which they are preferred for telling profiles apart.
_NAMED = tuple(dict.fromkeys(["case", *SETTINGS, "scaling", *PROBLEM]))


@dataclass(frozen=True)
class Study:
    profiled: Sequence[Result]
    timed: Sequence[Result]
    """What the machines measured without a profiler."""
    looks: Mapping[str, marks.Look]
    """By machine, for all of the report."""
    systems: Mapping[str, System] = field(default_factory=dict)
    descriptions: Mapping[str, Description] = field(default_factory=dict)
    origin: str = ""
    """A sentence on where `timed` comes from, if not from the report's own results."""

    @cached_property
    def profiles(self) -> list[Profile]:
        found = profiles(as_frame(self.profiled))
        return sorted(found, key=lambda each: (each.name, each.key.case, each.key.cores, each.key.ppn))

    @cached_property
    def sources(self) -> list[str]:
        """The machines that the profiles were taken on."""
        return sorted({profile.key.system for profile in self.profiles})

    @cached_property
    def by_name(self) -> dict[str, list[Profile]]:
        return grouped(self.profiles, lambda profile: profile.name)

    @cached_property
    def leading(self) -> list[Profile]:
        """Each program's fullest profile on the most ranks. Applications come first, by their time in MPI."""

        def merit(profile: Profile) -> tuple[int, ...]:
            key = profile.key
            return profile.origin == "seatrial", not key.variant, key.ranks, key.nodes > 1, key.ppn

        found = (max(own, key=merit) for own in self.by_name.values())
        return sorted(found, key=lambda profile: (not self.is_application(profile), -profile.mpi_share))

    @property
    def featured(self) -> list[Profile]:
        return self.leading[:MOST_FEATURED]

    @property
    def applications(self) -> list[Profile]:
        """The profiles of anything but a benchmark of the machine itself."""
        return list(filter(self.is_application, self.profiles))

    def shown(self, most: int) -> list[Profile]:
        """The leading ones and a spread of the others, in their order."""
        leading = self.leading[:most]
        chosen = [*leading, *spread([each for each in self.profiles if each not in leading], most - len(leading))]
        return [profile for profile in self.profiles if profile in chosen]

    def left_out(self, shown: int) -> str:
        total = len(self.profiles)
        return f"Shown are {shown} of {total:,} profiles; the CSV has all." if shown < total else ""

    def is_application(self, profile: Profile) -> bool:
        return is_application(profile.key.benchmark, self.descriptions)

    def _telling(self, profile: Profile) -> list[str]:
        others = map(key_of, self.by_name[profile.name])
        return telling_columns(others, ["system", "case", "ppn", "nodes", "ranks", "threads", *_NAMED[1:]])

    def scope(self, profile: Profile, *, with_system: bool = True) -> str:
        """Its case and layout, and whatever else tells it from the program's other profiles."""
        key, wanted = key_of(profile), ("case", *self._telling(profile))
        named = [name for name in _NAMED if getattr(key, name) not in ("", profile.name) and name in wanted]
        parts = [wording.label(key, named), layout(key), f"on {key.system}" * (with_system and len(self.sources) > 1)]
        return ", ".join(filter(None, [*parts, "by mpiP" * (profile.origin == "mpiP")]))

    def difference(self, profile: Profile, preposition: str = "on") -> str:
        """No more than tells it from the program's other profiles."""
        key, telling = key_of(profile), self._telling(profile)
        named = wording.label(key, (name for name in _NAMED if name in telling))
        parts = [
            named,
            layout(key) * bool(set(telling) & set(LAYOUT)),
            f"{preposition} {key.system}" * ("system" in telling),
        ]
        return ", ".join(filter(None, parts))

    def label(self, profile: Profile) -> str:
        return ", ".join(filter(None, [profile_name(profile), self.difference(profile)]))

    def remarks(self, profile: Profile) -> str:
        return ", ".join(filter(None, [self.scope(profile), *sorted(profile.flags.intersection(DOUBTFUL_FLAGS))]))

    @cached_property
    def _shares(self) -> dict[tuple[object, ...], Result]:
        return {point_of_profile(each.key): each for each in select(self.profiled, metric="mpi_share")}

    def noise(self, profile: Profile) -> str:
        """Of its share of time in MPI, over the launches that it was made from."""
        share = self._shares[point_of_profile(profile.key)]
        runs = share.runs or (profile.run,) * len(share.estimate.jobs)
        own = Estimate(tuple(job for run, job in zip(runs, share.estimate.jobs, strict=True) if run == profile.run))
        return wording.uncertainty(own) if own.repeats > 1 else "one run, of unknown noise"

    def columns(self, profile: Profile) -> dict[str, object]:
        """That open its rows in a CSV file."""
        names = ("system", "benchmark", *_NAMED, *LAYOUT)
        key = {name: getattr(profile.key, name) or None for name in names}
        return key | {"profiler": profile.origin, "flags": " ".join(sorted(profile.flags))}

    def file(self, name: str) -> str:
        return name if len(self.looks) > 1 else f"{next(iter(self.looks))}-{name}"
