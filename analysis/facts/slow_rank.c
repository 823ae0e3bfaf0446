/*
 * The last rank to arrive waits least. So among ranks that do the same kind of work, the slow one
 * is the one that waits far less than most. Its line is where it spends the time that they do not.
 */
#include "analysis/facts/slow_rank.h"

#include <stdlib.h>

#include "analysis/facts/measures.h"

/* The slow rank waits at most this share of what most do. */
#define WAITS_LESS 0.6
/* Or else, the same launches take this much longer on its GPU. */
#define SLOWER 1.2
/* A rank is like the others if the kernels that it shares take them this much of the mean. */
#define COMMON_SHARE 0.25
/* Less delay than one part in this many is not looked into. */
#define LEAST_ONE_IN 10

struct rank {
	struct gp_process_id id;
	const struct gp_gpu_user_facts *user;
	int64_t wait_ns;
};

struct search {
	struct gp_facts *facts;
	struct gp_rowset *waits;
	const struct gp_task_entry *in_step;
	struct gp_extent span;
	struct rank *ranks;
	size_t count;
	bool sampled, uses_collectives;
};

/* The columns that `host_lines` and `host_timeline` start with. */
struct whereabouts {
	GP_WHEREABOUTS_COLUMNS(GP_MEMBER, whereabouts)
};

static int add_samples(struct search *search, const struct gp_owner_key *owner, const void *row,
		       int64_t wall_ns, int64_t idle_ns)
{
	const struct whereabouts *where = row;
	enum gp_activity activity;
	enum gp_thread_state state;
	struct gp_rank_wait key = { .process = where->process }, *wait;
	bool in_collective;

	if (where->main_thread != 1)
		return 0;
	search->sampled = true;
	activity = gp_activity_of(where->activity);
	state = gp_thread_state_of(where->state);
	in_collective = state == GP_THREAD_MPI || activity == GP_ACTIVITY_COLLECTIVE;
	search->uses_collectives |= in_collective;
	/* PyTorch's DDP waits for Gloo at the end of the backward pass. */
	if (!in_collective && (activity != GP_ACTIVITY_BACKWARD || state == GP_THREAD_RUNNING))
		return 0;
	key.task = gp_rows_task(search->facts->report->rows, owner);
	wait = gp_rowset_touch(search->waits, &key, SIZE_MAX);
	if (!wait)
		return gp_out_of_memory();
	wall_ns = GP_MIN(GP_MAX(wall_ns, 0), gp_extent_ns(search->span));
	if (in_collective)
		wait->sampled_ns += wall_ns;
	else
		wait->backward_ns += idle_ns < 0 ? wall_ns : GP_MIN(idle_ns, wall_ns);
	return 0;
}

static int add_bin(void *context, const struct gp_owner_key *owner, const void *row)
{
	const struct gp_host_bin_row *bin = row;
	struct search *search = context;
	double middle_ns = (double)bin->start_ns + (double)bin->duration_ns / 2;
	bool inside = middle_ns >= (double)search->span.start_ns &&
		      middle_ns <= (double)search->span.end_ns;

	return add_samples(search, owner, row, inside ? bin->wall_ns : 0, bin->gpu_idle_ns);
}

static int add_total(void *context, const struct gp_owner_key *owner, const void *row)
{
	const struct gp_host_line_row *line = row;

	return add_samples(context, owner, row, line->wall_ns, line->gpu_idle_ns);
}

static int stop_at_collective(void *context, const struct gp_owner_key *owner, const void *row)
{
	const struct whereabouts *where = row;

	(void)context, (void)owner;
	return gp_thread_state_of(where->state) == GP_THREAD_MPI ||
	       gp_activity_of(where->activity) == GP_ACTIVITY_COLLECTIVE;
}

/* Samples tell the steady state from start-up, but a wide job's take too long to read. */
static int read_samples(struct search *search)
{
	const struct gp_report *report = search->facts->report;
	struct gp_filter step = { search->in_step->owner.step, -1, -1 };
	const struct gp_gpu_user_facts *lead = search->facts->lead;
	struct gp_filter one = { step.step, search->in_step->owner.task, -1 };
	int found;

	if (report->task_count <= GP_MOST_TASKS_READ)
		return gp_rows_scan(report->rows, GP_TABLE_HOST_BIN, &step, add_bin, search);
	if (search->waits->count || (lead && lead->nccl_kernels.calls))
		return 0;
	/* Every rank of a program that communicates is seen at it some time, if only as it starts.
	 */
	found = gp_rows_scan(report->rows, GP_TABLE_HOST_BIN, &one, stop_at_collective, NULL);
	if (found <= 0)
		return found;
	return gp_rows_scan(report->rows, GP_TABLE_HOST_LINE, &step, add_total, search);
}

