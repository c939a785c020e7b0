/*
 * Opens sockets on a sandbox's loopback for `hermes`, which makes every decision. It ends when its input does.
 *
 *   relay               Runs in the sandbox, and carries each connection in frames on its input and output.
 *   relay enter DIR     Runs on the host, and joins the network of the process at DIR in /proc. It hands each TCP socket
 *                       over Node's IPC channel, on descriptor 3.
 *   relay splice        See splice.h.
 *
 * src/layers/network/relay/frames.ts describes the frames. `npm run relay` compiles this.
 */
#include "linux.h"
#include "splice.h"

enum { READY, OPEN_LISTENER, OPEN_DATAGRAMS, OPEN_CONNECTION, LIST_PORTS, REPLY, ACCEPTED, DATA, CREDIT, END, DROP, DATAGRAM, COUNT_SOCKETS };
enum { WINDOW = 256 * 1024, MOST_SOCKETS = 4096, ADDRESS_BYTES = 16, TABLE_BYTES = 16 * 1024, CHANNEL = 3 };
enum role { UNUSED, LISTENER, DATAGRAMS, STREAM, BROKEN };

struct header { int id; u32 kind : 8, length : 24; };

/* A socket is named by its descriptor. Only the host closes one, so a late frame never reaches its successor. */
static struct socket {
  enum role role;
  /* What the host sent and the socket has yet to take, as a ring of WINDOW bytes. */
  u8 *ring;
  u32 first, held;
  /* How much more the host will take. */
  u32 credit;
  int has_ended, must_end;
} sockets[MOST_SOCKETS];

static struct { struct header header; u8 payload[WINDOW]; } out;
static int highest, hands_over, is_full;

static void read_exactly(void *into, long length) {
  for (u8 *at = into; length > 0;) {
    long count = sys(READ, 0, at, length);
    if (count == -EINTR) continue;
    if (count <= 0) quit(0);
    at += count, length -= count;
  }
}

/* The payload is in `out` already. */
static void send(int kind, int id, long length) {
  out.header = (struct header){id, kind, length};
  length += sizeof out.header;
  for (u8 *at = (u8 *)&out; length > 0;) {
    long count = sys(WRITE, 1, at, length);
    if (count == -EINTR) continue;
    if (count <= 0) quit(0);
    at += count, length -= count;
  }
}

static void switch_on(int fd, int level, int option) {
  int on = 1;
  sys(SETSOCKOPT, fd, level, option, &on, sizeof on);
}

/* The result is the descriptor, or an error. */
static long adopt(long fd, enum role role) {
  long ring = fd >= MOST_SOCKETS ? -EMFILE : role == STREAM ? sys(MMAP, 0, WINDOW, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1) : 0;
  if (ring < 0) return sys(CLOSE, fd), ring;
  sys(FCNTL, fd, F_SETFL, O_NONBLOCK);
  if (role == STREAM) switch_on(fd, IPPROTO_TCP, TCP_NODELAY);
  sockets[fd] = (struct socket){role, (u8 *)ring, 0, 0, WINDOW, 0, 0};
  if (fd > highest) highest = fd;
  return fd;
}

static long hand_over(long fd) {
  static const char message[] = "{\"cmd\":\"NODE_HANDLE\",\"type\":\"net.Native\",\"msg\":0}\n";
  struct iovec part = {message, sizeof message - 1};
  struct rights rights = {sizeof(long) + 3 * sizeof(int), SOL_SOCKET, SCM_RIGHTS, fd};
  struct msghdr whole = {0, 0, &part, 1, &rights, sizeof rights, 0};
  if (sys(SENDMSG, CHANNEL, &whole) < 0) quit(1);
  sys(CLOSE, fd);
  /* Node acknowledges each one. */
  sys(RECVFROM, CHANNEL, out.payload, WINDOW, MSG_DONTWAIT);
  return fd;
}

