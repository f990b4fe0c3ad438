#!/usr/bin/env python3
"""Times -O from C and from Python against Rust, and two Python threads against one.

usage: compare.py FOLDER...

Each folder is a set of .spv files. Run it with the Python that has the package, from the checkout's root.
"""

import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import spirl

PAIRS = 41
# A sample compiles each module as often as fits in this time.
SAMPLE_SECONDS = 0.1
RELEASE = Path("target/release")


def build() -> None:
    subprocess.run(["cargo", "build", "--release", "-p", "spirl-c", "-p", "spirl-benches"], check=True)
    sources = ["benches/bindings/time.c", RELEASE / "libspirl_c.a", "-lm", "-lpthread", "-ldl"]
    subprocess.run(
        ["cc", "-O2", "-Ibindings/c/include", *map(str, sources), "-o", RELEASE / "time-c"], check=True
    )


def from_python(modules: list[bytes], rounds: int, threads: int = 1) -> float:
    starts: list[float] = []
    ready = threading.Barrier(threads, lambda: starts.append(time.perf_counter()))

    def work() -> None:
        # As in C and Rust, one round is not timed: in it, a thread gets the memory that it then reuses.
        for data in modules:
            spirl.compile(data, level="speed")
        ready.wait()
        for data in modules * rounds:
            spirl.compile(data, level="speed")

    workers = [threading.Thread(target=work) for _ in range(threads)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return (time.perf_counter() - starts[0]) / threads


def compiles(path: Path) -> bool:
    try:
        return bool(spirl.compile(path, level="speed"))
    except spirl.Error:
        return False


def ratio(one: Callable[[], float], other: Callable[[], float]) -> str:
    """The median and the quartiles over pairs of samples, taken one right after the other."""
    low, median, high = statistics.quantiles([one() / other() for _ in range(PAIRS)])
    return f"{median:.2f} ({low:.2f} to {high:.2f})"


def compare(folder: Path) -> None:
    paths = list(filter(compiles, sorted(folder.glob("*.spv"))))
    if not paths:
        sys.exit(f"{folder} has no .spv file that spirl takes")
    modules = [path.read_bytes() for path in paths]
    rounds = max(1, round(SAMPLE_SECONDS / from_python(modules, 1)))

    def program(name: str) -> Callable[[], float]:
        return lambda: float(subprocess.check_output([RELEASE / name, str(rounds), *paths]))

    def python() -> float:
        return from_python(modules, rounds)

    print(f"{folder.name}, {len(paths)} modules")
    print("  time from C over Rust's:", ratio(program("time-c"), program("time-rust")))
    print("  time from Python over Rust's:", ratio(python, program("time-rust")))
    print("  two Python threads' speed over one's:", ratio(python, lambda: from_python(modules, rounds, 2)))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    build()
    for argument in sys.argv[1:]:
        compare(Path(argument))
