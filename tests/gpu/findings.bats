#!/usr/bin/env bats
# The programs of tests/workloads/faults.cu, live. Nothing else may use the GPU meanwhile.
# shellcheck disable=SC2154 # `run` sets stderr.
load ../lib/slurm
load ../findings/checks

setup() { gpu_setup; }

# FINDINGS_KEEP names a folder for a copy of the profiles.
@test "each fault draws its finding, and no mended twin or look-alike draws any" {
	"$TOP/tests/findings/record" . 3>&-
	[[ -z ${FINDINGS_KEEP:-} ]] || cp ./*.h5 "$FINDINGS_KEEP"
	chmod a+r ./*.h5
	check_cases .
}

@test "a step's closing lines name a GPU that Slurm gave it in vain" {
	run -0 --separate-stderr srun --gres=gpu:1 --gpuprof faults unused_gpu
	contains "$stderr" 'top finding: A GPU was allocated and never used'
}
