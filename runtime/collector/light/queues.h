/*
 * A model of the GPU's queues, which says when untimed work ran. For the flusher, which gives it
 * the journal's entries in their order.
 */
#ifndef GP_LIGHT_QUEUES_H
#define GP_LIGHT_QUEUES_H

#include "runtime/collector/light/journal.h"

/* Notes in each entry of work by when a later one shows it to be done. */
void gp_queues_look_ahead(struct gp_entries *entries);

/* Whether work of that length would end well in the future. Later entries may yet correct that. */
bool gp_queues_is_ahead(const struct gp_entry *entry, int64_t duration_ns, int64_t now_ns);
/*
 * When an entry's work ran, given its length, which may be unknown. Work that is ahead is cut, and
 * gets its time back if the host then has to wait for it.
 */
struct gp_span gp_queues_place(const struct gp_entry *entry, int64_t duration_ns, int64_t now_ns);

/* A wait shows that work which was not timed also ran in this span. */
typedef void gp_found_work(const struct gp_light_work *work, struct gp_span span);

/* For the entries that order work, and those of waits. */
void gp_queues_follow(const struct gp_entry *entry, gp_found_work *found);

#endif
