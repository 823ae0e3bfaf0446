# What the tests of stacks share.
# shellcheck disable=SC2034 # The tests use these variables.

PLACES=$TOP/tests/stacks/places.py

# The programs stay STAY_SECONDS at each place. A busy machine delays a sample, and its time with it.
STACKED='
import re
stay_ns = float(os.environ.get("STAY_SECONDS", 0.6)) * 1e9
def line_of(source, mark):
    lines = open(os.path.join(os.environ["TOP"], "tests/stacks", source), encoding="utf-8").readlines()
    number, = [i + 1 for i, text in enumerate(lines) if re.search(f"at: {mark}\\b", text)]
    return number
def stays(t, **wanted):
    return total(t, "host_lines", "wall_ns", **wanted) / stay_ns
def share(t, **wanted):
    return stays(t, **wanted) / (stays(t) - stays(t, name="[unknown]"))
def near(actual, expected):
    assert expected / 2 < actual < expected * 1.25 + 0.5, f"{actual} is far from {expected}"
def chains(t):
    found = {}
    for r in rows(t, "host_stacks"):
        found[r["frame"]] = found[r["parent"]] + [r["name"]] if r["parent"] >= 0 else [r["name"]]
        same(r["depth"], len(found[r["frame"]]) - 1)
    return [(";".join(found[r["frame"]]), r) for r in rows(t, "host_stacks")]
def under(t, pattern):
    return sum(r["running_ns"] + r["blocked_ns"] for chain, r in chains(t) if re.search(pattern, chain)) / stay_ns
'

stacks() { gpuprof run --gpuprof=quiet -- "$@"; }

# Leaves root's rights behind, if it has them.
stacks_as_user() {
	local user=()
	((EUID)) || { chown nobody . && user=(setpriv --reuid nobody --regid nogroup --clear-groups); }
	"${user[@]}" gpuprof run --gpuprof=quiet -- "$@"
}

# need_interpreter VERSION: sets INTERPRETER. A final t asks for the free-threaded build.
need_interpreter() {
	local folder=$TOP/build/pythons/$1 package=python=$1
	[[ $1 != *t ]] || package=python-freethreading=${1%t}
	INTERPRETER=$folder/bin/python3
	[[ -x $INTERPRETER ]] || command -v micromamba >/dev/null || skip 'needs micromamba'
	# Several files of tests run at once.
	{
		flock 9
		[[ -x $INTERPRETER ]] || micromamba create -q -y -p "$folder" -c conda-forge "$package" >/dev/null 3>&-
	} 9>"$TOP/build/pythons.lock"
}
