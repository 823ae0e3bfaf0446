/* The job that is being watched: where its spools are, and whether it is still there. */
#ifndef GP_WATCHING_WATCHED_H
#define GP_WATCHING_WATCHED_H

#include "cli/common/job_id.h"
#include "cli/common/slurm.h"
#include "hdf5-schema/live/live.h"

struct gp_watched {
	struct gp_job_id id;
	const char *typed;          /* JOB, as the label in `id` if it is one; or NULL */
	gp_TEXT64_t label, cluster; /* "" until they are known */
	int64_t job_id;             /* 0 until then */
	char path[PATH_MAX];        /* of its profile or spools; "" until one is found */
	bool keeps_to_output;       /* `typed` is the path of one of the job's outputs */
	struct gp_live live;
	enum gp_job_state state; /* as Slurm last told, or as the spools prove */
	bool slurm_answers;
	int64_t news_ns, next_question_ns, next_look_ns;
};

/* Fails if there is no such job. Call gp_watched_close() whatever this returns. */
int gp_watched_open(struct gp_watched *job, const char *typed);
int gp_watched_refresh(struct gp_watched *job);
bool gp_watched_has_rows(const struct gp_watched *job);
bool gp_watched_has_ended(const struct gp_watched *job);
void gp_watched_close(struct gp_watched *job);

#endif
