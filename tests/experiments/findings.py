"""What an experiment's folder makes of a made-up run."""

import re
from dataclasses import dataclass
from functools import cached_property

from report.builder import Builder
from report.collective_runs import CATALOG
from seatrial.analyse.folders import folder_of
from seatrial.judge.references import judge_run
from seatrial.report.chapter import INSTALLED, Chapter
from seatrial.report.experiment import experiments_of
from seatrial.report.own_findings import analysed, run_page
from seatrial.results.store.store import Store


class Shipped(Builder):
    """With the checks' own descriptions."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.descriptions = {name: each.experiment.description for name, each in CATALOG.items()}


def numbers_in(text):
    found = re.findall(r"(?<![\w.])\d[\d,]*(?:\.\d+)?", text.replace("95% CI", ""))
    return [float(each.replace(",", "")) for each in found]


@dataclass
class Said:
    experiment: object
    findings: list
    blocks: list

    @cached_property
    def frames(self):
        return analysed(folder_of(INSTALLED, self.experiment.name), run_page(self.experiment))

    def __getitem__(self, name):
        return list(self.frames[name].itertuples())

    def cells(self, name, column):
        return [getattr(row, column) for row in self[name]]

    @property
    def topics(self):
        return [each.topic for each in self.findings]

    @property
    def cautions(self):
        return [each.topic for each in self.findings if each.tone == "caution"]

    @property
    def figures(self):
        return [each for each in self.blocks if each.kind == "figure"]

    def text(self, topic):
        return " ".join(each.text for each in self.findings if each.topic.split() == topic.split())

    def numbers(self, topic):
        return numbers_in(self.text(topic))


def said(builder, project=INSTALLED):
    (experiment,) = builder.experiments
    return Said(experiment, *Chapter(experiment, project=project).own)


def said_of_store(folder, system):
    """For a real run of one shipped experiment."""
    store = Store(folder.root / "results")
    run = store.runs(system)[-1]
    (experiment,) = experiments_of(run, judge_run(run, store.records(system, run.id)))
    return Said(experiment, *Chapter(experiment).own)
