"""`make bench-gpu`: the application's own timing, bare, under gpuprof and under Nsight Systems.

with_gpu.py [ROUNDS] [spare|bound|size|memory]... [small|large|empty|short|long|graph|sync]...
"""

import glob
import json
import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path

from measuring import heading, median_and_error, new_folder, row, run, spread
from turns import started, take_turns

TRAIN = ["python3", Path(__file__).resolve().parents[1] / "workloads/train.py"]
NSYS = shutil.which("nsys") or glob.glob("/opt/nvidia/**/nsys", recursive=True)[0]
LEVELS = ("monitor", "summary", "trace")
TOOLS = {
    "bare": [],
    # How far two runs differ with no cause.
    "bare again": [],
    "CUPTI alone": ["env", f"CUDA_INJECTION64_PATH={shutil.which('cupti_floor.so')}"],
    **{level: ["gpuprof", "run", f"--gpuprof={level}", "--"] for level in LEVELS},
    # gpuprof records every kernel of a graph, so nsys is asked to as well.
    "nsys": [NSYS, *"profile -t cuda,nvtx -s none --cpuctxsw=none --cuda-graph-trace=node".split()],
}
# The length of a loop of about half a second, and its turns in a round: more where the host
# sets the pace, which is the noisier.
WORKLOADS = {
    "small": (TRAIN, 25, 10),
    "large": (TRAIN, 8, 3),
    "empty": (["launches"], 75000, 12),
    "short": (["launches"], 35000, 2),
    "long": (["launches"], 4000, 2),
    "graph": (["launches"], 35000, 2),
    "sync": (["launches"], 18000, 2),
}
# Seven copies of the large model do not fit on one GPU.
LEFT_OUT = {"large": ("CUPTI alone", "trace")}
WHOLE_RUNS = {
    "A million launches": ["launches", "empty", 999000],
    "`train.py small 200`": [*TRAIN, "small", 200],
}
FOUR_CPUS = sorted(os.sched_getaffinity(0))[-4:]
BINDINGS = {
    "spare": ("With four cores", FOUR_CPUS),
    "bound": ("With one core for everything", FOUR_CPUS[-1:]),
}
PARTS = (*BINDINGS, "size", "memory")


def time_workload(name, tools, bindings):
    """Returns the times by binding and tool, and the application's peak memory by tool."""
    program, length, turns = WORKLOADS[name]
    times, memory = defaultdict(list), defaultdict(list)
    # New processes in each round, since one may be luckier than another for its whole life.
    for _ in range(rounds):
        with started([*TOOLS[tool], *program, name, length, "--turns"] for tool in tools) as runs:
            for binding in bindings:
                share = turns if binding == "spare" else max(turns // 3, 2)
                for tool, new in zip(tools, take_turns(runs, BINDINGS[binding][1], share)):
                    times[binding, tool] += new
            for tool, one in zip(tools, runs):
                memory[tool].append(one.peak_mb())
    return times, memory


def slowdown(times, bare):
    return median_and_error([100 * (time / base - 1) for time, base in zip(times, bare)])


def slowdowns(name, bindings):
    tools = [tool for tool in TOOLS if tool not in LEFT_OUT.get(name, ())]
    times, memory = time_workload(name, tools, bindings)
    unit = "ms a step" if WORKLOADS[name][0] == TRAIN else "µs a kernel"
    heading(f"`{name}`: bare in {unit}, and the % that the others add", "", *tools)
    for binding in bindings:
        bare = times[binding, "bare"]
        added = (slowdown(times[binding, tool], bare) for tool in tools[1:])
        row(BINDINGS[binding][0], spread(bare), *added)
    row("Peak memory, MB", *(spread(memory[tool], 0) for tool in tools))


def whole_run(tool, command):
    """Returns its seconds, and the MB that the tool left."""
    with new_folder():
        done = run("taskset", "-c", ",".join(map(str, FOUR_CPUS)), *TOOLS[tool], *command)
        return done.seconds, sum(path.stat().st_size for path in Path().glob("[!.]*")) / 2**20


def sizes():
    for name, command in WHOLE_RUNS.items():
        results = {tool: [] for tool in ("bare", "trace", "nsys")}
        for _ in range(rounds):
            for tool, runs in results.items():
                runs.append(whole_run(tool, command))
        heading(f"{name}, from the start to a readable file", "Tool", "Seconds", "MB")
        for tool, runs in results.items():
            row(tool, *map(spread, zip(*runs)))


def memory_over_time():
    heading("The application's peak memory under `trace`", "Million launches", "MB")
    with started([[*TOOLS["trace"], "launches", "empty", 10**6, "--turns"]]) as (one,):
        for millions in range(2, 51):
            one.take_turn()
            if millions == 2 or millions % 10 == 0:
                row(millions, f"{one.peak_mb():.1f}")
        one.finish()
        (profile,) = one.folder.glob("*.h5")
        report = json.loads(run("gpuprof", "report", profile, "--format", "json").output)
    (kernel,), (task,) = report["kernels"], report["tasks"]
    print(f"\n{kernel['calls']:,} launches were recorded, and {task['dropped']} events dropped.")


rounds = int(sys.argv[1]) if sys.argv[1:] else 3
if unknown := set(sys.argv[2:]) - {*PARTS, *WORKLOADS}:
    raise SystemExit(f"no such part or workload: {', '.join(unknown)}\n{__doc__}")
workloads = [name for name in WORKLOADS if name in sys.argv]
parts = [part for part in PARTS if part in sys.argv] or (BINDINGS if workloads else PARTS)
if chosen := [binding for binding in BINDINGS if binding in parts]:
    for workload in workloads or WORKLOADS:
        slowdowns(workload, chosen)
if "size" in parts:
    sizes()
if "memory" in parts:
    memory_over_time()
