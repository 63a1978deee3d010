"""How the predictions held up where an application has run, and what the machines' data lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from seatrial.advice import Lack, Measured, Prediction, Span
from seatrial.analyse.estimates import ratio
from seatrial.report import drawing, marks, wording
from seatrial.report.analyses.application import profile_name
from seatrial.report.document import Block, Figure, Finding, Findings, Paragraph
from seatrial.report.figures import spread
from seatrial.report.predictions import pictures
from seatrial.report.predictions.forecasts import Forecast, Forecasts, as_sentence
from seatrial.util.grouping import grouped
from seatrial.util.percent import signed

MOST_ROWS = 16
_UNTESTED = (
    "No application has been timed at its profiled point on a machine other than the profiled one, so nothing here "
    "tests these predictions. Run that point there, without the profiler."
)


@dataclass(frozen=True)
class _Test:
    forecast: Forecast
    prediction: Prediction
    time: Span
    measured: Measured

    @property
    def error(self) -> float:
        """In percent."""
        return self.prediction.error_pct or 0

    @property
    def is_within(self) -> bool:
        return self.measured.median in self.time


def _tests(forecast: Forecast) -> list[_Test]:
    return [_Test(forecast, each, time, each.measured) for each, time in forecast.timed if each.measured]


def blocks(forecasts: Forecasts) -> Iterator[Block]:
    # The profiled machine's prediction rests on the profile's own times, and would flatter the model.
    tests = [test for each in forecasts.every for test in _tests(each) if not test.prediction.is_profiled]
    if tests:
        yield _figure(forecasts, tests)
        yield Findings([_errors(forecasts, tests), *_order(forecasts)])
    elif any(each.timed for each in forecasts.every):
        yield Paragraph(_UNTESTED)


def _name(forecasts: Forecasts, test: _Test) -> str:
    profile = test.forecast.profile
    source = forecasts.study.difference(profile, "from")
    return f"{profile_name(profile)}{f' ({source})' * bool(source)} on {test.prediction.name}"


def _figure(forecasts: Forecasts, tests: Sequence[_Test]) -> Figure:
    worst = max(tests, key=lambda test: abs(test.error))
    chosen = [worst, *spread([test for test in tests if test is not worst], MOST_ROWS - 1)]
    shown, rows = [test for test in tests if any(test is each for each in chosen)], []
    for test in shown:
        predicted, estimate = test.time * (1 / test.measured.median), test.measured.estimate
        measured = marks.Mark(0, 1, estimate.low / estimate.median, estimate.high / estimate.median)
        rows.append((_name(forecasts, test), marks.Mark(0, predicted.value, predicted.low, predicted.high), measured))
    caption = wording.sentences(
        "Right of 1, the machine was faster than predicted. The profiled machine is left out, since its prediction "
        "rests on the profile's own times.",
        f"Shown are {len(shown)} of {len(tests):,}, with the worst; the CSV has all." * (len(shown) < len(tests)),
    )
    legend = {"predicted": marks.PREDICTED, "predicted range": marks.PREDICTED_RANGE, "measured": marks.MEASURED}
    data = forecasts.data(forecasts.every, "predicted-and-measured")
    picture = pictures.draw_errors(rows, [signed(test.error) for test in shown])
    return Figure("Predicted against measured", caption, [picture], drawing.draw_legend(legend), data)


def _errors(forecasts: Forecasts, tests: Sequence[_Test]) -> Finding:
    worst, within = max(tests, key=lambda test: abs(test.error)), sum(test.is_within for test in tests)
    miss = f"{signed(worst.error)}, for {_name(forecasts, worst)}"
    if len(tests) > 1:
        typical = wording.percent(median(abs(test.error) for test in tests) / 100)
        text = f"Over {len(tests):,} predictions, the median error is {typical}, and the largest {miss}."
        text += f" The predicted range holds the measurement in {within:,} of them."
    else:
        text = f"The only prediction that can be tested is off by {miss}."
        text += f" Its range {'holds' if within else 'misses'} the measurement."
    if single := sum(test.measured.estimate.repeats == 1 for test in tests):
        text += f" Single measurements, of unknown noise, make up {single:,} of {len(tests):,}."
    else:
        widest = max(test.measured.estimate.spread for test in tests)
        text += f" The measurements themselves span up to {wording.percent(widest)} of their medians."
    if any("oversubscribed" in test.measured.flags | test.prediction.flags for test in tests):
        text += " Ranks shared their cores, so this says little about real machines."
    return Finding(text, "fact" if within == len(tests) else "caution", "Error")


def _order(forecasts: Forecasts) -> Iterator[Finding]:
    right, tied, wrong = 0, 0, []
    for forecast in forecasts.every:
        for pair in combinations(_tests(forecast), 2):
            fast, slow = sorted(pair, key=lambda test: test.measured.median)
            if not ((gap := ratio(slow.measured.estimate, fast.measured.estimate)) and gap.exceeds_noise):
                continue
            if fast.prediction.rank == slow.prediction.rank:
                tied += 1
            elif fast.time.value < slow.time.value:
                right += 1
            else:
                wrong.append(f"{_name(forecasts, fast)} beats {slow.prediction.name}")
    if total := right + tied + len(wrong):
        text = (
            f"Over all profiles, measurements tell {wording.counted(total, 'pair')} of machines apart. "
            f"The ranking orders {right:,} of them rightly and {len(wrong):,} wrongly, and leaves {tied:,} tied."
        )
        text += f" Against the prediction, {wording.listed(wrong, 3)}." if wrong else ""
        yield Finding(text, "caution" if wrong else "fact", "Order")
    else:
        yield Finding("No two measured times differ beyond their noise, so they do not test the order.", topic="Order")


def lacks(forecasts: Forecasts) -> Iterator[Block]:
    predictions = [(profile_name(own.profile), each) for own in forecasts.every for each in own.advice.predictions]
    said = []
    for is_needed, meaning in ((True, "There is no prediction"), (False, "The prediction is less certain")):
        # Machines that lack the same share a row.
        lacking: dict[tuple[str, str], dict[Lack, None]] = {}
        for _, each in predictions:
            for lack in each.lacks:
                if lack.is_needed == is_needed and (is_needed or each.time):
                    lacking.setdefault((each.name, lack.suite), {})[lack] = None
        for own in grouped(lacking.items(), lambda pair: frozenset(pair[1])).values():
            machines, ((_, suite), found) = [machine for (machine, _), _ in own], own[0]
            names = (name for name, each in predictions if each.name in machines and found.keys() & each.lacks)
            benchmarks = wording.listed(dict.fromkeys(lack.benchmark for lack in found))
            text = (
                f"{meaning} for {wording.listed(dict.fromkeys(names), 4)}, for lack of: "
                f"{'; '.join(dict.fromkeys(lack.what for lack in found))}. The suite {suite} supplies that, with "
                f"{benchmarks}."
            )
            said.append(Finding(text, "caution" if is_needed else "fact", wording.listed(machines, 6)))
    if len(said) > MOST_ROWS:
        said[MOST_ROWS:] = [Finding("The predictions' CSV data names what the other machines lack.")]
    for profile, why in forecasts.refused[:MOST_ROWS]:
        said.append(Finding(as_sentence(why, [profile.name]), "caution", "No advice", forecasts.study.label(profile)))
    if said:
        yield Findings(said, "" if forecasts.has_rivals else "What the data lacks")