static int64_t waiting_ns(const struct search *search, const struct rank *rank)
{
	const struct gp_phases *phases = &search->facts->report->phases;
	struct gp_rank_wait key = { .task = rank->id.task, .process = rank->id.process };
	const struct gp_rank_wait *wait = gp_rowset_find(search->waits, &key);
	bool has_nccl = rank->user && rank->user->nccl_kernels.calls;
	int64_t nccl_ns = has_nccl ? gp_gpu_user_exposed_nccl_ns(rank->user) : 0, sampled_ns;

	if (!wait)
		return nccl_ns;
	if (!search->sampled)
		return GP_MAX(nccl_ns, wait->timed_ns);
	sampled_ns = wait->sampled_ns;
	if (!has_nccl && search->uses_collectives)
		sampled_ns += wait->backward_ns;
	/* Under Python, a sample cannot always tell spinning in MPI from work. */
	return GP_MAX(GP_MAX(nccl_ns, sampled_ns), wait->timed_ns - gp_phases_ends_ns(phases));
}

static void list_gpu_ranks(struct search *search)
{
	const struct gp_facts *facts = search->facts;
	const struct gp_gpu_user_facts *user, *end = facts->users + facts->user_count;
	double all_ns = 0, followers = 0;

	for (user = facts->users; user < end; user++) {
		all_ns += user->follows_lead ? (double)user->kernels.ns : 0;
		followers += user->follows_lead;
	}
	for (user = facts->users; user < end; user++)
		if (user->follows_lead && user->peers_ns &&
		    (double)user->peers_ns >= COMMON_SHARE * all_ns / followers)
			search->ranks[search->count++] =
				(struct rank){ gp_gpu_user_id(user), user, 0 };
}

static void list_cpu_ranks(struct search *search)
{
	const struct gp_rowset *all = &search->facts->roles.all;
	int64_t highest = -1;

	/* Without a loop to go by, take the step with the most ranks. */
	gp_rowset_for_each(process, struct gp_process_role, all) {
		if (!search->facts->report->phases.lead_task && process->rank > highest) {
			highest = process->rank;
			search->in_step = process->task;
		}
	}
	gp_rowset_for_each(process, struct gp_process_role, all)
		if (search->in_step && process->task && process->role == GP_ROLE_MAIN &&
		    process->rank >= 0 && gp_same_step(process->task, search->in_step))
			search->ranks[search->count++] =
				(struct rank){ .id = { process->task, process->process,
						       process->rank } };
}

static int least_waiting_first(const void *a, const void *b)
{
	const struct rank *left = a, *right = b;

	if (left->wait_ns != right->wait_ns)
		return left->wait_ns < right->wait_ns ? -1 : 1;
	return (left->id.rank > right->id.rank) - (left->id.rank < right->id.rank);
}

static int64_t extra_kernel_ns(const struct gp_gpu_user_facts *user)
{
	return user ? gp_gpu_user_steady_part(user, user->compared_ns - user->peers_ns) : 0;
}

/* How much of a difference between two ranks may be the error of their estimates. */
static int64_t error_between(const struct gp_call_sum *one, const struct gp_call_sum *other)
{
	struct gp_estimate both = one->estimate;

	gp_estimate_add(&both, other->estimate);
	return gp_estimate_error_ns(&both);
}

static int64_t wait_error_ns(const struct rank *one, const struct rank *other)
{
	if (!one->user || !other->user)
		return 0;
	return error_between(&one->user->nccl_kernels, &other->user->nccl_kernels) +
	       one->user->on->gpu->leeway.unseen_ns;
}

static bool has_slower_kernels(const struct gp_gpu_user_facts *user,
			       const struct gp_gpu_user_facts *peer)
{
	int64_t error_ns =
		error_between(&user->kernels, &peer->kernels) + peer->on->gpu->leeway.unseen_ns;

	return (double)(user->compared_ns - error_ns) >= SLOWER * (double)user->peers_ns;
}

