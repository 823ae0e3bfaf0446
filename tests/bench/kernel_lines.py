"""`make bench-lines`: what `lines` costs, and how it compares with Nsight Compute.

kernel_lines.py [ROUNDS] [large|small|empty|shares|result]...
"""

import csv
import json
import re
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from measuring import heading, new_folder, row, run, spread
from turns import started

TRAIN = ["python3", Path(__file__).resolve().parents[1] / "workloads/train.py"]
WORKLOADS = {
    "large": [*TRAIN, "large", 8],
    "small": [*TRAIN, "small", 25],
    "empty": ["launches", "empty", 50000],
}
TURNS = 3
NCU = ["ncu", "--section=SourceCounters", "--clock-control=none"]
ONE_OF_EACH_SHAPE = ["--filter-mode=per-launch-config", "--launch-count=1"]
NCU_MOST_SECONDS = 60


def gpuprof(word):
    return ["gpuprof", "run", f"--gpuprof={word},quiet", "--"]


def table_of(folder, name):
    (profile,) = Path(folder).glob("*.h5")
    exported = run("gpuprof", "export", profile, "--format", "csv", "--table", name).output
    return list(csv.DictReader(exported.splitlines()))


def timed(one):
    time_taken = median(one.take_turn() for _ in range(TURNS))
    peak_mb = one.peak_mb()
    one.finish()
    return time_taken, peak_mb


def cost(name):
    """A stopped process keeps the GPU sampling, so the one with `lines` has to end first."""
    figures = []
    for _ in range(rounds):
        commands = ([*gpuprof(word), *WORKLOADS[name], "--turns"] for word in ("lines", "summary"))
        with started(commands) as (sampled, plain):
            (with_lines, more_mb), (without, mb) = timed(sampled), timed(plain)
            if not table_of(sampled.folder, "kernel_lines"):
                raise SystemExit(f"{name} was not sampled, so its figures are void")
        figures.append((without, 100 * (with_lines / without - 1), more_mb - mb))
    row(name, rounds, *(spread(values, 1) for values in zip(*figures)))


def shares_of_ncu():
    """It lists some inlined instructions at their caller too, which comes later in the file."""
    view = ["--page=source", "--print-source=cuda,sass", "--csv"]
    listing = run(*NCU, *ONE_OF_EACH_SHAPE, *view, "stalls", 0).output
    lines, seen = defaultdict(Counter), set()
    for cells in csv.reader(text for text in listing.splitlines() if text.startswith('"')):
        if cells[0] == "File Path":
            is_own = cells[1].endswith("stalls.cu")
        elif cells[0] == "Function Name":
            kernel = cells[1]
        elif cells[0] == "Line No":
            column = cells.index("# Samples")
        elif cells[0].isdigit():
            line = int(cells[0])
        elif is_own and cells[2].startswith("0x") and cells[2] not in seen:
            seen.add(cells[2])
            lines[kernel][line] += int(cells[column])
    return {kernel: percent(counts) for kernel, counts in lines.items()}


def percent(counts):
    total = sum(counts.values())
    return Counter({line: 100 * count / total for line, count in counts.items()})


def shares():
    lines = defaultdict(Counter)
    with new_folder():
        run(*gpuprof("lines"), "stalls", 0.1)
        for each in table_of(".", "kernel_lines"):
            lines[each["name"]][int(each["line"] or 0)] += int(each["samples"])
    heading(
        "Shares of ncu's top three lines, in %", "Kernel", "ncu", "gpuprof", "Most points apart"
    )
    for kernel, theirs in shares_of_ncu().items():
        ours = percent(lines[kernel])
        top = [line for line, _ in theirs.most_common(3)]
        listed = (", ".join(f"{side[line]:.0f}" for line in top) for side in (theirs, ours))
        row(kernel, *listed, f"{max(abs(ours[line] - theirs[line]) for line in top):.1f}")


def time_ncu(options, program):
    """Returns its seconds, and when it finished each launch. It is ended if it takes too long."""
    command = ["timeout", "-s", "KILL", NCU_MOST_SECONDS, *NCU, "-o", "theirs", *options, *program]
    start = time.perf_counter()
    with new_folder(), subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as ncu:
        ends = [time.perf_counter() for text in ncu.stdout if re.search(rb"\d+ pass", text)]
    seconds = time.perf_counter() - start
    return f"{'more than ' if ncu.returncode else ''}{seconds:.1f}", ends


def result():
    program = [*TRAIN, "large", 20]
    with new_folder():
        seconds = run(*gpuprof("lines"), *program).seconds
        report = run("gpuprof", "report", *Path().glob("*.h5"), "--format", "json")
    top = json.loads(report.output)["kernels"][:10]
    launches = sum(kernel["calls"] for kernel in top)
    names = "|".join(kernel.get("mangled_name") or kernel["name"] for kernel in top)
    chosen = ["--kernel-name-base=mangled", f"--kernel-name=regex:^({names})$"]

    heading("From the start of `train.py large 20` to a result", "Tool", "Seconds", "Launches")
    row("gpuprof", f"{seconds + report.seconds:.1f}", launches)
    for name, options in ("ncu, one of each shape", ONE_OF_EACH_SHAPE), ("ncu, all", []):
        seconds, ends = time_ncu([*chosen, *options], program)
        pace = f", {(ends[-1] - ends[0]) / (len(ends) - 1):.2f} s each" if len(ends) > 1 else ""
        row(name, seconds, f"{len(ends)}{pace}")


words = sys.argv[1:]
rounds = int(words.pop(0)) if words and words[0].isdigit() else 3
if unknown := set(words) - {*WORKLOADS, "shares", "result"}:
    raise SystemExit(f"no such part: {', '.join(unknown)}\n{__doc__}")
words = words or [*WORKLOADS, "shares", "result"]
if workloads := [word for word in words if word in WORKLOADS]:
    heading("Beyond `summary`", "Workload", "Rounds", "`summary`", "% added", "MB added")
    for workload in workloads:
        cost(workload)
if "shares" in words:
    shares()
if "result" in words:
    result()
