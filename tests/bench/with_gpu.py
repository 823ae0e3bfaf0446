"""`make bench-gpu`: the application's own timing, bare, under gpuprof and under Nsight Systems.

with_gpu.py [ROUNDS] [spare|bound|levels|forked|estimates|recorder|switched|size|memory]...
            [small|large|empty|short|long|graph|sync]... [TOOL]...

The parts `levels` and `forked` time only the TOOLs that are named, if any are.
"""

import glob
import json
import os
import shutil
import sys
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import mean, median, stdev

import light_level
from measuring import heading, new_folder, row, run, spread
from turns import Run, cpu_seconds_of, peak_mb_of, started, switch_tool, take_turns

TRAIN = ["python3", Path(__file__).resolve().parents[1] / "workloads/train.py"]
NSYS = shutil.which("nsys") or glob.glob("/opt/nvidia/**/nsys", recursive=True)[0]
LEVELS = ("monitor", "light", "summary", "trace")
NO_STACKS = "summary,no-stacks"
TOOLS = {
    "bare": [],
    # How far two runs differ with no cause.
    "bare again": [],
    "CUPTI alone": ["env", f"CUDA_INJECTION64_PATH={shutil.which('cupti_floor.so')}"],
    **{level: ["gpuprof", "run", f"--gpuprof={level}", "--"] for level in LEVELS},
    NO_STACKS: ["gpuprof", "run", f"--gpuprof={NO_STACKS}", "--"],
    # gpuprof records every kernel of a graph, so nsys is asked to as well.
    "nsys": [NSYS, *"profile -t cuda,nvtx -s none --cpuctxsw=none --cuda-graph-trace=node".split()],
}
CALLBACKS = ["env", f"CUDA_INJECTION64_PATH={shutil.which('callback_floor.so')}"]
LEVEL_TOOLS = ("callbacks", "light", NO_STACKS, "summary", "nsys")
FORKED_TOOLS = ("callbacks", "light", "summary", "nsys")
# The length of a turn, the groups of processes, and their first turns, which
# spend what a process may spend at its start. One group is enough where the GPU sets the pace.
LEVEL_COSTS = {
    "small": (32, 4, 3),
    "large": (5, 1, 2),
    "empty": (10000, 5, 14),
    "long": (3000, 1, 2),
}
FORKED_STEPS, FORKED_GROUPS, FORKED_PAIRS_IN_A_ROUND = 4, 3, 25
# The length of a run of a few seconds.
LIGHT_ESTIMATES = {
    "small": 400,
    "large": 120,
    "empty": 200000,
    "short": 50000,
    "long": 5000,
    "sync": 20000,
}
# The length of a loop of a third to half a second, and its turns in a round: more where the host
# sets the pace, which is the noisier.
WORKLOADS = {
    "small": (TRAIN, 20, 5),
    "large": (TRAIN, 8, 3),
    "empty": (["launches"], 70000, 5),
    "short": (["launches"], 25000, 2),
    "long": (["launches"], 3000, 2),
    "graph": (["launches"], 25000, 2),
    "sync": (["launches"], 12000, 2),
}
SWITCHES_IN_A_ROUND = 30
# Every run keeps its copy of the large model on the GPU.
LEFT_OUT = {"large": ("trace",)}
WHOLE_RUNS = {
    "A million launches": (["launches", "empty", 999000], 10**6),
    "`train.py small 200`": ([*TRAIN, "small", 200], 60000),
}
FOUR_CPUS = sorted(os.sched_getaffinity(0))[-4:]
BINDINGS = {
    "spare": ("With four cores", FOUR_CPUS),
    "bound": ("With one core for everything", FOUR_CPUS[-1:]),
}
PARTS = (*BINDINGS, "levels", "forked", "estimates", "recorder", "switched", "size", "memory")


def check_profile(tool, folder, least_launches):
    """gpuprof lets a job run on when it cannot record, and that must not pass for a low cost."""
    (profile,) = folder.glob("*.h5")
    report = json.loads(run("gpuprof", "report", profile, "--format", "json").output)
    (task,) = report["tasks"]
    launches = sum(kernel["calls"] for kernel in report["kernels"])
    watched = any(gpu["watched_ns"] for gpu in report["gpus"])
    if tool == "light":
        launches += sum(99 * k["calls"] for k in report["kernels"] if "CUDA graph" in k["name"])
    if not (task["complete"] and watched and (tool == "monitor" or launches >= least_launches)):
        faults.append(f"{tool}: {launches} launches, GPU watched: {watched}; {task['reason']}")
    return launches


