"""recover → build → plan → measure → confirm → table, verdict → report → index → gate

The store in results/ is no output, so Snakemake can delete no measurement. Before the DAG is built, seatrial asks the
store which outputs are out of date, by their contents and not by their times, and Snakemake renews all that follows.
"""

from seatrial.workflow.dag import Dag

dag = Dag(workflow, config)


wildcard_constraints:
    system="[^/]+",
    toolchain="[^/]+",
    benchmark="[^/]+",


onerror:
    dag.after_failure()


rule recover:
    """Collect the jobs that an earlier start left behind."""
    output:
        touch("work/workflow/{system}/recovered"),
    log:
        "work/workflow/{system}/logs/recover.log",
    # Such a job may be running on this very machine.
    threads: workflow.cores
    priority: 1
    message:
        "Collecting the jobs left behind on {wildcards.system}"
    run:
        dag.step(log, "recover", wildcards.system)


rule build:
    """Build what one toolchain's software lacks, and write its manifest."""
    input:
        ancient(dag.recovery),
    output:
        "work/workflow/{system}/manifests/{toolchain}.json",
    log:
        "work/workflow/{system}/logs/build-{toolchain}.log",
    threads: workflow.cores
    message:
        "Building with {wildcards.toolchain} for {wildcards.system}"
    run:
        dag.step(log, "build", wildcards.system, wildcards.toolchain, threads)


rule plan:
    """Carry on the run in the store, or begin a new one."""
    input:
        dag.recovery,
        dag.manifests,
    output:
        "work/workflow/{system}/run.json",
    log:
        "work/workflow/{system}/logs/plan.log",
    message:
        "Opening the run on {wildcards.system}"
    run:
        dag.step_here("plan", wildcards.system, workflow.cores)


rule measure:
    """Let ReFrame submit and judge one experiment's points on one toolchain."""
    input:
        dag.plan,
    output:
        touch("work/workflow/{system}/measured/{toolchain}/{benchmark}"),
    log:
        "work/workflow/{system}/logs/measure-{toolchain}/{benchmark}.log",
    threads: dag.threads
    message:
        "Measuring {wildcards.benchmark} with {wildcards.toolchain} on {wildcards.system}"
    run:
        dag.measure(log, wildcards.system, wildcards.toolchain, wildcards.benchmark)


rule confirm:
    """Measure again what was disturbed or may have regressed, and note the digests of the results."""
    input:
        rules.plan.output,
        dag.measurements,
    output:
        "work/workflow/{system}/results.json",
    log:
        "work/workflow/{system}/logs/confirm.log",
    threads: workflow.cores
    message:
        "Confirming the results of {wildcards.system}"
    run:
        dag.confirm(log, wildcards.system)


rule layout:
    """Note the digests of the templates, and of the code that fills them."""
    output:
        "work/workflow/{system}/layout.json",
    log:
        "work/workflow/{system}/logs/layout.log",
    message:
        "Reading the templates for {wildcards.system}"
    run:
        dag.step_here("layout", wildcards.system)


# Without update(), Snakemake would delete an edited file in reports/ before seatrial could refuse to replace it.
rule table:
    """Write the run's rows as a results table."""
    input:
        rules.confirm.output,
    output:
        report(update("reports/{system}/results.csv"), category="{system}"),
    log:
        "work/workflow/{system}/logs/table.log",
    message:
        "Writing the results table of {wildcards.system}"
    run:
        dag.step_here("table", wildcards.system)


rule verdict:
    """Write the decision. A no go is no failure of this rule, so that its files and the reports stay."""
    input:
        rules.confirm.output,
    output:
        update("reports/{system}/verdict.json"),
        update("reports/{system}/junit.xml"),
    log:
        "work/workflow/{system}/logs/verdict.log",
    message:
        "Judging {wildcards.system}"
    run:
        dag.verdict(wildcards.system)


rule report:
    """Write one system's HTML and PDF."""
    input:
        rules.layout.output,
        rules.table.output,
        rules.verdict.output,
    output:
        report(update("reports/{system}/index.html"), category="{system}"),
        report(update("reports/{system}/report.pdf"), category="{system}"),
        "work/workflow/{system}/published.json",
    log:
        "work/workflow/{system}/logs/report.log",
    message:
        "Writing the report on {wildcards.system}"
    run:
        dag.step_here("report", wildcards.system)


rule index:
    """List all systems' reports, and compare the systems."""
    input:
        expand("reports/{system}/index.html", system=dag.systems),
    output:
        report(update("reports/index.html"), category="All systems"),
    log:
        "work/workflow/_logs/index.log",
    message:
        "Writing the index of the reports"
    run:
        dag.step_here("index")


rule gate:
    """Say the decision. Anything but go or pass ends Snakemake here, with the decision's exit status."""
    default_target: True
    input:
        expand(rules.report.output, system=dag.systems),
        # A start on another system writes it too.
        ancient("reports/index.html"),
    output:
        expand("work/workflow/{system}/passed", system=dag.systems),
    log:
        "work/workflow/_logs/gate.log",
    message:
        "Giving the decision"
    run:
        dag.gate()
