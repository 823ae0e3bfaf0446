#!/usr/bin/env bats
# Stacks of real interpreters of each version, as conda-forge builds them.
load ../lib/common
load ../stacks/stacks

# reads COMMAND...: runs all places at once, each group in a process of its own.
reads() {
	# shellcheck disable=SC2016 # The inner shell expands these.
	stacks bash -c 'for places in "spin unusual deep" "thread forked" "spawned churn" "relayed driven_from_c"; do "$@" $places & done; wait' - "$@" "$PLACES"
	check "$STACKED"'
t = task()
at = lambda mark: line_of("places.py", mark)
near(stays(t, name="spin", main_thread=1, file=arguments[0]), 3)
assert stays(t, name="spin", line=at("spin")) > stays(t, name="spin") * 0.6
near(stays(t, name="nap", line=at("nap"), state="sleep"), 3)
near(stays(t, line=at("unusual"), state="sleep"), 1)
near(under(t, r"^<module>;unusual;(Größe\.)?__init__;(Größe\.)?数える;"), 1)
near(under(t, r"^\[unknown callers\];(descend;)+nap;"), 1)
near(under(t, ";in_thread;spin$"), 2)
near(under(t, ";forked;.*;in_worker;nap;"), 1)
near(under(t, ";spawn_main;.*;in_worker;nap;"), 1)
near(under(t, "^<module>;churn(;fibonacci|;halves)*$"), 3)
assert under(t, "^relay") < under(t, "^<module>;relayed") / 5, chains(t)
assert under(t, "^driven;") > 0
frames = rows(t, "host_stacks")
same({frames[r["parent"]]["line"] for chain, r in chains(t) if chain == "<module>;unusual"}, {at("main")})
same(rows(t, "sources", name="stacks", status="unavailable"), [])' "$PLACES"
}

@test "Python 3.9" {
	need_interpreter 3.9
	reads "$INTERPRETER"
}

@test "Python 3.10" {
	need_interpreter 3.10
	reads "$INTERPRETER"
}

@test "Python 3.11" {
	need_interpreter 3.11
	reads "$INTERPRETER"
}

@test "Python 3.12" {
	need_interpreter 3.12
	reads "$INTERPRETER"
}

@test "Python 3.13" {
	need_interpreter 3.13
	reads "$INTERPRETER"
}

@test "Python 3.14" {
	need_interpreter 3.14
	reads "$INTERPRETER"
}

@test "free-threaded Python 3.14" {
	need_interpreter 3.14t
	reads "$INTERPRETER"
}

@test "the system's Python, which is stripped" {
	reads "$PYTHON"
}

@test "a shared library that a program of another name loads late" {
	need_interpreter 3.12
	PYTHONHOME=${INTERPRETER%/bin/*} stacks embedded "${INTERPRETER%/bin/*}/lib/libpython3.12.so" "$PLACES" spin nap nap
	check "$STACKED"'near(under(task(), "^<module>;nap;"), 2)'
}

@test "a Python that is too old gives native frames and a note" {
	need_interpreter 3.8
	stacks "$INTERPRETER" "$PLACES" nap
	check "$STACKED"'
remark, = rows(task(), "sources", name="stacks", status="unavailable")
same(remark["detail"], "native frames alone: its interpreter is not CPython 3.9 to 3.14")
near(under(task(), ";Py_BytesMain;.*;time_sleep;"), 1)
same(rows(task(), "host_stacks", file=arguments[0]), [])' "$PLACES"
}
