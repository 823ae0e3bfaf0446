#!/usr/bin/env bats
# What makes a wide job quick must not change a result.
load ../lib/common
load ../views/views

# plain_copy FROM TO: HDF5 itself unpacks every table, and each task's timeline is its own alone.
plain_copy() {
	cp "$1" "$2"
	$PYTHON -c "
import h5py
with h5py.File('$2', 'r+') as file:
    del file['summary/timeline']
    paths = []
    file.visititems(lambda path, item: paths.append(path) if getattr(item, 'chunks', None) else None)
    for path in paths:
        rows = file[path][:]
        del file[path]
        file[path] = rows"
}

# same_views FILE FILE [OPTION...]
same_views() {
	for view in 'report --format json' 'export --table timeline' 'export --table host_timeline'; do
		for side in 1 2; do
			mkdir -p "$side" && cp "${!side}" "$side/p.h5"
			# shellcheck disable=SC2086 # These are several words.
			(cd "$side" && gpuprof $view p.h5 "${@:3}" | sed "s|$PWD||" >out)
		done
		[[ -s 1/out ]]
		cmp 1/out 2/out
	done
}

# as_step FOLDER STEP: moves the spools of step 0 to another step of job 1.
as_step() {
	mkdir -p gpuprof-1.spool
	for spool in "$1"/gpuprof-1.spool/0.*; do mv "$spool" "gpuprof-1.spool/$2.${spool##*/0.}"; done
}

@test "tables of many chunks read as HDF5 reads them, and /summary repeats the tasks' own" {
	made_up 1 -w 20 -l 50 . 90 300
	plain_copy gpuprof-1.h5 plain.h5
	same_views gpuprof-1.h5 plain.h5
	same_views gpuprof-1.h5 plain.h5 --rank 77
	h5 gpuprof-1.h5 "
for table in ('kernels', 'timeline', 'host_lines'):
    own = [(number, number, *row) for number, t in enumerate(tasks) for row in t[table][:].tolist()]
    assert len(own) > 2048 and [row[1:] for row in summary[table][:].tolist()] == own, table"
}

@test "rows that wait for a chunk of /summary keep their place before those of a later merge" {
	mkdir first second
	generate_spools -j 1 -b 30 first 9 300
	generate_spools -j 1 -b 60 -N 4 -d 5 second 40 300
	for step in first:0 second:1; do
		as_step "${step%:*}" "${step#*:}"
		gpuprof merge 1
	done
	h5 gpuprof-1.h5 "
owners = [(0, number) for number in range(9)] + [(1, number) for number in range(40)]
for table in ('kernels', 'timeline'):
    own = [(b'%d' % s, n, n, *row) for s, n in owners for row in task(s, n)[table][:].tolist()]
    assert summary[table][:].tolist() == own, table"
}

@test "a later merge does not keep the earlier tasks in memory as it copies them" {
	mkdir second
	generate_spools -j 1 -N 8 . 1200 3
	generate_spools -j 1 second 2 3
	first=$(peak_kib gpuprof merge 1)
	as_step second 1
	later=$(peak_kib gpuprof merge 1)
	contains "$(gpuprof report 1)" '1202 tasks exited'
	((0 < later && later < first + 20480))
}

