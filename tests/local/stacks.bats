#!/usr/bin/env bats
# Where threads are by the wall clock, in native programs and with the system's Python.
# shellcheck disable=SC2016 # Inner shells expand these.
load ../lib/common
load ../stacks/stacks

@test "a blocked Python thread has its line, the function below it, and what it waits for" {
	stacks "$PYTHON" "$PLACES" nap pipe lock network child library
	check "$STACKED"'
t = task()
for place, state in ("nap", "sleep"), ("pipe", "pipe"), ("lock", "lock"), ("network", "network"), ("child", "child"), ("library", "running"):
    near(stays(t, process=0, main_thread=1, name=place, state=state, line=line_of("places.py", place), file=arguments[0]), 1)
near(stays(t, name="lock", callee="Event.wait"), 1)
near(stays(t, name="library", callee="dumps"), 1)
same(total(t, "host_stacks", "total_ns", parent=-1), total(t, "host_lines", "wall_ns"))
same({r["gpu_idle_ns"] for r in rows(t, "host_lines")}, {-1})
same(t.attrs["complete"], 1)' "$PLACES"
}

@test "a native program has its lines, running or blocked, in threads and children" {
	need_perf
	stacks waiter spin nap gpu thread forked
	check "$STACKED"'
t = task()
at = lambda mark: line_of("waiter.c", mark)
near(stays(t, name="spin", state="running", main_thread=1), 1)
assert stays(t, line=at("spin")) > stays(t, name="spin") * 0.6, rows(t, "host_lines")
near(stays(t, line=at("nap"), state="sleep", callee="usleep", process=0), 1)
near(stays(t, line=at("nap"), state="sleep", process=1), 1)
near(stays(t, line=at("gpu"), state="gpu", callee="cudaDeviceSynchronize"), 1)
near(stays(t, line=at("join"), state="lock"), 2)
near(stays(t, line=at("wait"), state="child"), 1)
near(under(t, "^_start;.*;main;nap;usleep$"), 1)
near(under(t, ";in_thread;spin"), 2)'
}

@test "native threads that mostly wait for a CPU keep their lines" {
	need_perf
	export STAY_SECONDS=1.5
	stacks waiter crowd
	check "$STACKED"'
spun = stays(task(), name="spin", state="running")
near(spun, 16)
assert spun > 13, rows(task(), "host_lines")'
}

@test "a short system call does not count for the line that runs next" {
	need_perf
	stacks_as_user in_kernel alternate 8
	check "$STACKED"'assert 0.15 < share(task(), name="add_up") < 0.85, rows(task(), "host_lines")'
}

@test "where the kernel may be sampled, a system call counts for its own line" {
	skip_if_machine no kernel-perf-events 'needs root, or kernel.perf_event_paranoid of 1 or less'
	stacks in_kernel alternate 8
	check "$STACKED"'
assert 0.15 < share(task(), name="add_up") < 0.85, rows(task(), "host_lines")
assert 0.15 < share(task(), line=line_of("in_kernel.c", "read")) < 0.85, rows(task(), "host_lines")
assert share(task(), name="[system call]") < 0.15, rows(task(), "host_lines")'
}

