#!/usr/bin/env bats
# `gpuprof watch` on real jobs, in a pipe and in a real terminal.
# shellcheck disable=SC2154,SC2016 # `run` sets output; the terminal's shell expands its own variables.
load ../lib/slurm

tmux() { as owner env SHELL=/bin/sh LC_ALL=C.UTF-8 tmux -S "$WORK/tmux" -f /dev/null "$@"; }
enter() { tmux send-keys "$1" Enter; }
on_screen() { tmux capture-pane -p | grep -E -- "$1" >/dev/null; }
open_terminal() { tmux new-session -d -x 80 -y 24 'PS1="ready> " bash --norc'; }

teardown() {
	[[ ! -S tmux ]] || tmux kill-server
	slurm_teardown
}

@test "in a pipe, it follows a job from pending through a hang to its end" {
	submit --hold -N2 -n3 --gpuprof=mpi <<<'mpirun.mpich -iface lo steered'
	gpuprof watch "$JOB" --interval 200ms >lines &
	eventually grep -q "Job $JOB is pending" lines
	scontrol release "$JOB"
	eventually grep -qE '3 ranks on 2 nodes, .* \| [0-9.]+ iterations/s \([0-9]{3} ms each\)' lines
	contains "$(grep -m1 'iterations/s' lines)" 'Too early for findings'
	mkfifo -m 666 stall
	eventually grep -qE '\| no iteration for .* \| odd: rank 1, read_shard  steered.c:9, [a-z]+, for ' lines
	run -0 gpuprof watch --once
	grep -A1 'Mostly in' <<<"$output" | grep -E '^! +1  n1 .* read_shard  steered.c:9'
	same "$(grep -cE '^ +[02]  n[12] .* main  steered.c:[0-9]+, mpi' <<<"$output")" 2
	same "$(find . -name '*.h5')" ''
	touch stop
	: >stall
	wait $!
	same "$(tail -1 lines)" "Job $JOB has ended. To see what it did: gpuprof report $JOB"
	run -1 grep -aP '\x1b' lines
	eventually queue_is_empty
	check 'same(file.attrs["complete"], 1)'
	same "$(gpuprof watch "$JOB" --interval 1h)" "$(tail -1 lines)"
}

@test "in a terminal, it draws in place, follows the window, and leaves all as it was however it ends" {
	submit -N2 -n4 --gpuprof <<<'srun standin_app steps 100000'
	open_terminal
	modes() { tmux display-message -p '#{alternate_on} #{cursor_flag} #{wrap_flag}' && stty -gF "$terminal"; }
	terminal=$(tmux display-message -p '#{pane_tty}')
	enter 'echo earlier output'
	eventually on_screen '^earlier output'
	before=$(modes)
	for signal in INT TERM KILL; do
		enter "clear -x; sh -c 'echo \$\$ >pid; exec gpuprof watch $JOB --interval 100ms'; echo \"ended \$?\""
		eventually on_screen '^ +3  n2 +[0-9]+% +[0-9.]+ [MG]iB +[0-9]+%  .*standin_app.c:[0-9]+'
		kill -"$signal" "$(<pid)"
		eventually on_screen '^ready>$'
		same "$(modes)" "$before"
		enter 'clear -x; echo cleared'
		eventually on_screen '^cleared'
	done
	enter "gpuprof watch $JOB --interval 100ms; echo \"ended \$?\""
	eventually on_screen 'iterations/s .* GPU use [0-9]+%'
	kept=$(tmux display-message -p '#{history_size}')
	first=$(tmux capture-pane -p | sed -n 1p)
	has_moved_on() { [[ $(tmux capture-pane -p | sed -n 1p) != "$first" ]]; }
	eventually has_moved_on
	same "$(tmux display-message -p '#{history_size}')" "$kept"
	same "$(tmux capture-pane -p | grep -c "^Job $JOB")" 1
	tmux capture-pane -p -S - | grep '^earlier output'
	tmux resize-window -x 50 -y 11
	eventually on_screen '^\.\.\. and [1-3] more'
	contains "$(tmux capture-pane -p | sed -n 1p)" "Job $JOB"
	scancel "$JOB"
	eventually on_screen '^ended 0'
	same "$(modes)" "$before"
}

