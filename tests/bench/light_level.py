"""The level `light` in `make bench-gpu`: its cost to within half a point, and its estimates."""

import json
import random
import subprocess
from contextlib import ExitStack
from statistics import mean, median, stdev

from measuring import row, run


def student(degrees):
    """The 97.5th percentile of Student's distribution."""
    return {1: 12.71, 2: 4.30, 3: 3.18}.get(degrees, 1.96 + 2.4 / degrees + 3.4 / degrees**2)


def time_groups(groups, cpus, rounds):
    """Returns a list of times for each place in a group, whose runs take their turns together.

    With several groups, a time is a run's mean, so that their spread covers each process's luck.
    """
    times, shuffler = {one: [] for group in groups for one in group}, random.Random(1)
    for one in times:
        one.bind_apart(cpus)
    for group in groups:
        for _ in range(rounds):
            for one in shuffler.sample(group, len(group)):
                times[one].append(one.take_turn())
    if len(groups) == 1:
        return list(times.values())
    return [[trimmed_mean(times[one])[0] for one in runs] for runs in zip(*groups)]


def trimmed_mean(values):
    """With its 95% interval, by Tukey and McLaughlin. A shared host stalls some turns for 0.2 s."""
    ordered, cut = sorted(values), len(values) // 10
    kept = ordered[cut : len(values) - cut]
    spread = stdev([kept[0]] * cut + kept + [kept[-1]] * cut)
    return mean(kept), student(len(kept) - 1) * spread * len(values) ** 0.5 / len(kept)


def added_times(times):
    """The first list is bare. Gives its median, and the % that each other adds, pair by pair."""
    bare, *others = times
    cells = [f"{median(bare):.1f}"]
    for other in others:
        added, error = trimmed_mean([100 * (one / base - 1) for one, base in zip(other, bare)])
        cells.append(f"{added:.2f} ± {error:.2f}")
    return cells


def record_in_turn(commands):
    """Runs commands that wait for a line before they use the GPU, one after the other."""
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        processes = [stack.enter_context(subprocess.Popen(c, **pipes)) for c in commands]
        for process in processes:
            process.stdout.readline()
        for process in processes:
            process.stdin.write(b"\n")
            process.stdin.flush()
            process.stdout.readline()
    for process in processes:
        if process.returncode:
            raise SystemExit(f"{process.args} failed")


def report_of(profile):
    return json.loads(run("gpuprof", "report", profile, "--format", "json", "--top", 0).output)


def holds(found, truth_ns):
    estimate = found["estimate"]
    return estimate["low_ns"] <= truth_ns <= (estimate["high_ns"] or truth_ns)


def compare(name, light_profile, summary_profile):
    light, summary = report_of(light_profile), report_of(summary_profile)
    found, truth = (report["ranks"][0]["kernels"] for report in (light, summary))
    by_name = {kernel["mangled_name"]: kernel for kernel in light["kernels"]}
    pairs = [
        (by_name[kernel["mangled_name"]], kernel["total_ns"])
        for kernel in summary["kernels"]
        if kernel["mangled_name"] in by_name
    ]
    timed = [(kernel, ns) for kernel, ns in pairs if kernel["total_ns"] is not None]
    errors = [100 * abs((kernel["total_ns"] or 0) / ns - 1) for kernel, ns in pairs[:10]]
    row(
        name,
        f"{found['calls']:,} of {truth['calls']:,}",
        f"{100 * (found['total_ns'] / truth['total_ns'] - 1):+.1f}",
        f"{100 * found['estimate']['error_ns'] / found['total_ns']:.1f}",
        f"{sum(error <= 10 for error in errors)} of {len(errors)}",
        f"{max(errors):.1f}",
        f"{sum(holds(kernel, ns) for kernel, ns in timed)} of {len(timed)}",
        len(pairs) - len(timed),
    )
