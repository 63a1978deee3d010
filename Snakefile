"""recover → build → plan → measure → confirm → report → gate

The rules' outputs are markers for one start. Results live in the store, where Snakemake cannot delete them.
"""

from seatrial.workflow.dag import Dag

dag = Dag(config)
START = dag.folder


wildcard_constraints:
    system="[^/]+",
    toolchain="[^/]+",
    benchmark="[^/]+",


onstart:
    dag.begin()


onsuccess:
    dag.end()


rule recover:
    """Collect the jobs that an earlier start left behind."""
    output:
        touch(START / "{system}/recovered"),
    log:
        START / "{system}/logs/recover.log",
    # Such a job may be running on this very machine.
    threads: workflow.cores
    priority: 1
    run:
        dag.recover(log, wildcards.system)


rule build:
    """Build one toolchain's software, and write its manifest."""
    input:
        rules.recover.output,
    output:
        START / "{system}/manifests/{toolchain}.json",
    log:
        START / "{system}/logs/build-{toolchain}.log",
    threads: workflow.cores
    run:
        dag.step(log, "build", wildcards.system, wildcards.toolchain, threads)


checkpoint plan:
    """Carry on the run or begin a new one, and list what is left to measure."""
    input:
        rules.recover.output,
        dag.manifests,
    output:
        START / "{system}/run.json",
    log:
        START / "{system}/logs/plan.log",
    run:
        dag.step_here("plan", wildcards.system, workflow.cores)


rule measure:
    """Let ReFrame submit and judge one experiment's points on one toolchain."""
    input:
        rules.plan.output,
    output:
        touch(START / "{system}/measured/{toolchain}/{benchmark}"),
    log:
        START / "{system}/logs/measure/{toolchain}/{benchmark}.log",
    threads: dag.threads(workflow.cores)
    run:
        dag.step(log, "measure", wildcards.system, wildcards.toolchain, wildcards.benchmark)


rule confirm:
    """Run the project's ordinary ReFrame tests, and measure again what was disturbed or may have regressed."""
    input:
        rules.plan.output,
        dag.measurements(checkpoints.plan),
    output:
        touch(START / "{system}/confirmed"),
    log:
        START / "{system}/logs/confirm.log",
    threads: workflow.cores
    run:
        dag.confirm(log, wildcards.system)


rule report:
    """Write one system's HTML and PDF."""
    input:
        rules.confirm.output,
    output:
        touch(START / "{system}/reported"),
    log:
        START / "{system}/logs/report.log",
    run:
        dag.report(log, wildcards.system)


rule gate:
    """Say the decision. Anything but go or pass ends Snakemake here, with the decision's exit status."""
    default_target: True
    input:
        expand(rules.report.output, system=dag.systems),
    output:
        touch(START / "passed"),
    log:
        START / "gate.log",
    run:
        dag.step_here("gate")