@test "it goes on from step to step, and changes no file" {
	submit -n2 <<-'END'
		for step in 0 1; do
			srun --gpuprof=quiet sh -c "until [ -e go$step ]; do sleep 0.1; done"
			until [ -e "next$step" ]; do sleep 0.1; done
		done
	END
	as owner strace -f -o calls -e trace=%file "$STAGE/bin/gpuprof" watch "$JOB" --interval 200ms >lines &
	eventually grep -q 'step 0: 2 tasks' lines
	touch go0
	eventually grep -q 'is running, but no profiled step is' lines
	touch next0
	eventually grep -q 'step 1: 2 tasks' lines
	touch go1 next1
	wait $!
	grep -q '/1\.[a-z]*[01]\.open", O_RDONLY' calls
	grep -vE '"/dev/(null|tty)"' calls >files
	run -1 grep -E 'O_WRONLY|O_RDWR|O_CREAT|^[0-9]+ +(rename|unlink|mkdir|rmdir|link|symlink|chmod)' files
}

@test "a job's id gives the steps of all its outputs, and a file's path its own alone" {
	for option in --gpuprof --comment=unprofiled; do
		rm -f go? ./*.h5 all one
		submit -n3 "$option" <<-'END'
			step() { srun --overlap -n"$1" --gpuprof=quiet "${@:2}" sh -c "until [ -e go$1 ]; do sleep 0.1; done"; }
			step 1 --gpuprof-output=a.h5 &
			until [ -e go0 ]; do sleep 0.1; done
			step 2 --gpuprof-output=b.h5
			step 3
		END
		gpuprof watch "$JOB" --interval 100ms >all &
		all=$!
		eventually grep -q 'step 0: 1 task' all
		gpuprof watch a.h5 --interval 100ms >one &
		eventually grep -q 'step 0: 1 task' one
		touch go0
		eventually grep -q ': 3 tasks' all
		touch go1
		eventually grep -q 'step 1: 2 tasks' all
		eventually grep -q 'no step with that output' one
		touch go2
		eventually grep -q 'step 2: 3 tasks' all
		touch go3
		wait $all $!
		run -1 grep '[23] tasks' one
		same "$(tail -1 all)" "Job $JOB has ended. To see what it did: gpuprof report $JOB"
		same "$(tail -1 one)" "Job $JOB has ended. To see what it did: gpuprof report a.h5"
	done
}

@test "it finds the profile of a job that came and went between two refreshes" {
	submit --hold --gpuprof <<<'true'
	gpuprof watch "$JOB" --interval 4s >lines &
	eventually grep -q 'is pending' lines
	scontrol release "$JOB"
	wait $!
	same "$(tail -1 lines)" "Job $JOB has ended. To see what it did: gpuprof report $JOB"
}

@test "it says what is wrong with an unprofiled job, an unknown one and its own options" {
	submit <<<'until [ -e stop ]; do sleep 0.1; done'
	gpuprof watch "$JOB" --interval 200ms >lines &
	eventually grep -q 'has recorded nothing' lines
	touch stop
	wait $!
	same "$(tail -1 lines)" "Job $JOB has ended without a profile."
	run -1 gpuprof watch 987654
	contains "$output" 'found no profile of job 987654'
	run -1 gpuprof watch job.sh
	contains "$output" 'job.sh is not an HDF5 file'
	run -2 gpuprof watch --interval 1ms
	contains "$output" --interval
}

@test "a wide job's findings are the report's, and watching ends when its recorders are gone" {
	# A job that the controller knows, since one that it has forgotten is over.
	submit <<<'echo running; sleep 300'
	eventually grep -qs running out
	own reference
	for folder in . reference; do as owner generate_spools -j "$JOB" -w 3 -b 30 -n 0 "$folder" 64 5; done
	as owner with-pid recorders keep_running "gpuprof-$JOB.spool" >started &
	eventually grep -qs '64 tasks' started
	run -0 gpuprof watch --once --interval 100ms --top 3
	finding=$(gpuprof report reference | grep -m1 -oE '^1\. [^:]+')
	contains "$output" "$finding"
	contains "$output" '... and 61 more'
	grep -qE '^ +2  node0000 .*  main  train.py:2, poll' <<<"$output"
	gpuprof watch --interval 100ms >lines &
	eventually grep -q "${finding#1. }" lines
	kill -KILL "$(<recorders.pid)"
	eventually grep -q 'no profiled step' lines
	scancel "$JOB"
	wait $!
}

@test "root does not read another user's spools" {
	need_root
	as owner generate_spools . 1 1
	run -1 "$STAGE/bin/gpuprof" watch gpuprof-1.spool
	contains "$output" "is another user's, so root does not read it"
}
