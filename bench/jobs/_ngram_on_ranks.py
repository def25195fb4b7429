"""Runs the `nextword` command, perhaps as one of several ranks, and prints what it used as JSON."""

import json
import shutil
import sys
import threading
import time
from pathlib import Path

from nextword import NgramLM, cli, distributed

figures = {"MB_of_memory": 0.0, "MB_of_disk": 0.0, "MB_sent": 0.0}


def watch() -> None:
    """The memory leaves out mapped files, which the system drops at need."""
    disk_before = shutil.disk_usage(".").used
    while True:
        memory = 1024 * int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0])
        disk = shutil.disk_usage(".").used - disk_before
        for name, size in (("MB_of_memory", memory), ("MB_of_disk", disk)):
            figures[name] = max(figures[name], size / 1e6)
        time.sleep(0.02)


def main(arguments: list[str]) -> None:
    pass_round, fit, seconds = distributed.World.pass_round, NgramLM._fit, []

    def counted(world: distributed.World, places: int, sent: memoryview, into: memoryview) -> None:
        figures["MB_sent"] += len(sent) / 1e6
        pass_round(world, places, sent, into)

    def timed(*given: object, **named: object) -> NgramLM:
        began = time.perf_counter()
        model = fit(*given, **named)
        seconds.append(time.perf_counter() - began)
        return model

    distributed.World.pass_round, NgramLM._fit = counted, timed
    threading.Thread(target=watch, daemon=True).start()
    cli.command.main(arguments, standalone_mode=False)
    figures["MB_sent"] = sum(distributed.world().gather(figures["MB_sent"]))
    if distributed.reports():
        print(json.dumps({"building": seconds[0], **figures}))


if __name__ == "__main__":
    main(sys.argv[1:])
