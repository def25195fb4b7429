"""One training, as `mpiexec` starts it: CLASS SETTINGS TEXT. Prints its figures as JSON."""

import json
import pickle
import sys
import threading
import time
from pathlib import Path
from typing import Any

import nextword as nw
from nextword import distributed
from nextword.text.shares import as_share

figures = {"sent": 0.0, "memory": 0}


def count_traffic(world: distributed.World) -> None:
    """Counts what leaves this rank, if MPI adds up arrays by halves (Rabenseifner 2004)."""
    others = world.size - 1

    def size(value: Any) -> int:
        buffers: list[pickle.PickleBuffer] = []
        head = pickle.dumps(value, 5, buffer_callback=buffers.append)
        return len(head) + sum(buffer.raw().nbytes for buffer in buffers)

    def counted(call: Any, cost: Any) -> Any:
        def wrapper(value: Any) -> Any:
            figures["sent"] += cost(value)
            return call(value)

        return wrapper

    world.add_up = counted(world.add_up, lambda array: array.nbytes * 2 * others / world.size)
    world.gather = counted(world.gather, lambda value: size(value) * others)


def own_memory() -> int:
    """Bytes that are no mapped file's."""
    return 1024 * int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0])


def watch_memory() -> None:
    while True:
        figures["memory"] = max(figures["memory"], own_memory())
        time.sleep(0.05)


def main(kind: str, settings: str, text: str) -> None:
    model, world = getattr(nw, kind)(**json.loads(settings)), distributed.world()
    began = time.perf_counter()
    corpus = as_share(text, None, model.threads, False)
    before = own_memory()
    count_traffic(world)
    threading.Thread(target=watch_memory, daemon=True).start()
    model.fit(corpus)
    found = {"seconds": time.perf_counter() - began, "tokens": int(corpus.counts.sum())}
    found |= {"sent": figures["sent"], "memory": figures["memory"] - before}
    model.save("model.nw")
    if world.rank == 0:
        print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
