/*
 * A bundle holds the spools of a step's tasks on one node, in one file: STEP.fromTASK.open, where
 * TASK is the node's first. It is renamed as a spool is, to .done once all of them are closed.
 *
 * Each write adds pieces, then the list of members, then a footer. A piece continues one task's
 * spool, or starts it anew, and points to that task's piece before. So one task is read without
 * the others. Readers take the last sound footer, which makes the file valid at any length.
 */
#ifndef GP_SPOOL_BUNDLE_H
#define GP_SPOOL_BUNDLE_H

#include "hdf5-schema/spool/spool.h"

#define GP_BUNDLE_MAGIC "gpubund\x1a"
/* Counted with GP_SPOOL_VERSION, which the spools inside still have. */
#define GP_BUNDLE_VERSION 2
#define GP_BUNDLE_WORD "from"
#define GP_BUNDLE_MOST_TASKS 1024

/* Its bytes follow. They are whole frames, whose own checksums cover them. */
struct gp_bundle_piece {
	int64_t task;
	int64_t position; /* in the task's spool */
	int64_t bytes;
	int64_t previous_offset; /* unless `position` is 0 */
};

struct gp_bundle_member {
	int32_t task;
	int32_t closed;
	int64_t starts;                    /* how often its spool has started anew */
	int64_t bytes;                     /* of its spool */
	int64_t first_offset, last_offset; /* of its pieces */
};

struct gp_bundle_footer {
	char magic[8];
	uint32_t version;
	uint32_t crc;   /* of the list, then of the footer with this field zero */
	int64_t offset; /* its own */
	int64_t member_count;
};

struct gp_bundle_list {
	size_t count;
	struct gp_bundle_member members[GP_BUNDLE_MOST_TASKS];
};

/* For a list that will be written at `list_offset`. */
struct gp_bundle_footer gp_bundle_footer_of(const struct gp_bundle_list *list, int64_t list_offset);

/* -ENODATA without a sound list, -EPROTONOSUPPORT if the file is newer. */
int gp_bundle_read_list(int fd, struct gp_bundle_list *list);
/* False if the file has bytes after its last sound list, which no reader gets. */
bool gp_bundle_ends_soundly(int fd);
/* Fills `spool`, which has `member->bytes`, from position `from` on. -EBADMSG if it is damaged. */
int gp_bundle_read_spool(int fd, const struct gp_bundle_member *member, int64_t from, char *spool);
/*
 * Returns a file in memory that has the member's spool from position `from` on, and zeros before
 * that; or an error. The caller closes it.
 */
int gp_bundle_extract(int fd, const struct gp_bundle_member *member, int64_t from);

#endif
