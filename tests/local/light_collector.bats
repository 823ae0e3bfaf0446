#!/usr/bin/env bats
# The level `light`, on the stand-in driver, which aborts on what would harm a real program.
# shellcheck disable=SC2034 # light.bash uses DRIVEN.
load ../lib/common
load ../issuers/issuers
load ../light/light

DRIVEN=standin_driven

use_standin_cupti() { export GPUPROF_CUPTI=$STAGE/tests/standin/libcupti.so.13; }

@test "every entry point is counted, a graph as a whole, and a refused launch not at all" { counts_every_entry_point; }
@test "the busiest functions bypass CUPTI, if they are stubs" { bypasses_cupti 6; }
@test "an older driver keeps its callbacks, with the same counts" {
	use_standin_cupti
	export STANDIN_DRIVER_VERSION=12080
	bypasses_cupti 0
	rm ./*.h5
	counts_every_entry_point
}

@test "launches in a green context, or without a current one, are counted and named" { counts_outside_the_current_context; }
@test "copies, memsets and allocations have their counts and bytes" { counts_copies_and_memory; }
@test "a loop has its times, its ranges, its lines and its finding" { estimates_a_loop; }
@test "streams overlap unless one waits for the other" { follows_waits_between_streams; }
@test "a flood from several threads is counted, hardly timed, and spoils no capture" { keeps_to_its_budget_in_a_flood; }
@test "kernels of unloaded modules keep their names" { names_kernels_whose_handles_come_again; }
@test "a context may end while a launch is timed, whose time is then unknown" { survives_the_end_of_a_context; }
@test "too many shapes are folded, and the count stays exact" { folds_shapes_and_keeps_the_count; }

@test "no event comes between dependent launches, and what stands apart from them is timed" {
	same "$(play chains pairs broken)" 0
	check '
def of(name): return [total(task(), "kernels", column, name=name) for column in ("calls", "untimed_calls")]
same([of(name) for name in ("link", "producer", "consumer")], [[200, 200]] * 3)
same({r["total_ns"] for r in rows(task(), "kernels", name="link")}, {-1})
assert of("alone")[1] < 20 and of("apart")[1] < 200, (of("alone"), of("apart"))'
	gpuprof report --format json | jq -e '.gpu_time.compute.high_ns > 200e6'
}

@test "only a follower that nothing foretold loses its overlap, and only once" {
	same "$(play pairs broken)" 1
	rm ./*.h5
	same "$(play chains surprise broken)" 1
}

@test "an estimate that is far too high does not make the GPU work on after the program's end" {
	play misleading
	check '
end_ns = max(r["start_ns"] for r in rows(task(), "timeline"))
assert end_ns < task().attrs["end_ns"] + 1e9, (end_ns, dict(task().attrs))'
	gpuprof report --format json | jq -e '.phases.iterations | .count + .warm_ups >= 59990'
}

@test "a long queue on one stream does not keep another's work out of a killed program's profile" {
	run -137 play deep
	check 'same([r["gpu_calls"] for r in rows(task(), "ranges")], [300])'
}

@test "a launch that is timed leaves errno alone" {
	same "$(play errno)" 0
}

@test "a capture that CUPTI does not report gets no event either" {
	play unreported ten
	check 'same({r["name"]: r["calls"] for r in rows(task(), "kernels")}, {"ten": 10})'
}

@test "the time that a release takes on the host is not given to the kernel before it" {
	play scratch
	check 'ratio = total(task(), "timeline", "kernel_ns") / total(task(), "kernels", "total_ns"); assert 0 < ratio < 1.25, ratio'
}

@test "another thread's kernel is no part of a launch's time" {
	play race ten
	check '
same({r["name"]: r["calls"] for r in rows(task(), "kernels")}, {"first": 1, "second": 1, "ten": 10})
same([total(task(), "kernels", "total_ns", name=name) for name in ("first", "second")], [-1, -1])
assert total(task(), "kernels", "total_ns", name="ten") > 0'
}

@test "the program's own profiler gets CUPTI" {
	use_standin_cupti
	play ten rival ten
	check 'same(total(task(), "kernels", "calls"), 10); assert "handed over" in task().attrs["reason"]'
}

@test "CUPTI hears nothing of launches, until the program's own profiler gets it" {
	[[ $(uname -m) == x86_64 ]] || skip 'needs x86-64'
	use_standin_cupti
	same "$(play heard rival heard)" $'0\n1'
	same "$(gpuprof run --gpuprof=summary,quiet -- "$DRIVEN" heard)" 1
}

@test "a forked child repeats nothing, and a killed program keeps its counts" {
	run -137 play ten fork ten die
	check 'same(total(task(), "kernels", "calls"), 20); assert total(task(), "timeline", "busy_ns") > 0'
}
