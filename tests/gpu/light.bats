#!/usr/bin/env bats
# The level `light` on a real GPU, with work whose lengths are known. Nothing else may use the GPU.
# shellcheck disable=SC2034 # light.bash uses DRIVEN.
load ../lib/slurm
load ../issuers/issuers
load ../light/light

setup() {
	gpu_setup
	! is_light || skip 'has run at this level already'
}

DRIVEN=driven

@test "every entry point is counted, a graph as a whole, and a refused launch not at all" { counts_every_entry_point; }
@test "the busiest functions bypass CUPTI" { bypasses_cupti 18; }
@test "launches in a green context, or without a current one, are counted and named" { counts_outside_the_current_context; }
@test "copies, memsets and allocations have their counts and bytes" { counts_copies_and_memory; }
@test "a loop has its times, its ranges, its lines and its finding" { estimates_a_loop; }
@test "streams overlap unless one waits for the other" { follows_waits_between_streams; }
@test "a flood from several threads is counted, hardly timed, and spoils no capture" { keeps_to_its_budget_in_a_flood; }
@test "kernels of unloaded modules keep their names" { names_kernels_whose_handles_come_again; }
@test "a context may end while a launch is timed, whose time is then unknown" { survives_the_end_of_a_context; }
@test "too many shapes are folded, and the count stays exact" { folds_shapes_and_keeps_the_count; }
