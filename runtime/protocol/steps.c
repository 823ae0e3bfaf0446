#include "runtime/protocol/steps.h"

#include "base/socket.h"
#include "base/text.h"
#include "hdf5-schema/record/frame.h"
#include "hdf5-schema/tables/tables.h"

struct announcement {
	struct gp_frame header;
	struct gp_expected_step_row row;
};

void gp_step_announce(const char *socket_name, uint32_t step_id, uint32_t tasks)
{
	struct announcement frame = { { .bytes = sizeof(frame.row),
					.kind = GP_FRAME_ROWS,
					.table = GP_TABLE_EXPECTED_STEP,
					.row_bytes = sizeof(frame.row) },
				      { step_id, tasks } };

	gp_socket_tell(socket_name, &frame, sizeof(frame));
}

void gp_salloc_socket_name(char name[GP_SALLOC_SOCKET_BYTES], int64_t submitted_ns)
{
	gp_format(name, GP_SALLOC_SOCKET_BYTES, "gpuprof-salloc-%lld", (long long)submitted_ns);
}

void gp_steps_collect(int listener_fd, char *list, size_t size)
{
	*list = '\0';
	for (int i = 0; i <= SOMAXCONN; i++) {
		int fd = accept4(listener_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		struct announcement frame;

		if (fd < 0)
			return;
		if (gp_socket_own_peer(fd) >= 0 &&
		    recv(fd, &frame, sizeof(frame), 0) == sizeof(frame))
			gp_append(list, size, "%lld:%lld,", (long long)frame.row.step,
				  (long long)frame.row.task_count);
		gp_close(&fd);
	}
}
