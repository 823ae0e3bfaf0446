#include "hdf5-schema/profile/dataset.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "hdf5-schema/spool/chunk.h"

/* A table this small goes into its own header, which is checksummed like a chunk. */
#define COMPACT_MOST_BYTES (2 * GP_KIB)

void gp_dataset_init(struct gp_dataset *dataset, hid_t parent, enum gp_table_id table,
		     bool in_summary)
{
	*dataset = (struct gp_dataset){ .parent = parent,
					.type = gp_h5_row_type(table, in_summary),
					.name = gp_tables[table].name,
					.row_bytes = gp_h5_row_bytes(table, in_summary) };
}

/* Without `chunk_rows` the table is compact. */
static int create(struct gp_dataset *dataset, hsize_t rows, hsize_t most_rows, hsize_t chunk_rows)
{
	hid_t space = H5Screate_simple(1, &rows, &most_rows);
	hid_t layout = H5Pcreate(H5P_DATASET_CREATE), link = H5Pcreate(H5P_LINK_CREATE);
	int err = 0;

	H5Pset_create_intermediate_group(link, true);
	if (chunk_rows) {
		H5Pset_chunk(layout, 1, &chunk_rows);
		H5Pset_shuffle(layout);
		H5Pset_deflate(layout, GP_DEFLATE_LEVEL);
	} else {
		H5Pset_layout(layout, H5D_COMPACT);
	}
	dataset->id = H5Dcreate2(dataset->parent, dataset->name, dataset->type, space, link, layout,
				 H5P_DEFAULT);
	if (dataset->id < 0)
		err = gp_h5_fail("cannot create a table");
	gp_h5_close(link);
	gp_h5_close(layout);
	gp_h5_close(space);
	return err;
}

static int write_chunk(struct gp_dataset *dataset, const void *packed, size_t bytes, hsize_t rows)
{
	hsize_t first = dataset->stored;
	int err = dataset->id ? 0 : create(dataset, 0, H5S_UNLIMITED, GP_CHUNK_ROWS);

	if (err)
		return err;
	dataset->stored += rows;
	if (H5Dset_extent(dataset->id, &dataset->stored) < 0 ||
	    H5Dwrite_chunk(dataset->id, H5P_DEFAULT, 0, &first, bytes, packed) < 0)
		return gp_h5_fail("cannot write a table");
	return 0;
}

static int write_buffered(struct gp_dataset *dataset, size_t chunk_rows)
{
	size_t count = dataset->count, bytes;
	const void *packed;

	if (!gp_reserve(&dataset->rows, &dataset->capacity, chunk_rows, dataset->row_bytes))
		return gp_out_of_memory();
	/* HDF5 stores the last chunk at full size too. */
	memset(dataset->rows + count * dataset->row_bytes, 0,
	       (chunk_rows - count) * dataset->row_bytes);
	packed = gp_chunk_pack(dataset->rows, chunk_rows, dataset->row_bytes, &bytes);
	dataset->count = 0;
	return packed ? write_chunk(dataset, packed, bytes, count) : gp_out_of_memory();
}

int gp_dataset_add(struct gp_dataset *dataset, const void *row)
{
	if (!gp_reserve(&dataset->rows, &dataset->capacity, dataset->count + 1, dataset->row_bytes))
		return gp_out_of_memory();
	memcpy(dataset->rows + dataset->count++ * dataset->row_bytes, row, dataset->row_bytes);
	return dataset->count == GP_CHUNK_ROWS ? write_buffered(dataset, GP_CHUNK_ROWS) : 0;
}

int gp_dataset_add_chunk(struct gp_dataset *dataset, const void *packed, size_t bytes)
{
	return write_chunk(dataset, packed, bytes, GP_CHUNK_ROWS);
}

static int write_rest(struct gp_dataset *dataset)
{
	size_t count = dataset->count;
	bool compact = count * dataset->row_bytes <= COMPACT_MOST_BYTES;
	int err;

	if (dataset->id)
		return write_buffered(dataset, GP_CHUNK_ROWS);
	err = create(dataset, count, count, compact ? 0 : count);
	if (err || !compact)
		return err ? err : write_buffered(dataset, count);
	if (H5Dwrite(dataset->id, dataset->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, dataset->rows) < 0)
		return gp_h5_fail("cannot write a table");
	return 0;
}

int gp_dataset_finish(struct gp_dataset *dataset, int err)
{
	if (!err && dataset->count)
		err = write_rest(dataset);
	if (dataset->id > 0 && H5Dclose(dataset->id) < 0 && !err)
		err = gp_h5_fail("cannot write a table");
	free(dataset->rows);
	*dataset = (struct gp_dataset){ 0 };
	return err;
}
