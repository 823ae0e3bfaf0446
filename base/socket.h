/* Local sockets: abstract names, which leave no file to mount or remove, and passing descriptors.
 */
#ifndef GP_SOCKET_H
#define GP_SOCKET_H

#include <sys/socket.h>
#include <sys/un.h>

socklen_t gp_socket_address(struct sockaddr_un *address, const char *name);
/* A descriptor that never blocks; or -1 and errno, as when the name is taken. */
int gp_socket_listen(const char *name);
/* A descriptor above 2 that never blocks; or -errno, as when another user listens there. */
int gp_socket_connect(const char *name);
/* Connects, sends a short message and hangs up. Never blocks, and is silent if nobody listens. */
void gp_socket_tell(const char *name, const void *message, size_t bytes);
/* The peer's pid, or -1 if it belongs to another user. */
pid_t gp_socket_own_peer(int fd);

#define GP_SOCKET_MOST_FDS 64

/*
 * Sends one message with `count` descriptors, which may be 0. The caller still owns them.
 * Never blocks and raises no signal. Returns 0 or a negative errno.
 */
int gp_socket_send_fds(int socket_fd, const void *body, size_t bytes, const int *fds, size_t count);
/*
 * Takes one message of exactly `bytes`, and never blocks. Returns how many descriptors came with
 * it; the caller owns them, and they close on exec. On failure none is left open: -EMFILE if they
 * did not all fit in `most` or in this process's table, and -EPIPE if there was no such message.
 */
int gp_socket_receive_fds(int socket_fd, void *body, size_t bytes, int *fds, size_t most);

#endif
