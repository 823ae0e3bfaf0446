/* srun: names the job's file for the nodes, and merges unless another owner covers the step. */
#include <errno.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "runtime/launch/finish.h"
#include "runtime/protocol/step_times.h"
#include "runtime/protocol/steps.h"
#include "spank/plugin.h"

static const struct gp_env *const env = &gp_process_env;
static struct gp_request request;
static struct gp_job job;
static bool owns_step;
/* The step's tasks, if they are sure to be profiled and no recorder expects them. */
static uint32_t unannounced_tasks;
static char step[GP_STEP_BYTES];
static int64_t waited_ns, instance;

/* srun overwrites these variables before the step starts. */
static struct {
	int64_t id;
	char submit_folder[PATH_MAX];
	char name[256];
} enclosing;

void gp_srun_init(void)
{
	struct gp_job inherited;

	enclosing.id = gp_count_or(getenv("SLURM_JOB_ID"), -1);
	GP_SET_TEXT(enclosing.submit_folder, gp_env_text(env, "SLURM_SUBMIT_DIR", ""));
	GP_SET_TEXT(enclosing.name, gp_env_text(env, "SLURM_JOB_NAME", ""));
	if (!gp_job_import(&inherited, env) || inherited.id != enclosing.id)
		gp_job_forget(env);
}

/* SPANK shows none of srun's own options. This one may be shortened as far as --wait-f. */
static bool waits_for_children(void)
{
	static char line[64 * GP_KIB];
	ssize_t bytes = gp_read_file("/proc/self/cmdline", line, sizeof(line));

	for (const char *word = line; word < line + bytes; word += strlen(word) + 1)
		if (gp_starts_with(word, "--wait-f") && gp_starts_with("--wait-for-children", word))
			return SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0);
	return false;
}

void gp_srun_check(void)
{
	char now[24], instance_text[24];
	bool is_on;

	gp_client_check(&request);
	is_on = request.spec.level > GP_LEVEL_OFF;
	gp_format(now, sizeof(now), "%lld", (long long)gp_wall_ns());
	/* This runs once for each component, and all must have the same. */
	if (is_on && !instance)
		instance = gp_srun_instance(enclosing.id);
	gp_format(instance_text, sizeof(instance_text), "%lld", (long long)instance);
	/* Here, since a later change reaches only one component of a heterogeneous step. */
	gp_env_put(env, GP_ENV_SRUN, is_on ? now : NULL);
	gp_env_put(env, GP_ENV_SRUN_INSTANCE, is_on ? instance_text : NULL);
	gp_env_put(env, GP_ENV_WAITS_FOR_CHILDREN, is_on && waits_for_children() ? "1" : NULL);
}

static bool is_enclosed(uint32_t job_id)
{
	char name[48];

	if (job_id == enclosing.id)
		return true;
	for (int64_t i = 0; i < gp_count_or(getenv("SLURM_HET_SIZE"), 0); i++) {
		gp_format(name, sizeof(name), "SLURM_JOB_ID_HET_GROUP_%lld", (long long)i);
		if (gp_count_or(getenv(name), -1) == job_id)
			return enclosing.id >= 0;
	}
	return false;
}

/* %x is the job's name in every step, though srun --job-name changes the variable. */
static int place(const char *pattern, const char *folder)
{
	char *step_name = strdup(gp_env_text(env, "SLURM_JOB_NAME", ""));
	bool swap = step_name && *step_name && job.id == enclosing.id && *enclosing.name;
	int err;

	if (swap)
		setenv("SLURM_JOB_NAME", enclosing.name, 1);
	err = gp_job_place(&job, pattern, folder, env, &gp_site);
	if (swap)
		setenv("SLURM_JOB_NAME", step_name, 1);
	free(step_name);
	return err;
}

/* Fills `job` for a step whose job's owner has not done so. */
static int describe_job(uint32_t job_id, bool enclosed, const char *here)
{
	int64_t salloc_ns = enclosed ? gp_count_or(getenv(GP_ENV_SALLOC), 0) : 0;
	const char *of_job = enclosed ? gp_env_text(env, GP_ENV_SLURM_OUTPUT, NULL) : NULL;
	int err;

	/* Of a heterogeneous job, `job_id` is any component's; the variable is the leader's. */
	gp_job_init(&job, enclosed ? enclosing.id : gp_count_or(getenv("SLURM_JOB_ID"), job_id),
		    env, &gp_site);
	if (!enclosed) {
		job.array_job_id = job.array_task_id = -1;
		job.restart = 0;
	}
	job.instance = instance;
	job.owner = salloc_ns ? GP_OWNER_SALLOC : GP_OWNER_SRUN;
	job.asked = salloc_ns ? !getenv(GP_ENV_SALLOC_UNASKED) : request.asked;
	/* A dated folder takes salloc's date, but the profile's clock starts with the step. */
	if (salloc_ns)
		job.origin_ns = salloc_ns;
	err = place(of_job, enclosed && *enclosing.submit_folder ? enclosing.submit_folder : here);
	job.origin_ns = gp_wall_ns();
	return err;
}