def time_round(name, tools, bindings, figures):
    """Adds one figure to each list: bare times, the % that tools add, and peak memory."""
    program, length, most_turns = WORKLOADS[name]
    loops = 1
    with started([*TOOLS[tool], *program, name, length, "--turns"] for tool in tools) as runs:
        for binding in bindings:
            turns = most_turns if binding == "spare" else max(most_turns // 2, 1)
            bare, *others = take_turns(runs, BINDINGS[binding][1], turns)
            figures[binding, "bare"].append(median(bare))
            for tool, times in zip(tools[1:], others):
                figures[binding, tool].append(
                    median(100 * (t / b - 1) for t, b in zip(times, bare))
                )
            loops += turns
        for tool, one in zip(tools, runs):
            figures["memory", tool].append(one.peak_mb())
            if tool in LEVELS:
                one.finish()
                check_profile(tool, one.folder, loops * length)


def slowdowns(name, bindings):
    tools = [tool for tool in TOOLS if tool not in (NO_STACKS, *LEFT_OUT.get(name, ()))]
    figures = defaultdict(list)
    # New processes in each round, since one may be luckier than another for its whole life.
    for _ in range(rounds):
        time_round(name, tools, bindings, figures)
    unit = "ms a step" if WORKLOADS[name][0] == TRAIN else "µs a kernel"
    heading(f"`{name}`: bare in {unit}, and the % that the others add", "", *tools)
    for binding in bindings:
        row(BINDINGS[binding][0], *(spread(figures[binding, tool], 1) for tool in tools))
    row("Peak memory, MB", *(spread(figures["memory", tool], 0) for tool in tools))


def recorder_share(one):
    """The % of a core that a run's recorder takes during one turn."""
    cpu_before, began = sum(map(cpu_seconds_of, one.recorders())), time.monotonic()
    one.take_turn()
    cpu_seconds = sum(map(cpu_seconds_of, one.recorders())) - cpu_before
    return 100 * cpu_seconds / (time.monotonic() - began)


def cost_of_recorder():
    tools = NO_STACKS, "summary"
    heading("The recorder of `train.py small --workers`", "", "% of a core", "Peak memory, MB")
    with started([*TOOLS[t], *TRAIN, "small", 200, "--turns", "--workers"] for t in tools) as runs:
        # In the first turn, the recorder reads each library's symbols.
        _, *turns = ([recorder_share(one) for one in runs] for _ in range(rounds + 1))
        for tool, one, shares in zip(tools, runs, zip(*turns)):
            row(tool, spread(shares), f"{sum(map(peak_mb_of, one.recorders())):.1f}")
            one.finish()
            check_profile(tool, one.folder, 200 * rounds)


def monitor_switched(name):
    """`monitor` injects nothing, so a process can be its own baseline, which is far less noisy."""
    program, length, _ = WORKLOADS[name]
    with started([[*TOOLS["monitor"], *program, name, length // 3, "--turns"]]) as (one,):
        pairs = switch_tool(one, FOUR_CPUS, rounds * SWITCHES_IN_A_ROUND)
        one.finish()
        check_profile("monitor", one.folder, 0)
    bare = mean(off for off, _ in pairs)
    added = [100 * (on - off) / bare for off, on in pairs]
    error = 1.96 * stdev(added) / len(added) ** 0.5
    row(name, len(pairs), f"{bare:.1f}", f"{mean(added):.2f} ± {error:.2f}")


def whole_run(tool, command, least_launches):
    """Returns its seconds, and the MB that the tool left."""
    with new_folder():
        done = run("taskset", "-c", ",".join(map(str, FOUR_CPUS)), *TOOLS[tool], *command)
        if tool in LEVELS:
            check_profile(tool, Path(), least_launches)
        return done.seconds, sum(path.stat().st_size for path in Path().glob("[!.]*")) / 2**20


def sizes():
    for name, (command, launches) in WHOLE_RUNS.items():
        results = {tool: [] for tool in ("bare", "trace", "nsys")}
        for _ in range(rounds):
            for tool, runs in results.items():
                runs.append(whole_run(tool, command, launches))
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
        launches = check_profile("trace", one.folder, 50 * 10**6)
    print(f"\n{launches:,} launches were recorded.")


def chosen_tools(tools):
    return ["bare", *([tool for tool in tools if tool in words] or tools)]


def cost_of_levels(name, tools):
    length, group_count, warm_turns = LEVEL_COSTS[name]
    program = [*WORKLOADS[name][0], name, length, "--turns"]
    commands = [[*TOOLS.get(tool, CALLBACKS), *program] for tool in tools]
    with started(commands * group_count, warm_turns) as runs:
        groups = [runs[at : at + len(tools)] for at in range(0, len(runs), len(tools))]
        times = light_level.time_groups(groups, FOUR_CPUS, rounds)
        row(name, group_count * rounds, *light_level.added_times(times))
        for tool, one in zip(tools, runs):
            if tool in LEVELS:
                one.finish()
                check_profile(tool, one.folder, rounds * length)


def cost_when_forked(parents_tool, tools):
    script = Path(__file__).resolve().with_name("forked_turns.py")
    pairs = rounds * FORKED_PAIRS_IN_A_ROUND
    arguments = FORKED_STEPS, FORKED_GROUPS, pairs, ",".join(map(str, FOUR_CPUS))
    # nsys is not left to finish, since its file would take longer than the turns.
    with closing(Run([*parents_tool, "python3", script, *arguments, *tools])) as parent:
        times = parent.read_json()
        for tool, (bare, other) in times.items():
            row(tool, len(bare), *light_level.added_times([bare, other]))
        if kept := os.environ.get("BENCH_KEEP"):
            Path(kept, f"forked-{'-'.join(tools)}.json").write_text(json.dumps(times))
        if parents_tool == TOOLS["light"]:
            parent.finish()
            # The bare processes make the profile incomplete.
            report = light_level.report_of(*parent.folder.glob("*.h5"))
            if report["ranks"][0]["kernels"]["calls"] < 300 * FORKED_GROUPS * pairs * FORKED_STEPS:
                faults.append("forked: launches are missing")


def estimates_of_light(names):
    """BENCH_KEEP names a folder for a copy of the profiles."""
    waiting = []
    with new_folder():
        for name in names:
            program = WORKLOADS[name][0]
            for level in "light", "summary":
                tool = ["gpuprof", "run", f"--gpuprof={level},quiet", "-o", f"{name}.{level}.h5"]
                command = [*tool, "--", *program, name, str(LIGHT_ESTIMATES[name])]
                if program == TRAIN:
                    waiting.append([*command, "--wait"])
                else:
                    run(*command)
        light_level.record_in_turn(waiting)
        if kept := os.environ.get("BENCH_KEEP"):
            shutil.copytree(".", kept, dirs_exist_ok=True)
        for name in names:
            light_level.compare(name, f"{name}.light.h5", f"{name}.summary.h5")


words, faults = sys.argv[1:], []
rounds = int(words.pop(0)) if words and words[0].isdigit() else 5
if unknown := set(words) - {*PARTS, *WORKLOADS, *LEVEL_TOOLS}:
    raise SystemExit(f"no such part or workload: {', '.join(unknown)}\n{__doc__}")
workloads = [name for name in WORKLOADS if name in words]
parts = [part for part in PARTS if part in words] or (BINDINGS if workloads else PARTS)
if chosen := [binding for binding in BINDINGS if binding in parts]:
    for workload in workloads or WORKLOADS:
        slowdowns(workload, chosen)
if "levels" in parts:
    columns = chosen_tools(LEVEL_TOOLS)
    heading("The % added, with its 95% interval", "Workload", "Turns", *columns)
    for workload in workloads or LEVEL_COSTS:
        cost_of_levels(workload, columns)
if "forked" in parts:
    _, *chosen = chosen_tools(FORKED_TOOLS)
    heading(
        "`train.py small` in forked processes", "Tool", "Turns", "bare", "% added, 95% interval"
    )
    # nsys and gpuprof cannot share a parent.
    if ours := [tool for tool in chosen if tool != "nsys"]:
        cost_when_forked(TOOLS["light"], ours)
    if "nsys" in chosen:
        cost_when_forked([*TOOLS["nsys"], "--trace-fork-before-exec=true"], ["nsys"])
if "recorder" in parts:
    cost_of_recorder()
if "switched" in parts:
    heading("`monitor`, switched on and off", "Workload", "Pairs", "Off", "% added, 95% interval")
    for workload in workloads or WORKLOADS:
        monitor_switched(workload)
if "size" in parts:
    sizes()
if "memory" in parts:
    memory_over_time()
if "estimates" in parts:
    heading(
        "`light` against `summary`",
        *("Workload", "Launches", "Total, % off", "Its interval, ±%", "Top ten within 10%"),
        *("Their worst, % off", "Intervals that hold", "Kernels of unknown time"),
    )
    estimates_of_light(workloads or LIGHT_ESTIMATES)
if faults:
    raise SystemExit(
        "\n".join(["Some profiles are not whole, so their figures are void:", *faults])
    )
