#include "hdf5-schema/spool/board.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define WRITING (O_RDWR | O_APPEND | O_CLOEXEC)
#define FIRST_PAUSE_NS (GP_MILLISECOND / 4)
#define LONGEST_PAUSE_NS (16 * GP_MILLISECOND)
/* What the 2 s that a kill may cost leave to spare. */
#define PATIENCE_NS (200 * GP_MILLISECOND)

int gp_board_attach(struct gp_board_hold *hold, int memory_fd)
{
	void *memory = MAP_FAILED;
	int err;

	*hold = (struct gp_board_hold){ NULL, memory_fd };
	if (!ftruncate(memory_fd, sizeof(struct gp_board)))
		memory = mmap(NULL, sizeof(struct gp_board), PROT_READ | PROT_WRITE, MAP_SHARED,
			      memory_fd, 0);
	if (memory != MAP_FAILED) {
		hold->board = memory;
		return 0;
	}
	err = -errno;
	gp_close(&hold->memory_fd);
	return err;
}

void gp_board_detach(struct gp_board_hold *hold)
{
	munmap(hold->board, sizeof(*hold->board));
	gp_close(&hold->memory_fd);
	hold->board = NULL;
}

static bool holder_is_stopped(int memory_fd)
{
	struct flock lock = { .l_type = F_WRLCK };
	struct gp_proc_stat holder;

	return !fcntl(memory_fd, F_GETLK, &lock) && lock.l_type != F_UNLCK &&
	       gp_proc_stat(lock.l_pid, &holder) && holder.stopped;
}

/* The kernel frees such a lock when its holder dies. Only our sleep counts, not a suspension. */
int gp_board_lock(const struct gp_board_hold *hold)
{
	int64_t slept_ns = 0, pause_ns = FIRST_PAUSE_NS;
	struct gp_board *board = hold->board;
	unsigned turn = board->turns;

	while (fcntl(hold->memory_fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK })) {
		if (errno != EAGAIN && errno != EACCES)
			return -errno;
		if (turn != board->turns)
			slept_ns = 0;
		turn = board->turns;
		if (slept_ns > PATIENCE_NS &&
		    (!board->holder_uses_file || holder_is_stopped(hold->memory_fd)))
			return -ETIMEDOUT;
		gp_sleep_ns(pause_ns);
		slept_ns += pause_ns;
		pause_ns = GP_MIN(2 * pause_ns, LONGEST_PAUSE_NS);
	}
	board->turns++;
	if (board->is_taken && !board->fault)
		board->fault = -EOWNERDEAD;
	board->is_taken = true;
	return 0;
}

