# The scenes of driven.c at the level `light`, and their answers. DRIVEN is the program.
# shellcheck disable=SC2154 # ISSUED comes from issuers.bash.

play() { gpuprof run --gpuprof=light,quiet -- "$DRIVEN" "$@"; }

# A busy machine makes the host late, which a time may show. So these leave room.
TIMES='
def near(found, truth, share=0.2):
    assert abs(found / truth - 1) < share, (found, truth)
def holds(row, truth, column="total_ns"):
    """Within twice its interval, so that chance alone hardly ever fails the test."""
    assert row["bias_error_ns"] > 0
    assert abs(row[column] - truth) < 2 * (row["random_error_ns"] + row["bias_error_ns"]) + truth / 20, (row, truth)
'

counts_every_entry_point() {
	play entries
	check "$TIMES"'
kernels = sorted(rows(task(), "kernels", name="entered"), key=lambda r: r["grid_x"])
same([(r["grid_x"], r["grid_y"], r["block_x"], r["dynamic_shared_bytes"], r["calls"]) for r in kernels],
     [(width, 2, 32, 64, 7) for width in range(1, 7)])
legacy, own = ({r["stream"] for r in kernels[first::2]} for first in (0, 1))
assert len(legacy) == len(own) == 1 and legacy != own
graph, = rows(task(), "kernels", in_graph=2)
same((graph["name"], graph["calls"], graph["grid_x"]), ("CUDA graph of 3 nodes", 7, -1))
holds(graph, 7 * 300e3)
same([(r["name"], r["calls"]) for r in rows(task(), "errors")], [("cuLaunchKernel", 1)])
same((total(task(), "api", "calls", category="launch"), task().attrs["complete"]), (50, 1))'
}

# bypasses_cupti FUNCTIONS
bypasses_cupti() {
	[[ $(uname -m) == x86_64 ]] || skip 'needs x86-64'
	play ten
	check "
same(total(task(), 'kernels', 'calls', name='ten'), 10)
source, = rows(task(), 'sources', name='cupti')
assert '; $1 of the driver' in source['detail'], source"
}

counts_outside_the_current_context() {
	touch log
	CUDA_LOG_FILE=$PWD/log play contextless green ten
	check '
same({r["name"]: (r["calls"], r["untimed_calls"] == 10) for r in rows(task(), "kernels")},
     {"contextless": (10, True), "green": (10, True), "ten": (10, False)})'
	same "$(sed -n '/\[E]/p' log)" ''
}

counts_copies_and_memory() {
	play copies
	check "$TIMES"'
found = {r["name"]: [total(task(), "transfers", c, name=r["name"]) for c in ("calls", "total_bytes")] for r in rows(task(), "transfers")}
same(found, {"HtoD pageable": [10, (20 << 20) + 40], "DtoH pinned": [5, 10 << 20], "DtoD device": [5, 15 << 20],
             "HtoD pinned": [5, 5 << 20], "DtoH pageable": [5, 5 << 20], "memset device": [10, 25 << 20]})
assert total(task(), "transfers", "total_ns", name="HtoD pageable") > (20 << 20) / 200
same([(r["calls"], r["total_ns"] > 0) for r in rows(task(), "api", name="cuMemcpyHtoD")], [(10, True)])
same({r["name"]: (r["allocations"], r["peak_bytes"] >> 20, r["held_bytes"] >> 20) for r in rows(task(), "allocations")},
     {"device": (2, 12, 8), "pinned": (1, 2, 2)})'
}

estimates_a_loop() {
	play steps
	check "$TIMES$ISSUED"'
rare, common = (rows(task(), "kernels", name=name)[0] for name in ("rare", "common"))
same((rare["calls"], common["calls"]), (50, 1000))
holds(rare, 300e6), holds(common, 200e6)
assert rare["untimed_calls"] < 25 and common["untimed_calls"] > 700 and common["random_error_ns"] < 80e6
near(total(task(), "timeline", "busy_ns"), 500e6, 0.35)
step, = rows(task(), "ranges")
same((step["calls"], step["gpu_calls"]), (50, 1050))
near(step["gpu_ns"], 500e6, 0.35)
same(total(task(), "api", "calls", category="wait"), 51)
same(by_mark("../light/driven.c", kind="kernel"), {"rare": 50, "common": 1000})
at = {mark: line for line, mark in marks("../light/driven.c").items()}
def idle_share(mark):
    return total(task(), "host_lines", "gpu_idle_ns", line=at[mark]) / total(task(), "host_lines", "wall_ns", line=at[mark])
assert idle_share("rest") > 0.8 > idle_share("wait"), (idle_share("rest"), idle_share("wait"))'
	# The host both waits and rests in each step, and which weighs more depends on the machine.
	gpuprof report --format json | jq -r '.findings[0].id' | grep -xE 'gaps|waiting_in_loop'
}

follows_waits_between_streams() {
	play streams
	check "$TIMES"'near(total(task(), "kernels", "total_ns"), 400e6); near(total(task(), "timeline", "busy_ns"), 300e6)'
}

keeps_to_its_budget_in_a_flood() {
	play flood
	check '
same([r["calls"] for r in rows(task(), "kernels")], [50000] * 4)
assert 198000 < total(task(), "kernels", "untimed_calls") < 200000 and task().attrs["complete"]'
}

names_kernels_whose_handles_come_again() {
	play modules
	check 'same({r["name"]: r["calls"] for r in rows(task(), "kernels")}, {f"unloaded_{i}": 1 for i in range(20)})'
}

survives_the_end_of_a_context() {
	play ten reset ten reset ten
	check "$TIMES"'
same([total(task(), "kernels", "calls", name=name) for name in ("ten", "cut_off")], [30, 2])
same([(r["total_ns"], r["untimed_calls"]) for r in rows(task(), "kernels", name="cut_off")], [(-1, 1)] * 2)
for row in rows(task(), "kernels", name="ten"): holds(row, 1e6)
same([(r["peak_bytes"], r["held_bytes"]) for r in rows(task(), "allocations")], [(1 << 20, 0)])'
}

folds_shapes_and_keeps_the_count() {
	play shapes
	check '
same((total(task(), "kernels", "calls"), len(rows(task(), "kernels"))), (20000, 16385))
assert rows(task(), "sources", status="folded") and min(r["total_ns"] for r in rows(task(), "kernels")) > 0'
}
