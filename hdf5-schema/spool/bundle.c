#include "hdf5-schema/spool/bundle.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ALIGNMENT 8
#define SEARCH_BYTES (4 * GP_KIB)

static int64_t list_bytes(int64_t count)
{
	return count * (int64_t)sizeof(struct gp_bundle_member);
}

static uint32_t crc_of(const struct gp_bundle_list *list, struct gp_bundle_footer footer)
{
	footer.crc = 0;
	return libdeflate_crc32(libdeflate_crc32(0, list->members, list_bytes(footer.member_count)),
				&footer, sizeof(footer));
}

struct gp_bundle_footer gp_bundle_footer_of(const struct gp_bundle_list *list, int64_t list_offset)
{
	int64_t bytes = list_bytes((int64_t)list->count);
	struct gp_bundle_footer footer = {
		.version = GP_BUNDLE_VERSION,
		.offset = list_offset + bytes,
		.member_count = (int64_t)list->count,
	};

	memcpy(footer.magic, GP_BUNDLE_MAGIC, sizeof(footer.magic));
	footer.crc = crc_of(list, footer);
	return footer;
}

/* -EBADMSG if the file ends first. */
static int read_at(int fd, void *data, int64_t bytes, int64_t offset)
{
	ssize_t got;

	if (lseek(fd, offset, SEEK_SET) < 0)
		return gp_fail_errno("its spool cannot be read");
	got = gp_read_all(fd, data, bytes);
	if (got < 0)
		return gp_fail((int)got, "its spool cannot be read: %s", strerror((int)-got));
	return got == bytes ? 0 : gp_fail(-EBADMSG, "its node's spool is damaged");
}

static bool lies_before(const struct gp_bundle_member *member, int64_t end)
{
	return member->task >= 0 && member->bytes > 0 && member->bytes < end &&
	       member->first_offset >= 0 && member->first_offset <= member->last_offset &&
	       member->last_offset < end;
}

/* -ENODATA if these bytes are not the footer of a sound list. */
static int try_footer(int fd, const char *bytes, int64_t offset, struct gp_bundle_list *list)
{
	struct gp_bundle_footer footer;
	int64_t list_offset;
	int err;

	memcpy(&footer, bytes, sizeof(footer));
	if (memcmp(footer.magic, GP_BUNDLE_MAGIC, sizeof(footer.magic)) != 0 ||
	    footer.offset != offset || footer.member_count <= 0 ||
	    footer.member_count > GP_BUNDLE_MOST_TASKS || list_bytes(footer.member_count) > offset)
		return -ENODATA;
	list_offset = offset - list_bytes(footer.member_count);
	list->count = footer.member_count;
	err = read_at(fd, list->members, offset - list_offset, list_offset);
	if (err)
		return err;
	if (crc_of(list, footer) != footer.crc)
		return -ENODATA;
	if (footer.version > GP_BUNDLE_VERSION)
		return gp_fail(-EPROTONOSUPPORT, "its spool has version %u; use a newer gpuprof",
			       footer.version);
	for (size_t i = 0; i < list->count; i++)
		if (!lies_before(&list->members[i], list_offset))
			return -ENODATA;
	return 0;
}

int gp_bundle_read_list(int fd, struct gp_bundle_list *list)
{
	const int64_t footer_bytes = sizeof(struct gp_bundle_footer);
	int64_t offset, block_offset = INT64_MAX;
	char block[SEARCH_BYTES];
	struct stat file;
	int err = -ENODATA;

	if (fstat(fd, &file))
		return gp_fail_errno("its spool cannot be read");
	offset = file.st_size / ALIGNMENT * ALIGNMENT - footer_bytes;
	for (; err == -ENODATA && offset >= 0; offset -= ALIGNMENT) {
		if (offset < block_offset) {
			block_offset = GP_MAX(offset + footer_bytes - SEARCH_BYTES, 0);
			err = read_at(fd, block, offset + footer_bytes - block_offset,
				      block_offset);
			if (err)
				return err;
		}
		err = try_footer(fd, block + (offset - block_offset), offset, list);
	}
	return err == -ENODATA ? gp_fail(err, "its spool ends before its first record") : err;
}

bool gp_bundle_ends_soundly(int fd)
{
	char footer[sizeof(struct gp_bundle_footer)];
	struct gp_bundle_list list = { 0 };
	off_t bytes = lseek(fd, 0, SEEK_END), offset = bytes - (off_t)sizeof(footer);

	if (!bytes)
		return true;
	return offset >= 0 && !read_at(fd, footer, sizeof(footer), offset) &&
	       !try_footer(fd, footer, offset, &list);
}

int gp_bundle_read_spool(int fd, const struct gp_bundle_member *member, int64_t from, char *spool)
{
	int64_t offset = member->last_offset, end = member->bytes;

	while (end > from) {
		struct gp_bundle_piece piece = { 0 };
		int err = read_at(fd, &piece, sizeof(piece), offset);
		int64_t start;

		if (err)
			return err;
		if (piece.task != member->task || piece.position < 0 || piece.position >= end ||
		    piece.bytes != end - piece.position || piece.previous_offset < 0 ||
		    piece.previous_offset > offset)
			return gp_fail(-EBADMSG, "its node's spool is damaged");
		start = GP_MAX(piece.position, from);
		err = read_at(fd, spool + start, end - start,
			      offset + (int64_t)sizeof(piece) + start - piece.position);
		if (err)
			return err;
		end = piece.position;
		offset = piece.previous_offset;
	}
	return 0;
}

int gp_bundle_extract(int fd, const struct gp_bundle_member *member, int64_t from)
{
	char *spool = malloc(member->bytes);
	int err, copy;

	if (!spool)
		return gp_out_of_memory();
	from = GP_MIN(from, member->bytes);
	err = gp_bundle_read_spool(fd, member, from, spool);
	copy = err ? -1 : memfd_create("gpuprof-spool", MFD_CLOEXEC);
	if (!err &&
	    (copy < 0 || lseek(copy, from, SEEK_SET) < 0 ||
	     gp_write_all(copy, spool + from, member->bytes - from) || lseek(copy, 0, SEEK_SET))) {
		err = gp_fail_errno("its spool cannot be read");
		gp_close(&copy);
	}
	free(spool);
	return err ? err : copy;
}
