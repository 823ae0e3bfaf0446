#include "hdf5-schema/record/rowset.h"

#include <stdlib.h>
#include <string.h>

#define MIXER 0x9e3779b97f4a7c15ULL

/* Every event passes through here, so it mixes each word once where gp_hash() does twice. */
static size_t hash_key(const char *key, size_t bytes)
{
	uint64_t hash = 0, word;

	for (; bytes >= sizeof(word); bytes -= sizeof(word), key += sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = ((hash << 26 | hash >> 38) ^ word) * MIXER;
	}
	for (word = 0; bytes--;)
		word = word << 8 | (unsigned char)key[bytes];
	return (hash ^ hash >> 32 ^ word) * MIXER >> 32;
}

/* The slot that holds the key, or the free one where it belongs. */
static uint32_t *slot_of(const struct gp_rowset *set, const void *key)
{
	size_t mask = 2 * set->capacity - 1, at = hash_key(key, set->key_bytes) & mask;

	while (set->slots[at] &&
	       memcmp(gp_rowset_at(set, set->slots[at] - 1), key, set->key_bytes) != 0)
		at = (at + 1) & mask;
	return &set->slots[at];
}

static bool grow(struct gp_rowset *set)
{
	size_t capacity = GP_MAX(2 * set->capacity, 4);
	char *rows = reallocarray(set->rows, capacity, set->row_bytes);
	bool *changed = reallocarray(set->changed, capacity, sizeof(*changed));
	uint32_t *slots = rows && changed ? calloc(2 * capacity, sizeof(*slots)) : NULL;

	set->rows = rows ? rows : set->rows;
	set->changed = changed ? changed : set->changed;
	if (!slots)
		return false;
	free(set->slots);
	set->slots = slots;
	set->capacity = capacity;
	for (size_t i = 0; i < set->count; i++)
		*slot_of(set, gp_rowset_at(set, i)) = i + 1;
	return true;
}

static uint32_t number_of(const struct gp_rowset *set, const void *key)
{
	return set->count ? *slot_of(set, key) : 0;
}

void *gp_rowset_find(const struct gp_rowset *set, const void *key)
{
	uint32_t number = number_of(set, key);

	return number ? gp_rowset_at(set, number - 1) : NULL;
}

void *gp_rowset_touch(struct gp_rowset *set, const void *key, size_t most_rows)
{
	uint32_t number = number_of(set, key);

	if (!number) {
		if (set->count >= GP_MIN(most_rows, INT32_MAX) ||
		    (set->count == set->capacity && !grow(set)))
			return NULL;
		memset(gp_rowset_at(set, set->count), 0, set->row_bytes);
		memcpy(gp_rowset_at(set, set->count), key, set->key_bytes);
		number = *slot_of(set, key) = set->count + 1;
		set->count++;
	}
	set->changed[number - 1] = true;
	return gp_rowset_at(set, number - 1);
}

void gp_rowset_free(struct gp_rowset *set)
{
	free(set->rows);
	free(set->changed);
	free(set->slots);
	*set = (struct gp_rowset){ .row_bytes = set->row_bytes, .key_bytes = set->key_bytes };
}