static void accuse(struct gp_slow_rank *slow, const struct rank *rank, const struct rank *peer,
		   int64_t late_ns)
{
	*slow = (struct gp_slow_rank){
		.who = rank->id,
		.peer = peer->id,
		.user = rank->user,
		.on_gpu = extra_kernel_ns(rank->user) >= late_ns / 2,
		.same_launches = rank->user && peer->user &&
				 rank->user->launch_hash == peer->user->launch_hash,
		.late_ns = late_ns,
		.own_wait_ns = rank->wait_ns,
		.peers_wait_ns = peer->wait_ns,
	};
}

static void compare_ranks(struct search *search)
{
	struct gp_slow_rank *slow = &search->facts->slow;
	/* The median of the others, so that one rank that only serves the rest accuses nobody. */
	const struct rank *least = search->ranks, *usual = &search->ranks[search->count / 2];
	int64_t span_ns = gp_extent_ns(search->span), least_ns = span_ns / LEAST_ONE_IN;

	if ((double)least->wait_ns <= WAITS_LESS * (double)usual->wait_ns &&
	    usual->wait_ns - least->wait_ns - wait_error_ns(least, usual) > least_ns &&
	    least->id.rank != usual->id.rank) {
		accuse(slow, least, usual, GP_MIN(usual->wait_ns - least->wait_ns, span_ns));
		return;
	}
	/* The waiting may be where nothing records it. */
	for (const struct rank *rank = search->ranks; rank < search->ranks + search->count;
	     rank++) {
		const struct rank *peer = rank == usual ? least : usual;
		const struct gp_gpu_user_facts *user = rank->user;

		if (user && peer->user && !user->on->shared &&
		    user->launch_hash == peer->user->launch_hash &&
		    has_slower_kernels(user, peer->user) &&
		    extra_kernel_ns(user) > GP_MAX(slow->late_ns, least_ns))
			accuse(slow, rank, peer, extra_kernel_ns(user));
	}
}

int gp_slow_rank_find(struct gp_facts *facts, struct gp_rowset *waits)
{
	const struct gp_phases *phases = &facts->report->phases;
	struct search search = { facts, waits, phases->lead_task, .span = phases->steady };
	int err = 0;

	facts->usual_wait_ns = GP_UNKNOWN;
	/* Waiting for a rank that hangs is not waiting for a slow one. */
	if (facts->hang.for_ns &&
	    facts->hang.since_ns < phases->steady.end_ns - facts->hang.for_ns / 2)
		return 0;
	search.ranks = calloc(facts->user_count + facts->roles.all.count + 1, sizeof(struct rank));
	if (!search.ranks)
		return gp_out_of_memory();
	if (facts->lead)
		list_gpu_ranks(&search);
	else
		list_cpu_ranks(&search);
	if (search.count > 1)
		err = read_samples(&search);
	if (search.count > 1 && !err) {
		for (size_t i = 0; i < search.count; i++)
			search.ranks[i].wait_ns = waiting_ns(&search, &search.ranks[i]);
		qsort(search.ranks, search.count, sizeof(struct rank), least_waiting_first);
		compare_ranks(&search);
		facts->usual_wait_ns = search.ranks[search.count / 2].wait_ns;
	}
	free(search.ranks);
	return err;
}

int gp_slow_rank_locate(struct gp_facts *facts)
{
	struct gp_slow_rank *slow = &facts->slow;
	struct gp_doings peer;
	int err;

	if (!slow->who.task || slow->on_gpu)
		return 0;
	err = gp_facts_read_doings(facts, &peer, slow->peer, NULL, facts->doings.span);
	gp_rowset_for_each(deed, struct gp_deed, &facts->doings.deeds) {
		/* Without debug information, the peer's wait may be at the same line. */
		int64_t more_ns = deed->wall_ns - gp_doings_wall_at(&peer, ~GP_DOING_PEERS, deed);

		if (deed->doing != GP_DOING_PEERS && more_ns > slow->line.ns)
			slow->line = gp_deed_spot(deed, more_ns);
	}
	gp_doings_free(&peer);
	return err;
}
