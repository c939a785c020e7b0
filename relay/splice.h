/* `relay splice` joins the sockets on descriptors 3 and 4 inside the kernel, until both directions end or its input does. */
enum { PIPE_BYTES = 1 << 20 };

struct direction { int from, to, pipe[2], has_ended; long held; };

static void advance(struct direction *way) {
  if (way->held == 0) {
    long moved = sys(SPLICE, way->from, 0, way->pipe[1], 0, PIPE_BYTES, SPLICE_MOVE_NONBLOCK);
    if (moved == -EAGAIN) return;
    if (moved < 0) quit(0);
    way->held = moved;
    way->has_ended = moved == 0;
    if (way->has_ended) sys(SHUTDOWN, way->to, SHUT_WR);
  }
  if (way->held > 0) {
    long moved = sys(SPLICE, way->pipe[0], 0, way->to, 0, way->held, SPLICE_MOVE_NONBLOCK);
    if (moved < 0 && moved != -EAGAIN) quit(0);
    if (moved > 0) way->held -= moved;
  }
}

static void splice_sockets(void) {
  static struct direction ways[2];
  for (int at = 0; at < 2; at++) {
    ways[at].from = 3 + at;
    ways[at].to = 4 - at;
    if (sys(PIPE2, ways[at].pipe, O_NONBLOCK) < 0) quit(1);
    sys(FCNTL, ways[at].pipe[0], F_SETPIPE_SZ, PIPE_BYTES);
    sys(FCNTL, ways[at].from, F_SETFL, O_NONBLOCK);
  }
  while (!ways[0].has_ended || !ways[1].has_ended) {
    struct pollfd polled[3];
    for (int at = 0; at < 2; at++) {
      struct direction *way = &ways[at];
      polled[at] = way->held > 0 ? (struct pollfd){way->to, POLLOUT, 0} : (struct pollfd){way->has_ended ? -1 : way->from, POLLIN, 0};
    }
    polled[2] = (struct pollfd){0, POLLIN, 0};
    if (sys(PPOLL, polled, 3) < 0) continue;
    if (polled[2].revents) break;
    for (int at = 0; at < 2; at++)
      if (polled[at].revents) advance(&ways[at]);
  }
  quit(0);
}
