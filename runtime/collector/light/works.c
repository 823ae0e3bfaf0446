#include "runtime/collector/light/works.h"

#include <stdlib.h>

struct known_work {
	struct gp_work_key key;
	struct gp_light_work *work;
};

static struct gp_rowset known = { sizeof(struct known_work), sizeof(struct gp_work_key),
				  .count = 0 };
static struct gp_names names;
static struct gp_light_work *_Atomic first;

/* The same text always gives the same address. */
static const char *lasting_name(const char *text)
{
	int64_t id;

	if (!names.most_bytes)
		gp_names_init(&names, GP_COLLECTOR_NAME_BYTES);
	id = gp_names_add(&names, text);
	return id ? gp_names_text(&names, id) : GP_FOLDED_NAME;
}

static struct known_work *folded_row(const struct gp_work_key *key)
{
	struct gp_work_key folded = { .name = key->name,
				      .kind = key->kind,
				      .ordinal = key->ordinal,
				      .direction = key->direction,
				      .memory = key->memory,
				      .is_folded = true };
	struct known_work *row = gp_rowset_touch(&known, &folded, GP_NAMED_ROWS);

	if (folded.name)
		folded.name = GP_FOLDED_NAME;
	return row ? row : gp_rowset_touch(&known, &folded, GP_STORE_MOST_ROWS);
}

struct gp_light_work *gp_light_work_of(struct gp_work_key key)
{
	struct known_work *row;

	if (key.name)
		key.name = lasting_name(key.name);
	row = gp_rowset_touch(&known, &key, GP_DETAILED_ROWS);
	if (!row)
		row = folded_row(&key);
	if (!row)
		return NULL;
	if (!row->work && (row->work = aligned_alloc(GP_CACHE_LINE, sizeof(*row->work)))) {
		*row->work = (struct gp_light_work){ .is_kernel = key.kind == GP_LIGHT_KERNEL,
						     .key = row->key,
						     .next = first };
		first = row->work;
	}
	return row->work;
}

struct gp_light_work *gp_light_first_work(void)
{
	return first;
}
