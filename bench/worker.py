"""The fresh process of one run: `python -m bench.worker JOB CASE SIDE NUMBER RESULT_FILE`."""

import json
import sys
from pathlib import Path

from bench.job import load_job
from bench.trial import Trial


def main(job: str, case_name: str, side_name: str, number: str, result_file: str) -> None:
    (case,) = (case for case in load_job(job).cases if case.name == case_name)
    (side,) = (side for side in case.sides if side.name == side_name)
    trial = Trial(Path(result_file).parent, int(number))
    side.run(trial)
    if not trial.result["speeds"]:
        sys.exit(f"{side.name} measured nothing; it must call trial.timed or trial.rate")
    Path(result_file).write_text(json.dumps(trial.result))


if __name__ == "__main__":
    main(*sys.argv[1:])