static bool has_own_output(bool enclosed)
{
	return *gp_options.output &&
	       (!enclosed ||
		strcmp(gp_options.output, gp_env_text(env, GP_ENV_SLURM_OUTPUT, "")) != 0);
}

/* Sets `joins_batch` if the step goes into the file of a batch job that is profiled. */
static int choose_job(uint32_t job_id, bool *joins_batch)
{
	bool enclosed = is_enclosed(job_id), inherited, moved = false;
	char here[PATH_MAX], owners_path[GP_PATH_BYTES];
	int err = 0;

	if (!getcwd(here, sizeof(here)))
		return gp_fail_errno("cannot name the current folder");
	inherited = enclosed && gp_job_import(&job, env);
	if (!inherited)
		err = describe_job(job_id, enclosed, here);
	if (!err && has_own_output(enclosed)) {
		GP_SET_TEXT(owners_path, job.path);
		err = place(gp_options.output, here);
		moved = strcmp(owners_path, job.path) != 0;
	}
	*joins_batch = job.owner == GP_OWNER_BATCH && !moved;
	/* The owner of a job that is profiled by default would not tell this user anything. */
	owns_step = moved || (request.asked && !job.asked) || job.owner == GP_OWNER_NONE ||
		    (!inherited && job.owner == GP_OWNER_SRUN);
	if (owns_step) {
		job.owner = enclosed ? GP_OWNER_STEP : GP_OWNER_SRUN;
		job.asked = request.asked;
	}
	return err;
}

static const char *command_of(spank_t spank)
{
	char **command = NULL;
	int words = 0;

	spank_get_item(spank, S_JOB_ARGV, &words, &command);
	return words ? command[0] : "";
}

/* Users whom the site's default leaves out should not wait for its folder. */
static bool may_be_profiled(const char *command)
{
	return request.spec.level > GP_LEVEL_OFF &&
	       (request.asked || gp_site_may_cover(&gp_site, env, command));
}

/* Earlier steps may have left a file that says `complete`. */
static void make_file_await_step(void)
{
	int64_t start_ns = gp_now_ns();
	struct gp_layout layout;

	gp_layout_find(&layout, GP_PART_PLUGIN);
	gp_finish(&layout, &job, GP_FINISH_AWAIT, step, 0, gp_finish_await_ns(gp_site.deadline_ns));
	waited_ns = gp_now_ns() - start_ns;
}

void gp_srun_start(spank_t spank)
{
	uint32_t job_id, step_id, tasks;
	bool joins_batch = false;

	if (!may_be_profiled(command_of(spank)) || spank_get_item(spank, S_JOB_ID, &job_id) ||
	    spank_get_item(spank, S_JOB_STEPID, &step_id))
		return;
	gp_step_name(step_id, step);
	if (choose_job(job_id, &joins_batch)) {
		owns_step = false;
		gp_job_forget(env);
		if (request.asked)
			gp_say("%s", gp_error());
		return;
	}
	gp_job_export(&job, env);
	if (job.owner == GP_OWNER_BATCH)
		gp_step_times_launch(gp_env_text(env, GP_ENV_SOCKET, ""), step_id);
	if ((!request.asked && !gp_site_covers(&gp_site, env, command_of(spank))) ||
	    spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &tasks))
		return;
	if (joins_batch)
		gp_step_announce(gp_env_text(env, GP_ENV_SOCKET, ""), step_id, tasks);
	else if (job.owner == GP_OWNER_SALLOC || job.owner == GP_OWNER_STEP)
		unannounced_tasks = tasks;
	if (job.owner == GP_OWNER_SALLOC)
		gp_step_announce_to_salloc(gp_count_or(getenv(GP_ENV_SALLOC), 0), step, tasks);
	if (unannounced_tasks && step_id)
		make_file_await_step();
}

void gp_srun_exit(void)
{
	enum gp_finish_mode mode = GP_FINISH_NOTE;
	struct gp_layout layout;

	gp_step_times_end(gp_env_text(env, GP_ENV_SOCKET, ""));
	if (owns_step)
		mode = gp_finish_mode(request.asked, &request.spec);
	else if (!unannounced_tasks)
		return;
	gp_layout_find(&layout, GP_PART_PLUGIN);
	gp_finish(&layout, &job, mode, step, unannounced_tasks,
		  gp_site.deadline_ns - waited_ns -
			  gp_recorder_wait_ns(gp_site.deadline_ns, false));
}
