"""The command: `python -m bench [JOB ...]`."""

import dataclasses
import subprocess
from fnmatch import fnmatchcase

import click

from bench import report
from bench.job import job_names, load_job
from bench.runner import run_case


@click.command()
@click.argument("jobs", nargs=-1, type=click.Choice(job_names()))
@click.option("--case", "patterns", multiple=True, help="Only this case; * is a wildcard.")
@click.option("--repeats", type=click.IntRange(1), default=3, help="Runs of each side (3).")
@click.option("--ours", is_flag=True, help="Leave the peers out.")
@click.option("--record", is_flag=True, help="Store the results, and write docs/benchmarks.md.")
@click.option("--list", "list_cases", is_flag=True, help="Only list the cases.")
@click.option("--page", is_flag=True, help="Only write docs/benchmarks.md from stored results.")
def main(
    jobs: tuple[str, ...],
    patterns: tuple[str, ...],
    repeats: int,
    ours: bool,
    record: bool,
    list_cases: bool,
    page: bool,
) -> None:
    """Runs nextword beside its peers, in the given jobs or in all."""
    if page:
        return report.write_page()
    if ours and record:
        raise click.UsageError("a recorded result needs its peers, so leave out --ours")
    chosen = [
        (job, case)
        for job in jobs or job_names()
        for case in load_job(job).cases
        if any(fnmatchcase(case.name, pattern) for pattern in patterns or ["*"])
    ]
    if not chosen:
        raise click.UsageError("no case has that name; --list shows them")
    for job, case in chosen:
        if list_cases:
            print(f"{job}: {case.name}")
            continue
        sides = case.sides[:1] if ours else case.sides
        try:
            results = {case.name: run_case(job, dataclasses.replace(case, sides=sides), repeats)}
        except subprocess.CalledProcessError as error:
            raise click.ClickException(f"{job}: {case.name}: {error}") from error
        print(report.table(results), end="\n\n", flush=True)
        if record:
            report.record(job, results)
            report.write_page()
    return None


if __name__ == "__main__":
    main()
