// SPDX-License-Identifier: GPL-2.0-only
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "rdma/top/terminal.h"
#include "rdma/top/view.h"

/* Last, since it makes macros of words such as "columns". */
#include <term.h>

#define ESCAPE_DELAY_MS 50
#define ESCAPE 0x1b
#define DELETE 0x7f
#define REDRAW ('L' & 0x1f)
#define DEFAULT_COLOR (-1)

static const struct look {
	short color, ground;
	attr_t with_color, without_color;
} looks[STYLES] = {
	[STYLE_PLAIN] = { DEFAULT_COLOR, DEFAULT_COLOR },
	[STYLE_FAINT] = { DEFAULT_COLOR, DEFAULT_COLOR, A_DIM, A_DIM },
	[STYLE_STRONG] = { DEFAULT_COLOR, DEFAULT_COLOR, A_BOLD, A_BOLD },
	[STYLE_GOOD] = { COLOR_GREEN, DEFAULT_COLOR },
	[STYLE_BAD] = { COLOR_RED, DEFAULT_COLOR, A_BOLD, A_BOLD },
	[STYLE_NOTICE] = { COLOR_YELLOW, DEFAULT_COLOR, A_NORMAL, A_BOLD },
	[STYLE_CHART] = { COLOR_CYAN, DEFAULT_COLOR },
	[STYLE_HEADING] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_UNDERLINE },
	[STYLE_SORTED] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_UNDERLINE | A_BOLD },
	[STYLE_CHOSEN] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE },
};

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2 };

static struct {
	SCREEN *screen;
	struct frame frame;
	bool has_color, has_keyboard;
	int signals; /* a signalfd */
	sigset_t old_mask;
	int fatal_signal;
} terminal;

bool terminal_is_usable(void)
{
	bool can_move;
	int status;

	if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	can_move = cursor_address;
	del_curterm(cur_term);
	return can_move;
}

/* Those that the caller ignores, as nohup does, stay ignored. */
static int catch_signals(void)
{
	struct sigaction action;
	sigset_t caught;

	sigemptyset(&caught);
	sigaddset(&caught, SIGWINCH);
	sigaddset(&caught, SIGCONT);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		if (!sigaction(fatal_signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&caught, fatal_signals[i]);
	terminal.signals = signalfd(-1, &caught, SFD_CLOEXEC);
	if (terminal.signals < 0)
		return error_errno(errno, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &caught, &terminal.old_mask);
	return 0;
}

static void release_signals(void)
{
	close(terminal.signals);
	if (terminal.fatal_signal) {
		signal(terminal.fatal_signal, SIG_DFL);
		raise(terminal.fatal_signal);
	}
	sigprocmask(SIG_SETMASK, &terminal.old_mask, NULL);
}

static bool start_colors(void)
{
	const char *refusal = getenv("NO_COLOR");

	if ((refusal && *refusal) || !has_colors() || start_color() != OK ||
	    use_default_colors() != OK)
		return false;
	for (enum style style = STYLE_PLAIN + 1; style < STYLES; style++)
		init_pair(style, looks[style].color, looks[style].ground);
	return true;
}

static void show(struct frame *frame, enum style style, const char *text)
{
	const struct look *look = &looks[style];

	attrset(terminal.has_color ? look->with_color | COLOR_PAIR(style) : look->without_color);
	mvaddstr(frame->y, frame->x, text);
}

int terminal_open(void)
{
	const int err = catch_signals();

	if (err)
		return err;
	setlocale(LC_CTYPE, "");
	terminal.screen = newterm(NULL, stdout, stdin);
	if (!terminal.screen) {
		release_signals();
		return error_set(ENOTTY, "cannot set up the terminal");
	}
	terminal.frame = (struct frame){
		.is_ascii = strcmp(nl_langinfo(CODESET), "UTF-8") != 0,
		.show = show,
		.scratch = WRITER_TO_MEMORY,
	};
	terminal.has_color = start_colors();
	terminal.has_keyboard = isatty(STDIN_FILENO);
	cbreak();
	noecho();
	curs_set(0);
	typeahead(-1);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	return 0;
}

void terminal_close(void)
{
	endwin();
	delscreen(terminal.screen);
	writer_free(&terminal.frame.scratch);
	setlocale(LC_CTYPE, "C");
	release_signals();
}

struct frame *terminal_begin_frame(void)
{
	struct frame *frame = &terminal.frame;
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col &&
	    is_term_resized(size.ws_row, size.ws_col)) {
		resize_term(size.ws_row, size.ws_col);
		clearok(curscr, TRUE);
	}
	erase();
	frame->width = COLS;
	frame->height = LINES;
	frame->x = frame->y = 0;
	return frame;
}

int terminal_end_frame(void)
{
	refresh();
	return writer_status(&terminal.frame.scratch);
}

static int translate(int key)
{
	static const int presses[][2] = {
		{ '\n', PRESS_ENTER },	      { KEY_ENTER, PRESS_ENTER },
		{ ESCAPE, PRESS_ESCAPE },     { KEY_BACKSPACE, PRESS_ERASE },
		{ '\b', PRESS_ERASE },	      { DELETE, PRESS_ERASE },
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_F(1), PRESS_HELP },
	};

	for (size_t i = 0; i < ARRAY_SIZE(presses); i++)
		if (presses[i][0] == key)
			return presses[i][1];
	if (key == REDRAW)
		clearok(curscr, TRUE);
	return key == REDRAW || key > UINT8_MAX ? TERMINAL_CHANGED : key;
}

static int take_signal(void)
{
	struct signalfd_siginfo info;

	if (read(terminal.signals, &info, sizeof(info)) != sizeof(info) ||
	    info.ssi_signo == SIGWINCH || info.ssi_signo == SIGCONT)
		return TERMINAL_CHANGED;
	terminal.fatal_signal = info.ssi_signo;
	return TERMINAL_ENDED;
}

int terminal_wait(u64 deadline)
{
	struct pollfd sources[] = {
		{ terminal.signals, POLLIN },
		{ STDOUT_FILENO },
		{ terminal.has_keyboard ? STDIN_FILENO : -1, POLLIN },
	};

	for (;;) {
		/* ncurses may hold a key that it has read ahead. */
		const int key = terminal.has_keyboard ? getch() : ERR;
		const u64 left = deadline - min_u64(clock_now(), deadline);
		const struct timespec limit = { left / NS_PER_SECOND, left % NS_PER_SECOND };

		if (key != ERR)
			return translate(key);
		if (!ppoll(sources, ARRAY_SIZE(sources), &limit, NULL))
			return TERMINAL_TIME_IS_UP;
		if (sources[0].revents)
			return take_signal();
		if (sources[1].revents || sources[2].revents & ~POLLIN)
			return TERMINAL_ENDED;
	}
}
