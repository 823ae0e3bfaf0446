# The test's made-up clock and process stand in for these.
ROUNDS_WRAPS := gp_clock_ns gp_proc_threads gp_proc_read gp_thread_turns gp_read_thread \
	gp_interpreters_forget gp_space_forget gp_read_queued_thread gp_probe_arm gp_probe_fd \
	gp_probe_close poll __poll_chk
$(T)/unit/rounds_test: private LIBS += $(addprefix -Wl$(comma)--wrap=,$(ROUNDS_WRAPS))