static long open_socket(int kind, const u8 *address, long length) {
  static const long patience[2] = {1, 0};
  long fd = sys(SOCKET, address[0], kind == OPEN_DATAGRAMS ? SOCK_DGRAM : SOCK_STREAM);
  if (fd < 0) return fd;
  if (kind == OPEN_LISTENER) switch_on(fd, SOL_SOCKET, SO_REUSEADDR);
  if (kind == OPEN_CONNECTION) sys(SETSOCKOPT, fd, SOL_SOCKET, SO_SNDTIMEO, patience, sizeof patience);
  long result = sys(kind == OPEN_CONNECTION ? CONNECT : BIND, fd, address, length);
  if (result == 0 && kind == OPEN_LISTENER) result = sys(LISTEN, fd, MOST_SOCKETS);
  if (result < 0) return sys(CLOSE, fd), result;
  if (kind == OPEN_DATAGRAMS) return adopt(fd, DATAGRAMS);
  return hands_over ? hand_over(fd) : adopt(fd, kind == OPEN_LISTENER ? LISTENER : STREAM);
}

/* Appends the start of a file. The kernel's tables of sockets list the listening ones first. */
static long append_file(const char *path, long length) {
  long fd = sys(OPENAT, AT_FDCWD, path), end = length + TABLE_BYTES;
  for (long count; fd >= 0 && length < end && (count = sys(READ, fd, out.payload + length, end - length)) > 0;) length += count;
  sys(CLOSE, fd);
  out.payload[length] = '\n';
  return length + 1;
}

static void give_up(int fd) {
  sockets[fd].role = BROKEN;
  send(DROP, fd, 0);
}

static void flush(int fd) {
  struct socket *socket = &sockets[fd];
  u32 written = 0;
  while (socket->held > 0) {
    u32 to_end = WINDOW - socket->first;
    long count = sys(WRITE, fd, socket->ring + socket->first, socket->held < to_end ? socket->held : to_end);
    if (count == -EAGAIN) break;
    if (count < 0) return give_up(fd);
    socket->held -= count, written += count;
    socket->first = socket->held == 0 ? 0 : (socket->first + count) % WINDOW;
  }
  if (socket->held == 0 && socket->must_end) sys(SHUTDOWN, fd, SHUT_WR);
  if (written == 0) return;
  __builtin_memcpy(out.payload, &written, sizeof written);
  send(CREDIT, fd, sizeof written);
}

static void take_data(int fd, u32 length) {
  struct socket *socket = &sockets[fd];
  if (length > WINDOW - socket->held) quit(1);
  u32 last = (socket->first + socket->held) % WINDOW, part = length < WINDOW - last ? length : WINDOW - last;
  read_exactly(socket->ring + last, part);
  read_exactly(socket->ring, length - part);
  socket->held += length;
  flush(fd);
}

static void obey_host(void) {
  struct header header;
  read_exactly(&header, sizeof header);
  int fd = header.id;
  if (fd < 0 || fd >= MOST_SOCKETS || header.length > WINDOW) quit(1);
  struct socket *socket = &sockets[fd];
  if (header.kind == DATA && socket->role == STREAM) return take_data(fd, header.length);
  read_exactly(out.payload, header.length);
  u32 credit;
  switch (header.kind) {
  case OPEN_LISTENER:
  case OPEN_DATAGRAMS:
  case OPEN_CONNECTION:
    return send(REPLY, open_socket(header.kind, out.payload, header.length), 0);
  case LIST_PORTS:
    return send(REPLY, 0, append_file("/proc/self/net/tcp6", append_file("/proc/self/net/tcp", 0)));
  case COUNT_SOCKETS:
    return send(REPLY, 0, append_file("/proc/self/net/sockstat6", append_file("/proc/self/net/sockstat", 0)));
  case DATAGRAM:
    return (void)sys(SENDTO, fd, out.payload + ADDRESS_BYTES, header.length - ADDRESS_BYTES, 0, out.payload, ADDRESS_BYTES);
  case CREDIT:
    __builtin_memcpy(&credit, out.payload, sizeof credit);
    socket->credit += credit;
    return;
  case END:
    socket->must_end = 1;
    if (socket->role == STREAM) flush(fd);
    return;
  case DROP:
    if (socket->role == UNUSED) return;
    if (socket->ring) sys(MUNMAP, socket->ring, WINDOW);
    sys(CLOSE, fd);
    socket->role = UNUSED, is_full = 0;
  }
}

