"""Keeps several runs of one workload alive, and lets them time its loop in turn.

A host's speed drifts by more than a profiler costs. Turns of a second or less see the same drift,
and PyTorch starts only once. Between its turns a run is stopped, with every process of its tool, so
that no tool polls or writes in another's time.
"""

import json
import os
import random
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

MARK = "BENCH_RUN"
TOOL_THREAD = re.compile(r"gpuprof|.*(cupti|nsys)", re.IGNORECASE)


def peak_mb_of(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def cpu_seconds_of(pid):
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


class Run:
    """COMMAND prints its time once by itself, and again for each byte on its stdin."""

    def __init__(self, command):
        self.command = [str(word) for word in command]
        self.folder = Path(mkdtemp())
        self.pids = []
        with open(self.folder / ".errors", "w") as errors:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.folder,
                env={**os.environ, MARK: str(self.folder)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
            )
        self.input, self.output = self.process.stdin, self.process.stdout

    def fail(self):
        raise SystemExit(f"{self.command} failed:\n{(self.folder / '.errors').read_text()}")

    def read_time(self):
        for line in self.output:
            if found := re.search(rb"_per_\w+=([\d.]+)", line):
                return float(found[1])
        self.fail()

    def read_json(self):
        for line in self.output:
            if line.startswith(b"{"):
                return json.loads(line)
        self.fail()

    def find_processes(self):
        """By their environment, since recorders and nsys's agent are nobody's children."""
        self.pids = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if f"{MARK}={self.folder}".encode() in path.read_bytes().split(b"\0"):
                    self.pids.append(int(path.parent.name))

    def send(self, number):
        for pid in self.pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def bind(self, cpus):
        for pid in self.pids:
            for thread in Path(f"/proc/{pid}/task").glob("*"):
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(int(thread.name), cpus)

    def bind_apart(self, cpus):
        """The program's threads get one CPU, where they run most evenly, and the tool the rest."""
        self.bind(cpus[:-1])
        for thread in Path(f"/proc/{self.application()}/task").glob("*"):
            with suppress(OSError):
                if not TOOL_THREAD.match((thread / "comm").read_text()):
                    os.sched_setaffinity(int(thread.name), cpus[-1:])

    def take_turn(self, only_pid=None):
        if only_pid:
            os.kill(only_pid, signal.SIGCONT)
        else:
            self.send(signal.SIGCONT)
        self.input.write(b"\n")
        time = self.read_time()
        self.send(signal.SIGSTOP)
        return time

    def application(self):
        """The largest process that uses CUDA."""
        peaks = {}
        for pid in self.pids:
            with suppress(OSError):
                if "/dev/nvidia-uvm\n" in Path(f"/proc/{pid}/maps").read_text():
                    peaks[pid] = peak_mb_of(pid)
        return max(peaks, key=peaks.get)

    def peak_mb(self):
        return peak_mb_of(self.application())

    def recorders(self):
        """The recorder and the children that poll for it."""
        found = []
        for pid in self.pids:
            with suppress(OSError):
                if Path(f"/proc/{pid}/exe").readlink().name == "recorder":
                    found.append(pid)
        return found

    def finish(self):
        self.send(signal.SIGCONT)
        self.process.communicate()
        if self.process.returncode:
            self.fail()

    def close(self):
        self.find_processes()
        self.send(signal.SIGKILL)
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def started(commands, warm_turns=0):
    """Yields a stopped run for each command. The first turns, all at once, do not count."""
    with ExitStack() as stack:
        runs = []
        for command in commands:
            runs.append(Run(command))
            stack.callback(runs[-1].close)
            runs[-1].input.write(b"\n" * warm_turns)
        for run in runs * (1 + warm_turns):
            run.read_time()
        for run in runs:
            run.find_processes()
            run.send(signal.SIGSTOP)
        yield runs


def take_turns(runs, cpus, rounds):
    """Returns each run's times. The order changes, so that no run always follows another."""
    times, shuffler = {run: [] for run in runs}, random.Random(1)
    for run in runs:
        run.bind(cpus)
    for _ in range(rounds):
        for run in shuffler.sample(runs, len(runs)):
            times[run].append(run.take_turn())
    return [times[run] for run in runs]


def switch_tool(run, cpus, pairs):
    """Returns pairs of times of one process: with its tool's processes stopped, and running."""
    application, shuffler, times = run.application(), random.Random(1), []
    run.bind(cpus)
    for _ in range(pairs):
        pair = {only: run.take_turn(only) for only in shuffler.sample([application, None], 2)}
        times.append((pair[application], pair[None]))
    return times
