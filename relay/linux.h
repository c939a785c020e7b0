/* The few Linux calls that the relay makes. It has no C library, so one small file runs in every image. */
typedef unsigned char u8;
typedef unsigned int u32;

#if defined(__x86_64__)
#define NUMBER(x64, arm64) x64
__asm__(".globl _start\n_start: mov %rsp, %rdi\ncall start");

static long call6(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
  return number;
}
#elif defined(__aarch64__)
#define NUMBER(x64, arm64) arm64
__asm__(".globl _start\n_start: mov x0, sp\nbl start");

static long call6(long number, long a, long b, long c, long d, long e, long f) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
}
#endif

/* A failure is the negative error number. Arguments that are left out are 0. */
#define sys(...) PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define PADDED(number, a, b, c, d, e, f, ...) call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

enum {
  READ = NUMBER(0, 63), WRITE = NUMBER(1, 64), CLOSE = NUMBER(3, 57), MMAP = NUMBER(9, 222), MUNMAP = NUMBER(11, 215),
  SIGPROCMASK = NUMBER(14, 135), SOCKET = NUMBER(41, 198), CONNECT = NUMBER(42, 203), SENDTO = NUMBER(44, 206),
  RECVFROM = NUMBER(45, 207), SENDMSG = NUMBER(46, 211), SHUTDOWN = NUMBER(48, 210), BIND = NUMBER(49, 200),
  LISTEN = NUMBER(50, 201), GETSOCKNAME = NUMBER(51, 204), SETSOCKOPT = NUMBER(54, 208), FCNTL = NUMBER(72, 25),
  EXIT = NUMBER(231, 94), OPENAT = NUMBER(257, 56), UNLINKAT = NUMBER(263, 35), PPOLL = NUMBER(271, 73),
  SPLICE = NUMBER(275, 76), ACCEPT4 = NUMBER(288, 242), PIPE2 = NUMBER(293, 59), PRLIMIT = NUMBER(302, 261),
  SETNS = NUMBER(308, 268)
};

enum {
  EINTR = 4, EAGAIN = 11, ENOMEM = 12, ENFILE = 23, EMFILE = 24,
  AT_FDCWD = -100, O_NONBLOCK = 04000, F_SETFL = 4, F_SETPIPE_SZ = 1031, RLIMIT_NOFILE = 7, SIG_BLOCK = 0, SIGPIPE = 13,
  PROT_READ_WRITE = 3, MAP_PRIVATE_ANONYMOUS = 0x22, SPLICE_MOVE_NONBLOCK = 3, POLLIN = 1, POLLOUT = 4,
  SOCK_STREAM = 1, SOCK_DGRAM = 2, SHUT_WR = 1, MSG_DONTWAIT = 0x40, SCM_RIGHTS = 1,
  SOL_SOCKET = 1, SO_REUSEADDR = 2, SO_SNDTIMEO = 21, IPPROTO_TCP = 6, TCP_NODELAY = 1
};

struct pollfd { int fd; short events, revents; };
struct iovec { const void *base; long length; };
struct msghdr { void *name; u32 name_length; struct iovec *parts; long count; void *control; long control_length; int flags; };
struct rights { long length; int level, type, fd; };

static void quit(int status) {
  for (;;) sys(EXIT, status);
}