@test "loops that compute or touch new pages keep their lines" {
	need_perf
	for case in compute:add_up touch:touch; do
		stacks_as_user in_kernel "${case%:*}" 6
		check "$STACKED"'assert share(task(), name=arguments[0]) > 0.5, rows(task(), "host_lines")' "${case#*:}"
		rm ./*.h5
	done
}

@test "a rank that spins through system calls was last seen at its line" {
	need_perf
	run -137 stacks_as_user timeout -s KILL 3 in_kernel barrier 60
	check 'assert rows(task(), "last_lines", name="barrier", state="mpi"), rows(task(), "last_lines")'
}

@test "an inlined function has its own name and line, and a system header's has neither" {
	stacks inlined
	check "$STACKED"'near(stays(task(), name="await_input", line=line_of("inlined.c", "inlined"), callee="poll"), 1)'
}

@test "a launch that waits has its own line, and not its kernel's or that of nvcc's stub" {
	nvcc=${CUDA_HOME:-/usr/local/cuda}/bin/nvcc
	[[ -x $nvcc ]] || skip 'needs nvcc'
	for flags in -O0 -O2 '-O2 -Xcompiler -fno-inline-small-functions,-fno-inline-functions'; do
		enter_new_folder
		# shellcheck disable=SC2086 # Several words.
		"$nvcc" -g $flags -cudart none -o launching "$TOP"/tests/stacks/{launching.cu,standin_cudart.c}
		stacks ./launching
		check "$STACKED"'
for mark in "first", "second", "third", "fourth":
    near(stays(task(), name="main", line=line_of("launching.cu", mark)), 1)'
	done
}

@test "a thread that blocks in code with frame pointers keeps its callers" {
	stacks framed
	check "$STACKED"'
near(stays(task(), name="main", line=line_of("framed.c", "framed"), state="sleep", callee="framed_nap"), 1)
near(under(task(), "^_start;.*;main;framed_nap;sleep_here"), 1)'
}

@test "ranks that spin in MPI wait for it, without the word mpi" {
	need_perf
	for mpi in mpich openmpi; do
		stacks mpirun.$mpi -n 2 late_rank.$mpi
		check "$STACKED"'
t = task()
first, second = (rows(t, "processes", rank=rank)[0]["process"] for rank in (0, 1))
near(stays(t, process=first, state="mpi", name="main", line=line_of("late_rank.c", "barrier"), callee="MPI_Barrier"), 2.7)
near(stays(t, process=second, state="sleep", line=line_of("late_rank.c", "late")), 2.7)'
		rm ./*.h5
	done
}

@test "time at a line is told apart by whether the GPU was idle, for a worker too" {
	lengthen_a_kernel 1800 0
	STANDIN_RECORDING=long.cupti stacks standin_app replay 0 sleep 1800 spawn "waiter nap" sleep 600 replay 1
	check "$STACKED"'
t = task()
idle = lambda **wanted: total(t, "host_lines", "gpu_idle_ns", gpu_process=0, **wanted) / 0.6e9
near(stays(t, state="sleep", process=0, gpu_process=0), 4)
near(idle(state="sleep", process=0), 2)
near(stays(t, name="nap", gpu_process=0), 1)
same(idle(name="nap"), 0)
bins = rows(t, "host_timeline", state="sleep", process=0, gpu_process=0)
assert abs(sum(b["gpu_idle_ns"] for b in bins) / 0.6e9 - idle(state="sleep", process=0)) < 0.01
napped_ns = min(b["start_ns"] for b in rows(t, "host_timeline", name="nap"))
near(sum(b["gpu_idle_ns"] for b in bins if b["start_ns"] < napped_ns) / 0.6e9, 2)'
}

@test "GPU work that was not recorded leaves a line's idle time unknown" {
	stacks standin_app replay 1 change unfinished replay 1 sleep 300
	check 'assert rows(task(), "timeline"); same({r["gpu_idle_ns"] for r in rows(task(), "host_lines")}, {-1})'
}

@test "a recorder that falls behind leaves idle time unknown, and the summary complete" {
	stacks bash -c 'sleep 0.3; recorder=$(own-pids recorders); kill -STOP $recorder
		standin_app $(printf "replay 400 sleep 100 %.0s" {1..20}) spawn "kill -CONT $recorder" sleep 600'
	check "
same((total(task(), 'kernels', 'calls'), task().attrs['complete']), (8000 * $KERNELS, 1))
assert 'fell behind' in rows(task(), 'sources', name='stacks', status='unavailable')[0]['detail']
same({r['gpu_idle_ns'] for r in rows(task(), 'host_lines')}, {-1})"
}

@test "a killed program keeps its stacks and its last line, and no value from its memory" {
	run -137 stacks timeout -s KILL 2.5 "$PYTHON" "$PLACES" nap hang
	check "$STACKED"'
last, = rows(task(), "last_lines", name="hang", state="sleep", line=line_of("places.py", "hang"))
assert last["duration_ns"] > 0.5e9
near(stays(task(), name="nap"), 1)
assert not any("value-in-memory" in name for name in names.values())'
}

@test "stacks are part of summary and trace, can be added to monitor, and can be taken away" {
	for case in summary:1 stacks:1 trace:1 monitor,stacks:1 monitor:0 no-stacks:0 trace,no-stacks:0; do
		gpuprof run --gpuprof="${case%:*},quiet" -- sleep 0.3
		check "same(int('host_lines' in task()), ${case#*:}); same('trace/stacks' in task(), '$case' == 'trace:1')"
		rm ./*.h5
	done
}

@test "a trace has each sample, with its stack" {
	gpuprof run --gpuprof=trace,quiet -- "$PYTHON" "$PLACES" nap spin
	check "$STACKED"'
t = task()
chain = {r["frame"]: text for text, r in chains(t)}
samples = rows(t, "trace/stacks")
naps = [s for s in samples if ";nap" in chain[s["frame"]]]
spins = [s for s in samples if ";spin" in chain[s["frame"]]]
near(sum(s["duration_ns"] for s in naps if s["state"] == "sleep") / 0.6e9, 1)
assert max(s["start_ns"] for s in naps) < min(s["start_ns"] for s in spins)
same(sum(s["duration_ns"] for s in samples), total(t, "host_lines", "wall_ns"))'
}

@test "the program gets no signal, and is not stopped or traced" {
	stacks strace -o signals -e trace=none waiter spin nap
	same "$(<signals)" '+++ exited with 0 +++'
	check "$STACKED"'near(stays(task(), name="nap"), 1)'
}

@test "a process that may not be read is marked, with the cause" {
	stacks_as_user waiter undumpable nap nap nap nap
	check "$STACKED"'
remark, = rows(task(), "sources", name="stacks", status="unavailable", process=0)
assert "not dumpable" in remark["detail"]
near(stays(task(), name="[unknown]"), 4)'
}

@test "where perf events are forbidden, blocked threads keep their lines and the rest is marked" {
	strace -o /dev/null -f -e trace=perf_event_open -e inject=perf_event_open:error=EPERM \
		gpuprof run --gpuprof=quiet -- waiter nap spin spin spin
	check "$STACKED"'
near(stays(task(), name="nap"), 1)
near(stays(task(), name="[unknown]", state="running"), 3)
remark, = rows(task(), "sources", name="stacks", status="unavailable")
assert remark["detail"].startswith("no native stacks of running threads: a seccomp filter")'
}

@test "the recorder does not keep a small program's file open, which on NFS would keep its folder" {
	cp "$STAGE/tests/waiter" app
	stacks sh -c './app nap nap & sleep 0.8; recorder=$(own-pids recorders)
		ls -l /proc/$recorder/fd >held; cat /proc/$recorder/maps >>held; wait'
	contains "$(<held)" libc.so
	[[ $(<held) != *"$PWD/app"* ]]
	check "$STACKED"'near(stays(task(), name="nap"), 2)'
}

@test "Python in a container with its own process ids" {
	unshare --pid --fork true 2>/dev/null || skip 'needs root'
	stacks unshare --pid --fork --mount-proc "$PYTHON" "$PLACES" nap thread
	check "$STACKED"'near(stays(task(), name="nap"), 1); near(under(task(), ";in_thread;spin"), 2)'
}

@test "sample has Python's frames above the native ones" {
	need_perf
	STAY_SECONDS=1.5 gpuprof run --gpuprof=sample,quiet -- "$PYTHON" "$PLACES" spin
	check '
frames = {r["frame"]: r for r in rows(task(), "stacks")}
spin, = rows(task(), "stacks", name="spin", module=arguments[0])
same(frames[spin["parent"]]["name"], "<module>")
assert spin["total_samples"] > total(task(), "stacks", "samples") / 2
assert [r for r in frames.values() if r["parent"] == spin["frame"] and "python3" in r["module"]]' "$PLACES"
}
