/* gpuprof watch */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/watching/judge.h"
#include "cli/watching/terminal.h"
#include "cli/watching/watched.h"
#include "runtime/settings/units.h"
#include "views/common/phrases.h"
#include "views/common/printing.h"
#include "views/watch/watch.h"

/* A small job's findings come with its picture; a wide job's with a later one. */
#define FINDINGS_WAIT_NS (250 * GP_MILLISECOND)
#define ONCE_FINDINGS_WAIT_NS (600 * GP_SECOND)
#define ONCE_RANKS 20

enum style {
	IN_PLACE,
	LINES,
	ONCE,
};

struct watch {
	enum style style;
	int64_t interval_ns;
	size_t ranks;
	struct gp_watched job;
	struct gp_judge judge;
	struct gp_terminal terminal;
};

static void print_waiting(FILE *out, const struct gp_watched *job)
{
	if (job->state == GP_JOB_PENDING)
		fprintf(out, "Job %s is pending.\n", job->label);
	else if (job->keeps_to_output)
		fprintf(out, "Job %s is running, but no step with that output is.\n", job->label);
	else if (*job->path)
		fprintf(out, "Job %s is running, but no profiled step is.\n", job->label);
	else
		fprintf(out, "Job %s is running, but has recorded nothing. It needs --gpuprof.\n",
			job->label);
}

static int print_job(FILE *out, struct watch *watch)
{
	struct gp_watch_room room = { SIZE_MAX, GP_TEXT_WIDTH, watch->ranks };
	struct gp_pulse pulse;
	int err;

	if (!gp_watched_has_rows(&watch->job)) {
		print_waiting(out, &watch->job);
		return 0;
	}
	if (watch->style == IN_PLACE) {
		room.lines = watch->terminal.lines;
		room.columns = watch->terminal.columns;
	}
	err = gp_pulse_take(&pulse, &watch->job.live);
	if (!err && watch->style == LINES)
		gp_print_watch_line(out, &pulse, &watch->judge.verdict);
	else if (!err)
		gp_print_watch_screen(out, &pulse, &watch->judge.verdict, room);
	gp_pulse_free(&pulse);
	return err;
}

static int draw_in_place(struct watch *watch)
{
	char *text = NULL;
	size_t bytes;
	FILE *picture = open_memstream(&text, &bytes);
	int err;

	if (!picture)
		return gp_out_of_memory();
	gp_terminal_measure(&watch->terminal);
	err = print_job(picture, watch);
	if (fclose(picture) && !err)
		err = gp_out_of_memory();
	if (!err)
		gp_terminal_draw(&watch->terminal, text);
	free(text);
	return err;
}

static void print_time(void)
{
	time_t now = time(NULL);
	char text[16];

	strftime(text, sizeof(text), "%T ", localtime(&now));
	fputs(text, stdout);
}

static int show(struct watch *watch)
{
	int64_t wait_ns = watch->style == ONCE ? ONCE_FINDINGS_WAIT_NS : FINDINGS_WAIT_NS;
	struct gp_live *live = &watch->job.live;
	int err;

	if (live->steps_changed)
		gp_judge_reset(&watch->judge);
	if (gp_watched_has_rows(&watch->job))
		gp_judge_start(&watch->judge, live);
	gp_judge_await(&watch->judge, GP_MAX(watch->judge.started_ns + wait_ns, gp_now_ns()));
	if (watch->style == LINES)
		print_time();
	err = watch->style == IN_PLACE ? draw_in_place(watch) : print_job(stdout, watch);
	if (!err && fflush(stdout))
		return gp_fail_errno("cannot write to stdout");
	return err;
}

static void print_end(const struct gp_watched *job)
{
	const char *name = job->typed ? job->typed : job->label;

	if (!*job->path)
		printf("Job %s has ended without a profile.\n", job->label);
	else
		printf("Job %s has ended. To see what it did: gpuprof report %s\n", job->label,
		       gp_phrase_shell_word(name).text);
}

static int follow(struct watch *watch)
{
	for (int readings = 1;; readings = GP_MIN(readings + 1, 2)) {
		int64_t next_ns = gp_now_ns() + watch->interval_ns;
		int err = gp_watched_refresh(&watch->job);

		if (err)
			return err;
		if (gp_watched_has_ended(&watch->job)) {
			print_end(&watch->job);
			return 0;
		}
		/* What is recent is the difference between two readings. */
		if (watch->style != ONCE || readings > 1)
			err = show(watch);
		if (err || (watch->style == ONCE && readings > 1))
			return err;
		gp_judge_await(&watch->judge, next_ns);
		gp_sleep_ns(GP_MAX(next_ns - gp_now_ns(), 0));
	}
}

static void parse_options(struct watch *watch, int argc, char **argv)
{
	static const struct option options[] = { { "interval", required_argument, NULL, 'i' },
						 { "top", required_argument, NULL, 'n' },
						 { "once", no_argument, NULL, '1' },
						 { 0 } };
	int64_t top = GP_UNKNOWN;
	int option;

	watch->style = gp_terminal_is_there() ? IN_PLACE : LINES;
	watch->interval_ns = 2 * GP_SECOND;
	while ((option = gp_next_option(argc, argv, ":", options)) != -1) {
		if (option == '1')
			watch->style = ONCE;
		else if (option == 'n')
			top = gp_count_option("--top", optarg);
		else if (gp_quantity_parse(&gp_duration, "--interval", optarg, 100 * GP_MILLISECOND,
					   3600 * GP_SECOND, &watch->interval_ns))
			gp_usage_error("%s", gp_error());
	}
	if (top == GP_UNKNOWN && watch->style == ONCE)
		top = ONCE_RANKS;
	watch->ranks = top > 0 ? (size_t)top : SIZE_MAX;
}

static int watch_job(int argc, char **argv)
{
	/* A picture goes out in one piece, so that it does not flicker. */
	static char buffer[256 * GP_KIB];
	static struct watch watch;
	int err;

	parse_options(&watch, argc, argv);
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	signal(SIGPIPE, SIG_DFL);
	gp_judge_reset(&watch.judge);
	err = gp_watched_open(&watch.job, gp_job_argument(argc, argv));
	if (!err)
		err = follow(&watch);
	gp_judge_reset(&watch.judge);
	gp_watched_close(&watch.job);
	return err ? gp_exit_status(err) : gp_stdout_status();
}

const struct gp_command gp_watch_command = {
	.name = "watch",
	.purpose = "follow a running job: its pace, its odd ranks and its findings",
	.help = "Usage: gpuprof watch [JOB] [OPTION...]\n\n"
		"JOB is a job id (1234, 1234_7), a file or a folder. Without it, the newest job\n"
		"here is taken. Off a terminal, each refresh is one line. It only reads, and ends\n"
		"with the job. Ctrl-C ends it sooner, and leaves the job alone.\n\n"
		"  --interval TIME    between two refreshes: 2s\n"
		"  --once             print one picture, after one interval, and end\n"
		"  --top N            ranks to list: what fits, 20 with --once, or 0 for all\n"
		"\nExamples: gpuprof watch 1234\n"
		"          gpuprof watch 1234 --once --top 0\n",
	.run = watch_job,
};
