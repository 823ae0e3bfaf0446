#include "base/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

socklen_t gp_socket_address(struct sockaddr_un *address, const char *name)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	gp_copy(address->sun_path + 1, sizeof(address->sun_path) - 1, name);
	return offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1);
}

int gp_socket_listen(const char *name)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	socklen_t length = gp_socket_address(&address, name);

	if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN)))
		gp_close(&fd);
	return fd;
}

pid_t gp_socket_own_peer(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.uid != geteuid())
		return -1;
	return peer.pid;
}

/* An application that closed its stdout must not write into our socket. */
static int move_above_stdio(int fd)
{
	int higher;

	if (fd > STDERR_FILENO)
		return fd;
	higher = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return higher < 0 ? -EMFILE : higher;
}

int gp_socket_connect(const char *name)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), err = 0;
	struct sockaddr_un address;
	socklen_t length = gp_socket_address(&address, name);

	if (fd < 0)
		return -errno;
	fd = move_above_stdio(fd);
	if (fd < 0)
		return fd;
	if (connect(fd, (struct sockaddr *)&address, length))
		err = -errno;
	else if (gp_socket_own_peer(fd) < 0)
		err = -EPERM;
	if (!err)
		return fd;
	close(fd);
	return err;
}

void gp_socket_tell(const char *name, const void *message, size_t bytes)
{
	int fd = gp_socket_connect(name);

	if (fd >= 0)
		send(fd, message, bytes, MSG_NOSIGNAL);
	gp_close(&fd);
}

union fd_control {
	char bytes[CMSG_SPACE(GP_SOCKET_MOST_FDS * sizeof(int))];
	struct cmsghdr header;
};

int gp_socket_send_fds(int socket_fd, const void *body, size_t bytes, const int *fds, size_t count)
{
	struct iovec part = { (void *)body, bytes };
	struct msghdr envelope = { .msg_iov = &part, .msg_iovlen = 1 };
	union fd_control control = { 0 };

	if (count > GP_SOCKET_MOST_FDS)
		return -EINVAL;
	if (count) {
		control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), fds, count * sizeof(int));
		envelope.msg_control = &control;
		envelope.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	if (sendmsg(socket_fd, &envelope, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return -errno;
	return 0;
}

int gp_socket_receive_fds(int socket_fd, void *body, size_t bytes, int *fds, size_t most)
{
	union fd_control control = { 0 };
	struct iovec part = { body, bytes };
	struct msghdr envelope = {
		.msg_iov = &part,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(GP_MIN(most, GP_SOCKET_MOST_FDS) * sizeof(int)),
	};
	ssize_t got = recvmsg(socket_fd, &envelope, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	bool whole = got == (ssize_t)bytes && !(envelope.msg_flags & MSG_TRUNC);
	size_t count = 0;

	if (control.header.cmsg_type == SCM_RIGHTS) {
		count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds, CMSG_DATA(&control.header), count * sizeof(int));
	}
	if (whole && !(envelope.msg_flags & MSG_CTRUNC))
		return (int)count;
	/* The kernel installs as many as fit, and drops the rest. */
	while (count)
		gp_close(&fds[--count]);
	return whole ? -EMFILE : -EPIPE;
}