void gp_board_unlock(const struct gp_board_hold *hold)
{
	hold->board->turns++;
	hold->board->holder_uses_file = hold->board->is_taken = false;
	fcntl(hold->memory_fd, F_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

/* Returns a descriptor or an error. */
static int create_file(struct gp_board *board, const char *suffix)
{
	int fd = open(gp_spool_path(board->stem, suffix).text, WRITING | O_CREAT | O_EXCL, 0600);

	board->file_bytes = 0;
	return fd < 0 ? -errno : fd;
}

/*
 * The same, or -EBADMSG if someone has cut or replaced it. It is opened for each write, since most
 * recorders would otherwise hold a file that another has rewritten.
 */
static int open_file(const struct gp_board *board)
{
	int fd = open(gp_spool_path(board->stem, GP_SPOOL_OPEN).text, WRITING);
	struct stat file;

	if (fd < 0)
		return errno == ESTALE ? -ENOENT : -errno;
	if (!fstat(fd, &file) && file.st_size == board->file_bytes)
		return fd;
	close(fd);
	return -EBADMSG;
}

/* A network file system reports a failed write as late as this. */
static int close_file(int fd, int err)
{
	return close(fd) && !err ? -errno : err;
}

int gp_board_open(struct gp_board *board, const char *stem)
{
	int fd;

	if (board->fault)
		return board->fault;
	board->holder_uses_file = true;
	/* In another container, the folder may have another name, or be another folder. */
	if (*board->stem && strcmp(board->stem, stem) != 0)
		return -EXDEV;
	if (*board->stem)
		return access(gp_spool_path(stem, GP_SPOOL_OPEN).text, W_OK) ? -errno : 0;
	GP_SET_TEXT(board->stem, stem);
	board->next_rewrite_ns = gp_now_ns() + GP_SPOOL_REWRITE_GAP_NS;
	fd = create_file(board, GP_SPOOL_OPEN);
	if (fd >= 0)
		return close_file(fd, 0);
	board->stem[0] = '\0';
	return fd;
}

static void add_bytes(struct gp_board *board, const void *data, int64_t bytes)
{
	memcpy(board->waiting + board->waiting_bytes, data, bytes);
	board->waiting_bytes += bytes;
}

static void add_list(struct gp_board *board)
{
	const struct gp_bundle_list *list = &board->list;
	struct gp_bundle_footer footer =
		gp_bundle_footer_of(list, board->file_bytes + board->waiting_bytes);

	add_bytes(board, list->members, (int64_t)(list->count * sizeof(*list->members)));
	add_bytes(board, &footer, sizeof(footer));
}

static void add_piece(struct gp_board *board, struct gp_bundle_member *member, bool anew,
		      const void *data, int64_t bytes)
{
	struct gp_bundle_piece piece = { member->task, member->bytes, bytes, member->last_offset };

	member->last_offset = board->file_bytes + board->waiting_bytes;
	if (anew) {
		piece.position = piece.previous_offset = 0;
		member->first_offset = member->last_offset;
	}
	member->bytes = piece.position + bytes;
	add_bytes(board, &piece, sizeof(piece));
	add_bytes(board, data, bytes);
}

static bool has_room(const struct gp_board *board, int64_t bytes)
{
	return board->waiting_bytes + bytes <= GP_BOARD_MOST_PIECE_BYTES;
}

static int append_waiting(struct gp_board *board, int fd)
{
	int err = gp_write_all(fd, board->waiting, board->waiting_bytes);

	board->file_bytes += board->waiting_bytes;
	board->waiting_bytes = 0;
	return err;
}

static int copy_member(struct gp_board *board, struct gp_bundle_member *member, int old_fd, int fd)
{
	const int64_t bytes = member->bytes;
	char *spool = malloc(bytes);
	int err = spool ? gp_bundle_read_spool(old_fd, member, 0, spool) : -ENOMEM;

	for (int64_t at = 0; !err && at < bytes; at += GP_BOARD_MOST_PIECE_BYTES) {
		int64_t part = GP_MIN(bytes - at, GP_BOARD_MOST_PIECE_BYTES);

		if (!has_room(board, part))
			err = append_waiting(board, fd);
		add_piece(board, member, !at, spool + at, part);
	}
	free(spool);
	return err;
}

static int copy_members(struct gp_board *board, int old_fd, int fd)
{
	int err = 0;

	for (size_t i = 0; !err && i < board->list.count; i++)
		err = copy_member(board, &board->list.members[i], old_fd, fd);
	if (err)
		return err;
	add_list(board);
	err = append_waiting(board, fd);
	/* Without the sync, a node's crash could leave an empty file in the old one's place. */
	return !err && fdatasync(fd) ? -errno : err;
}

/* A rewrite fills all of the room, which would then count against some task's memory for good. */
static void release_room(struct gp_board *board)
{
	size_t page_bytes = sysconf(_SC_PAGESIZE);
	size_t first = (offsetof(struct gp_board, waiting) / page_bytes + 1) * page_bytes;

	madvise((char *)board + first, sizeof(*board) - first, MADV_REMOVE);
}

/* Leaves out the pieces of spools that have started anew since. */
static int rewrite(struct gp_board *board)
{
	struct gp_spool_path fresh = gp_spool_path(board->stem, GP_SPOOL_REWRITE);
	int old_fd = open_file(board), fd, err;

	if (old_fd < 0)
		return old_fd;
	fd = create_file(board, GP_SPOOL_REWRITE);
	err = fd < 0 ? fd : close_file(fd, copy_members(board, old_fd, fd));
	close(old_fd);
	if (!err && rename(fresh.text, gp_spool_path(board->stem, GP_SPOOL_OPEN).text))
		err = -errno;
	if (err)
		unlink(fresh.text);
	release_room(board);
	board->next_rewrite_ns = gp_now_ns() + GP_SPOOL_REWRITE_GAP_NS;
	return err;
}

static bool rewrite_is_due(const struct gp_board *board)
{
	int64_t live_bytes = 0;

	for (size_t i = 0; i < board->list.count; i++)
		live_bytes += board->list.members[i].bytes;
	return gp_now_ns() >= board->next_rewrite_ns &&
	       board->file_bytes > 2 * live_bytes + GP_SPOOL_REWRITE_SLACK_BYTES;
}

bool gp_board_is_active(const struct gp_board *board, size_t member)
{
	return !board->list.members[member].closed && !board->has_left[member];
}

static bool has_active_member(const struct gp_board *board)
{
	for (size_t i = 0; i < board->list.count; i++)
		if (gp_board_is_active(board, i))
			return true;
	return false;
}

static int write_waiting(struct gp_board *board)
{
	int64_t sound_bytes = board->file_bytes;
	int fd = open_file(board), err;

	if (fd < 0)
		return fd;
	add_list(board);
	err = append_waiting(board, fd);
	/* The merge would take half a write for damage, and leave the file on a full disk. */
	if (err && ftruncate(fd, sound_bytes))
		err = -errno;
	return close_file(fd, err);
}

static void mark_done(struct gp_board *board)
{
	/* A merge that has seen every member closed may have removed it already. */
	rename(gp_spool_path(board->stem, GP_SPOOL_OPEN).text,
	       gp_spool_path(board->stem, GP_SPOOL_DONE).text);
	board->fault = -EALREADY;
}

int gp_board_write(struct gp_board *board)
{
	if (board->fault)
		return board->fault;
	board->holder_uses_file = true;
	board->fault = write_waiting(board);
	/* An empty file would be a spool that nobody can read. */
	if (board->fault && !board->writes)
		unlink(gp_spool_path(board->stem, GP_SPOOL_OPEN).text);
	if (board->fault)
		return board->fault;
	board->writes++;
	board->due_ns = 0;
	memset(board->has_posted, false, board->list.count);
	if (!has_active_member(board))
		mark_done(board);
	else if (rewrite_is_due(board))
		board->fault = rewrite(board);
	return 0;
}

int gp_board_post(struct gp_board *board, struct gp_bundle_member *member, bool anew,
		  const void *data, int64_t bytes)
{
	if (!has_room(board, bytes))
		gp_board_write(board);
	if (board->fault)
		return board->fault;
	add_piece(board, member, anew, data, bytes);
	member->starts += anew;
	return 0;
}