static void serve(int fd) {
  struct socket *socket = &sockets[fd];
  u32 size = ADDRESS_BYTES;
  if (socket->role == LISTENER) {
    long accepted = sys(ACCEPT4, fd);
    if (accepted >= 0) accepted = adopt(accepted, STREAM);
    is_full = accepted == -EMFILE || accepted == -ENFILE || accepted == -ENOMEM;
    if (accepted < 0) return;
    __builtin_memcpy(out.payload, &fd, sizeof fd);
    sys(GETSOCKNAME, accepted, out.payload + sizeof fd, &size);
    return send(ACCEPTED, accepted, sizeof fd + ADDRESS_BYTES);
  }
  if (socket->role == DATAGRAMS) {
    long count = sys(RECVFROM, fd, out.payload + ADDRESS_BYTES, 512, 0, out.payload, &size);
    return count < 0 ? (void)0 : send(DATAGRAM, fd, ADDRESS_BYTES + count);
  }
  if (socket->held > 0) flush(fd);
  if (socket->role != STREAM || socket->has_ended || socket->credit == 0) return;
  long count = sys(READ, fd, out.payload, socket->credit < WINDOW ? socket->credit : WINDOW);
  if (count == -EAGAIN) return;
  if (count < 0) return give_up(fd);
  socket->credit -= count;
  socket->has_ended = count == 0;
  send(count == 0 ? END : DATA, fd, count);
}

static short awaited(const struct socket *socket) {
  if (socket->role == STREAM) return (socket->held > 0 ? POLLOUT : 0) | (socket->credit > 0 && !socket->has_ended ? POLLIN : 0);
  return socket->role == DATAGRAMS || (socket->role == LISTENER && !is_full) ? POLLIN : 0;
}

static void enter(const char *directory) {
  long process = sys(OPENAT, AT_FDCWD, directory);
  long user = sys(OPENAT, process, "ns/user"), net = sys(OPENAT, process, "ns/net");
  /* This fails for a sandbox with no user namespace of its own, whose network only root can join. */
  sys(SETNS, user);
  if (sys(SETNS, net) < 0) quit(1);
  sys(FCNTL, CHANNEL, F_SETFL, 0);
  hands_over = 1;
}

__attribute__((used)) void start(long *stack) {
  static struct pollfd polled[MOST_SOCKETS + 1];
  char **arguments = (char **)(stack + 1);
  long limits[2], blocked = 1 << (SIGPIPE - 1);
  sys(SIGPROCMASK, SIG_BLOCK, &blocked, 0, sizeof blocked);
  if (stack[0] == 2) splice_sockets();
  if (stack[0] == 3) enter(arguments[2]);
  else sys(UNLINKAT, AT_FDCWD, arguments[0]);
  if (sys(PRLIMIT, 0, RLIMIT_NOFILE, 0, limits) == 0) limits[0] = limits[1], sys(PRLIMIT, 0, RLIMIT_NOFILE, limits);
  send(READY, 0, append_file("/proc/sys/kernel/hostname", 0));
  for (;;) {
    int count = 1;
    polled[0] = (struct pollfd){0, POLLIN, 0};
    for (int fd = 0; fd <= highest; fd++) {
      short events = awaited(&sockets[fd]);
      if (events) polled[count++] = (struct pollfd){fd, events, 0};
    }
    if (sys(PPOLL, polled, count) < 0) continue;
    for (int at = 1; at < count; at++)
      if (polled[at].revents) serve(polled[at].fd);
    if (polled[0].revents) obey_host();
  }
}
