$(T)/waiter $(T)/embedded $(T)/tracer: $(T)/%: tests/stacks/%.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-cp -fno-ipa-sra -fno-ipa-icf \
		-D_GNU_SOURCE -pthread -o $@ $< -ldl
$(T)/inlined: tests/stacks/inlined.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -o $@ $<
$(T)/late_rank.%: tests/stacks/late_rank.c
	@mkdir -p $(@D)
	mpicc.$* -O2 -g -o $@ $<
# Its name makes it a library that is not the user's own.
$(T)/libfftw-standin.so: tests/stacks/framed_library.c
	@mkdir -p $(@D)
	$(CC) -O0 -fno-omit-frame-pointer -shared -fPIC -Wl,-soname,$(@F) -o $@ $<
$(T)/framed: tests/stacks/framed.c $(T)/libfftw-standin.so
	$(CC) -O0 -g -o $@ $^ -Wl,-rpath,'$$ORIGIN'
$(T)/libmpi-standin.so: tests/stacks/standin_mpi.c
	@mkdir -p $(@D)
	$(CC) -O2 -shared -fPIC -Wl,-soname,$(@F) -o $@ $<
$(T)/in_kernel: tests/stacks/in_kernel.c $(T)/libmpi-standin.so
	$(CC) -O1 -g -fno-inline -o $@ $^ -Wl,-rpath,'$$ORIGIN'

TEST_PROGRAMS += $(addprefix $(T)/,in_kernel inlined framed waiter embedded tracer late_rank.mpich late_rank.openmpi)

.PHONY: test-yama
test-yama: test-programs
	@tools/install-packages vm
	@PLATFORM_CACHE=$(PLATFORM_CACHE) BUILD=$(BUILD) tests/platforms/in-vm sh -c \
		'sysctl -q kernel.yama.ptrace_scope=1 kernel.perf_event_paranoid=2 && tests/run tests/local/yama.bats'