@test "a job whose steps were merged out of order reads as one that was merged at once" {
	mkdir first second
	generate_spools -j 1 -b 30 first 4 5
	generate_spools -j 1 -b 60 second 4 5
	as_step second 1
	cp -a gpuprof-1.spool later
	gpuprof merge 1
	as_step first 0
	cp -a gpuprof-1.spool/* later
	gpuprof merge 1
	h5 gpuprof-1.h5 "same([row['step'] for row in rows(summary, 'tasks')], ['1'] * 4 + ['0'] * 4)"
	plain_copy gpuprof-1.h5 plain.h5
	same_views gpuprof-1.h5 plain.h5
	mv gpuprof-1.h5 twice.h5
	mv later gpuprof-1.spool
	gpuprof merge 1
	same "$(gpuprof export twice.h5 --table timeline)" "$(gpuprof export gpuprof-1.h5 --table timeline)"
}

@test "a kernel's spread is over each rank's sum, whichever steps the rank was in" {
	mkdir first second
	generate_spools -j 1 first 6 9
	generate_spools -j 1 -b 10 second 3 5
	as_step first 0
	as_step second 1
	gpuprof merge 1
	gpuprof report 1 --format json -o report.json
	check "
import json
kernels = json.load(open('report.json'))['kernels']
same(len(kernels), 9)
for kernel in kernels:
    sums = [total(summary, 'kernels', 'total_ns', name=kernel['name'], rank=rank) for rank in range(6)]
    spread = kernel['spread']
    same((spread['ranks'], spread['min_ns'], spread['max_ns']), (6, min(sums), max(sums)))
    same((spread['min_rank'], spread['max_rank']), (sums.index(min(sums)), sums.index(max(sums))))"
}

@test "spools that share files merge as those that do not, and all go" {
	made_up 1 -w 5 . 70 3
	mv gpuprof-1.h5 apart.h5
	generate_spools -j 1 -w 5 -N 8 . 70 3
	same "$(find gpuprof-1.spool -type f | wc -l)" 9
	gpuprof merge 1
	[[ ! -e gpuprof-1.spool ]]
	same_views gpuprof-1.h5 apart.h5
}

# is_kept FILE PYTHON: the code damages the spool's bytes `b`. After a merge, that file alone is left.
is_kept() {
	$PYTHON -c "
import re
b = bytearray(open('gpuprof-1.spool/$1', 'rb').read())
footers = [found.start() for found in re.finditer(b'gpubund', b)]
$2
open('gpuprof-1.spool/$1', 'wb').write(b)"
	cp "gpuprof-1.spool/$1" damaged
	gpuprof merge gpuprof-1.spool
	same "$(ls gpuprof-1.spool)" "$1.damaged"
	cmp damaged "gpuprof-1.spool/$1.damaged"
	h5 gpuprof-1.h5 "same(file.attrs['complete'], 0)"
}

@test "a spool is kept whenever damage hides a task, or all of its records" {
	# Each file's first list has its first task alone, which may have left for a spool of its own.
	mkdir own && generate_spools own 4 1
	own_spool=$PWD/own/gpuprof-1.spool/0.2.done
	for damage in 'for at in footers: b[at] ^= 1' 'for at in footers[1:]: b[at - 1] ^= 1' 'del b[footers[1]:]'; do
		for has_left in false true; do
			enter_new_folder
			generate_spools -N 2 . 4 1
			! $has_left || cp "$own_spool" gpuprof-1.spool
			is_kept 0.from2.done "$damage"
		done
	done
	enter_new_folder
	generate_spools . 3 1
	# As a full disk leaves it. That is not worth keeping.
	: >gpuprof-1.spool/0.2.done
	is_kept 0.1.done 'del b[200:]'
}

@test "damage in a late chunk is an error" {
	made_up 1 . 90 300
	$PYTHON -c "
import h5py
with h5py.File('gpuprof-1.h5') as file: chunk = file['summary/kernels'].id.get_chunk_info(11)
with open('gpuprof-1.h5', 'r+b') as file:
    file.seek(chunk.byte_offset + chunk.size // 2)
    file.write(b'damage')"
	run -1 gpuprof report gpuprof-1.h5
	contains "$output" 'gpuprof-1.h5 is damaged'
}

@test "a merge and a report give the same where no thread can be started" {
	cc -xc - -shared -fPIC -o no_threads.so <<<'int pthread_create(void) { return 11; }' -w
	made_up 1 -w 5 . 70 300
	mv gpuprof-1.h5 threads.h5
	LD_PRELOAD=$PWD/no_threads.so made_up 1 -w 5 . 70 300
	same_views gpuprof-1.h5 threads.h5
	same "$(LD_PRELOAD=$PWD/no_threads.so gpuprof report 1)" "$(gpuprof report 1)"
}
