#include "runtime/protocol/steps.h"

#include <string.h>

#include "base/socket.h"
#include "base/text.h"
#include "hdf5-schema/record/frame.h"
#include "hdf5-schema/tables/tables.h"

#define ANNOUNCEMENT_BYTES 32

void gp_step_announce(const char *socket_name, uint32_t step_id, uint32_t tasks)
{
	struct {
		struct gp_frame header;
		struct gp_expected_step_row row;
	} frame = { { .bytes = sizeof(frame.row),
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

void gp_step_announce_to_salloc(int64_t submitted_ns, const char *step, uint32_t tasks)
{
	char name[GP_SALLOC_SOCKET_BYTES], text[ANNOUNCEMENT_BYTES];

	gp_salloc_socket_name(name, submitted_ns);
	gp_format(text, sizeof(text), "%s:%u,", step, tasks);
	gp_socket_tell(name, text, strlen(text));
}

void gp_steps_collect(int listener_fd, char *list, size_t size)
{
	*list = '\0';
	for (int i = 0; i <= SOMAXCONN; i++) {
		int fd = accept4(listener_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		char text[ANNOUNCEMENT_BYTES] = "";

		if (fd < 0)
			return;
		if (gp_socket_own_peer(fd) >= 0 && recv(fd, text, sizeof(text) - 1, 0) > 0)
			gp_append(list, size, "%s", text);
		gp_close(&fd);
	}
}
