"""Times `train.py small` in turns, in processes that are forked from this one once it has PyTorch.

    gpuprof run --gpuprof=light -- python3 forked_turns.py STEPS GROUPS PAIRS CPU,... TOOL...

Processes that start by themselves differ by some percent for life, and forked ones hardly at all.
Each child sets the variables of its tool before it starts CUDA, and then takes turns with a bare
one. Turns are short, since a shared host's speed can change by a fifth within a second. The
recorder is stopped during the turns of those that do not use it. Prints each tool's bare and own
times as JSON.
"""

import json
import os
import random
import runpy
import shutil
import signal
import sys
import traceback
from pathlib import Path

# The optimizer would import it in each child.
import torch._dynamo  # noqa: F401
from turns import MARK, Run

TRAIN = str(Path(__file__).resolve().parents[1] / "workloads/train.py")
# These spend what a process may spend at its start.
WARM_STEPS = 600


def choose(tool):
    if tool in ("bare", "callbacks"):
        for name in [name for name in os.environ if name.endswith("_INJECTION64_PATH")]:
            del os.environ[name]
    if tool == "callbacks":
        os.environ["CUDA_INJECTION64_PATH"] = shutil.which("callback_floor.so")
    if tool == "summary":
        for name in [name for name in os.environ if name.startswith("GPUPROF_SPEC")]:
            os.environ[name] = os.environ[name].replace("light", tool)


class Child(Run):
    def __init__(self, tool, steps):
        self.tool, self.folder, self.pids = tool, Path(os.environ[MARK]), []
        (commands, to_child), (from_child, times) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                os.dup2(commands, 0)
                os.dup2(times, 1)
                choose(tool)
                sys.argv = [TRAIN, "small", steps, "--turns"]
                runpy.run_path(TRAIN, run_name="__main__")
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        os.close(times)
        self.input, self.output = open(to_child, "wb", 0), open(from_child, "rb")  # noqa: SIM115

    def fail(self):
        raise SystemExit(f"the child for {self.tool} failed")

    def application(self):
        return self.pid

    def find_processes(self):
        """Its own, and the recorder's if it uses that."""
        super().find_processes()
        recorders = [] if self.tool in ("bare", "callbacks") else self.recorders()
        self.pids = [self.pid, *recorders]


def main(steps, group_count, pairs, cpus, *tools):
    groups = [[Child(tool, steps) for tool in ("bare", *tools)] for _ in range(int(group_count))]
    children = [child for group in groups for child in group]
    times, shuffler = {tool: ([], []) for tool in tools}, random.Random(1)
    warm_turns = WARM_STEPS // int(steps)
    try:
        for child in children:
            child.input.write(b"\n" * warm_turns)
        for child in children * (1 + warm_turns):
            child.read_time()
        for child in children:
            child.find_processes()
        for child in children:
            child.bind_apart(json.loads(f"[{cpus}]"))
            child.send(signal.SIGSTOP)
        for bare, *others in groups:
            for other in others:
                for _ in range(int(pairs)):
                    for child, kept in shuffler.sample([*zip((bare, other), times[other.tool])], 2):
                        kept.append(child.take_turn())
        print(json.dumps(times), flush=True)
    finally:
        for child in children:
            child.send(signal.SIGCONT)
        for child in children:
            os.kill(child.pid, signal.SIGTERM)
            os.waitpid(child.pid, 0)


main(*sys.argv[1:])
