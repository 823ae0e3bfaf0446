#include "runtime/protocol/step_times.h"

#include "base/socket.h"
#include "hdf5-schema/record/frame.h"
#include "hdf5-schema/tables/tables.h"

/* An srun has one step. */
static struct {
	struct gp_frame header;
	struct gp_step_time_row row;
} frame = { .header = { .bytes = sizeof(frame.row),
			.kind = GP_FRAME_ROWS,
			.table = GP_TABLE_STEP_TIME,
			.row_bytes = sizeof(frame.row) } };

void gp_step_times_launch(const char *socket_name, uint32_t step_id)
{
	frame.row = (struct gp_step_time_row){ step_id, gp_wall_ns(), GP_UNKNOWN };
	gp_socket_tell(socket_name, &frame, sizeof(frame));
}

void gp_step_times_end(const char *socket_name)
{
	if (!frame.row.launch_unix_ns)
		return;
	frame.row.end_unix_ns = gp_wall_ns();
	gp_socket_tell(socket_name, &frame, sizeof(frame));
}
