# What every bats file shares. tests/run sets STAGE and TOP.
# shellcheck disable=SC2034,SC2154 # The tests use these variables, and `run` sets the others.
bats_require_minimum_version 1.5.0

PATH=$STAGE/bin:$STAGE/tests:$PATH
export STANDIN_RECORDING=$STAGE/data/mixed.cupti STANDIN_UVM=$STAGE/dev/nvidia-uvm
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
# The kernels in one replay of the recording.
KERNELS=26
PYTHON=/usr/bin/python3
$PYTHON -c 'import importlib.util as u; exit(not u.find_spec("h5py"))' || PYTHON=python3

enter_new_folder() {
	WORK=$(mktemp -d -p "$STAGE")
	chmod 755 "$WORK"
	cd "$WORK" || return
}

setup() { enter_new_folder; }

# h5 FILE STATEMENTS: see h5check.py.
h5() { $PYTHON "$TOP/tests/lib/h5check.py" "$@"; }

# The one profile in this folder, which must hold no spools.
profile() {
	local files=(*.h5)
	if [[ ${#files[@]} == 1 && -f ${files[0]} && -z $(find . -maxdepth 1 -name '*.spool') ]]; then
		echo "${files[0]}"
	else
		ls -lRA >&2 && false
	fi
}

# Checks the one profile in this folder.
check() { h5 "$(profile)" "$@"; }

contains() {
	[[ $1 == *"$2"* ]] || { printf 'expected: %s\nin: %s\n' "$2" "$1" >&2 && false; }
}

same() {
	[[ $1 == "$2" ]] || { printf 'expected: %s\ngot: %s\n' "$2" "$1" >&2 && false; }
}

# Waits up to a minute for a command to succeed.
eventually() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || { echo "never true: $*" >&2 && return 1; }
		sleep 0.1
	done
}

# Three ranks on one stand-in GPU, which replay the recording once, twice and three times.
record_ranks() {
	gpuprof run --gpuprof=trace,quiet -o "$1" -- mpirun.mpich -n 3 mpi_ranks.mpich standin_app replay
}

has_lines() { [[ -f $2 && $(wc -l <"$2") -ge $1 ]]; }
no_process() { ! pgrep -f -- "$1" >/dev/null; }
RECORDER="^$STAGE/libexec/gpuprof/recorder"

# What one run of `known mixed`, or one replay of it, leaves in a task.
MIXED='
def check_mixed(t):
    scale = "void demo::scale<float>(float*, float)"
    same({r["name"]: r["calls"] for r in rows(t, "kernels")},
         {scale: 5, "spin(long long)": 7, "in_graph": 12, "through_driver": 2})
    k, = rows(t, "kernels", name=scale)
    same([k[f"{a}_{b}"] for a in ("grid", "block") for b in "xyz"], [4, 3, 2, 128, 1, 1])
    same((k["static_shared_bytes"], k["dynamic_shared_bytes"], k["in_graph"]), (512, 1024, 0))
    assert k["registers"] > 0 and k["stream"] > 0 and 0 < k["min_ns"] <= k["max_ns"] < k["total_ns"]
    same([d["uuid"] for d in rows(t, "devices")], [k["device"]])
    same(total(t, "kernels", "calls", in_graph=1), 12)
    same({(r["direction"], r["memory"]): (r["calls"], r["total_bytes"] >> 20) for r in rows(t, "transfers")},
         {("HtoD", "pageable"): (3, 3), ("DtoH", "pinned"): (2, 4), ("DtoD", "device"): (1, 4),
          ("memset", "device"): (1, 8)})
    calls = {r["name"]: (r["calls"], r["category"], r["driver"]) for r in rows(t, "api")}
    same([calls[n] for n in ("cudaGraphLaunch", "cuLaunchKernel", "cudaMemcpy", "cudaMalloc", "cudaStreamSynchronize")],
         [(4, "launch", 0), (2, "launch", 1), (4, "copy", 0), (3, "allocate", 0), (1, "wait", 0)])
    assert "cudaGetLastError" not in calls
    same({r["name"]: (r["allocations"], r["peak_bytes"] >> 20, r["held_bytes"] >> 20) for r in rows(t, "allocations")},
         {"device": (3, 12, 2), "pinned": (1, 2, 0)})
    assert 0 < total(t, "timeline", "kernel_ns") <= total(t, "kernels", "total_ns")
    same(t.attrs["complete"], 1)
'
