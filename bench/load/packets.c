/*
 * Replays requests over WebSockets on loopback, and prints one line of JSON.
 *
 *   packets PORT PATH LOGIN_MARK SUCCESS_MARK FILE SECONDS CONNECTIONS DEPTH
 *
 * FILE holds NUL-terminated JSON objects. The first is a login, which every connection sends as it is
 * before the clock starts, and whose answer must hold LOGIN_MARK. The others are given an id and sent in
 * a cycle, with DEPTH in flight on each connection. An answer without SUCCESS_MARK counts as an error.
 * When the time is up every request in flight is waited for, so the requests that were answered are
 * exactly the first so many of the cycle.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

/* A request's id is this mark and the number of its slot, since answers may come in any order. */
#define ID_MARK "\"id\":\"#"
#define OPENING "{" ID_MARK "000\","
#define LENGTH(literal) (sizeof(literal) - 1)

enum { SLOT_AT = LENGTH("{" ID_MARK), SLOT_DIGITS = 3, MAX_DEPTH = 1000, MAX_CONNECTIONS = 1024 };
enum { FINAL = 0x80, MASKED = 0x80, OPCODE = 0x0f, TEXT = 1, CLOSE = 8, LENGTH_16 = 126, LENGTH_64 = 127 };
enum { READ_BYTES = 1 << 16, SILENCE_LIMIT_MS = 15000, SHOWN_ERROR_BYTES = 300 };

/* Not zero, which would let a server skip the unmasking that real clients cost it. */
static const uint8_t MASK[4] = {0x5a, 0xc3, 0x17, 0x9e};

typedef struct {
  uint8_t *bytes;
  size_t length, capacity;
} Buffer;

/* Positions in `wire`. */
typedef struct {
  size_t start, payload, end;
} Frame;

typedef struct {
  int socket;
  Buffer in, out;
  size_t written;
  bool awaits_room;
  /* What the fragments of the current answer have shown so far. The slot is -1 until the id is seen. */
  int slot;
  bool succeeded;
  /* Zero for a free slot. */
  uint64_t sent_at_ns[MAX_DEPTH];
} Connection;

static Buffer wire, frames, latencies_us;
static const char *success_mark;
static const Frame *cycle;
static size_t cycle_length;
static uint64_t sent, answered, errors, deadline_ns;
static int poller;

static void require(bool condition, const char *problem) {
  if (condition) return;
  fprintf(stderr, "%s\n", problem);
  exit(1);
}

static long checked(long result, const char *call) {
  if (result >= 0) return result;
  perror(call);
  exit(1);
}

static uint64_t now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

/* Returns the end of the buffer, with room for `count` more bytes. */
static uint8_t *reserve(Buffer *buffer, size_t count) {
  if (buffer->length + count > buffer->capacity) {
    buffer->capacity = 2 * (buffer->length + count);
    buffer->bytes = realloc(buffer->bytes, buffer->capacity);
    require(buffer->bytes, "out of memory");
  }
  return buffer->bytes + buffer->length;
}

static uint8_t *append(Buffer *buffer, const void *bytes, size_t count) {
  uint8_t *copy = memcpy(reserve(buffer, count), bytes, count);
  buffer->length += count;
  return copy;
}

/* How many bytes of length follow a frame's first two, given the seven bits of length in those. */
static size_t extended_length_bytes(size_t code) { return code == LENGTH_64 ? 8 : code == LENGTH_16 ? 2 : 0; }

static size_t payload_length(const uint8_t *frame) {
  size_t extended = extended_length_bytes(frame[1]);
  size_t length = extended ? 0 : frame[1];
  for (size_t at = 0; at < extended; at++) length = length << 8 | frame[2 + at];
  return length;
}

/* `members` is a JSON object without its opening brace. */
static void build_frame(const char *opening, const char *members) {
  size_t length = strlen(opening) + strlen(members);
  size_t code = length > UINT16_MAX ? LENGTH_64 : length >= LENGTH_16 ? LENGTH_16 : length;
  Frame frame = {.start = wire.length};
  append(&wire, (uint8_t[]){FINAL | TEXT, MASKED | code}, 2);
  for (size_t left = extended_length_bytes(code); left-- > 0;) append(&wire, &(uint8_t){length >> 8 * left}, 1);
  append(&wire, MASK, sizeof MASK);
  frame.payload = wire.length;
  append(&wire, opening, strlen(opening));
  append(&wire, members, strlen(members));
  frame.end = wire.length;
  for (size_t at = 0; at < length; at++) wire.bytes[frame.payload + at] ^= MASK[at % sizeof MASK];
  append(&frames, &frame, sizeof frame);
}

static void build_frames(const char *path) {
  FILE *file = fopen(path, "r");
  require(file, "the file of requests cannot be read");
  char *packet = NULL;
  size_t capacity = 0;
  while (getdelim(&packet, &capacity, '\0', file) > 1) build_frame(frames.length ? OPENING : "{", packet + 1);
  require(frames.length > sizeof(Frame), "the file holds no requests");
  free(packet);
  fclose(file);
}

static void shake_hands(int socket, int port, const char *path) {
  checked(dprintf(socket,
                  "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                  "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: c2tlcnJ5LWJlbmNobWFyaw==\r\n\r\n",
                  path, port),
          "handshake");
  char head[2048] = "";
  for (size_t length = 0; !strstr(head, "\r\n\r\n");) {
    long count = checked(read(socket, head + length, sizeof head - 1 - length), "handshake");
    require(count > 0, "the handshake was cut short");
    length += count;
  }
  require(strstr(head, "HTTP/1.1 101") == head, head);
}

static void read_exactly(int socket, void *bytes, size_t count) {
  if (count == 0) return;
  require((size_t)checked(recv(socket, bytes, count, MSG_WAITALL), "login") == count, "the login was cut short");
}

static void log_in(int socket, const char *login_mark) {
  Frame login = *(Frame *)frames.bytes;
  checked(send(socket, wire.bytes + login.start, login.end - login.start, MSG_NOSIGNAL), "login");
  uint8_t head[2 + sizeof(uint64_t)];
  char answer[2048] = "";
  read_exactly(socket, head, 2);
  read_exactly(socket, head + 2, extended_length_bytes(head[1]));
  require(payload_length(head) < sizeof answer, "the answer to the login is too long");
  read_exactly(socket, answer, payload_length(head));
  require(strstr(answer, login_mark), answer);
}

static void watch(Connection *connection, int operation) {
  struct epoll_event event = {EPOLLIN | (connection->awaits_room ? EPOLLOUT : 0), {.ptr = connection}};
  checked(epoll_ctl(poller, operation, connection->socket, &event), "epoll_ctl");
}

static void open_connection(Connection *connection, int port, const char *path, const char *login_mark) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct timeval patience = {.tv_sec = SILENCE_LIMIT_MS / 1000};
  int opened = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  checked(setsockopt(opened, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), "setsockopt");
  checked(setsockopt(opened, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), "setsockopt");
  checked(connect(opened, (struct sockaddr *)&address, sizeof address), "connect");
  shake_hands(opened, port, path);
  log_in(opened, login_mark);
  checked(fcntl(opened, F_SETFL, O_NONBLOCK), "fcntl");
  connection->socket = opened;
  connection->slot = -1;
  watch(connection, EPOLL_CTL_ADD);
}

static void queue_request(Connection *connection, int slot, uint64_t now) {
  Frame frame = cycle[sent++ % cycle_length];
  uint8_t *copy = append(&connection->out, wire.bytes + frame.start, frame.end - frame.start);
  uint8_t *payload = copy + (frame.payload - frame.start);
  connection->sent_at_ns[slot] = now;
  for (int at = SLOT_AT + SLOT_DIGITS - 1; at >= SLOT_AT; at--, slot /= 10) {
    payload[at] = ('0' + slot % 10) ^ MASK[at % sizeof MASK];
  }
}

static void flush(Connection *connection) {
  Buffer *out = &connection->out;
  if (out->length == 0) return;
  size_t left = out->length - connection->written;
  long count = send(connection->socket, out->bytes + connection->written, left, MSG_NOSIGNAL);
  if (count >= 0 || errno != EAGAIN) connection->written += checked(count, "send");
  bool awaits_room = connection->written < out->length;
  if (!awaits_room) connection->written = out->length = 0;
  if (awaits_room == connection->awaits_room) return;
  connection->awaits_room = awaits_room;
  watch(connection, EPOLL_CTL_MOD);
}

static int find_slot(const uint8_t *payload, size_t length) {
  const uint8_t *mark = memmem(payload, length, ID_MARK, LENGTH(ID_MARK));
  if (!mark || mark + LENGTH(ID_MARK) + SLOT_DIGITS > payload + length) return -1;
  int slot = 0;
  for (int digit = 0; digit < SLOT_DIGITS; digit++) slot = slot * 10 + mark[LENGTH(ID_MARK) + digit] - '0';
  return slot;
}

static void fail_as_closed(const uint8_t *payload, size_t length) {
  if (length >= 2) fprintf(stderr, "%d %.*s: ", payload[0] << 8 | payload[1], (int)length - 2, payload + 2);
  require(false, "the server closed a WebSocket");
}

static void take_frame(Connection *connection, uint8_t flags, const uint8_t *payload, size_t length, uint64_t now) {
  if ((flags & OPCODE) == CLOSE) fail_as_closed(payload, length);
  /* A ping needs no pong from a client that keeps sending. */
  if ((flags & OPCODE) > CLOSE) return;
  if (connection->slot < 0) connection->slot = find_slot(payload, length);
  if (!connection->succeeded) connection->succeeded = memmem(payload, length, success_mark, strlen(success_mark));
  if (!(flags & FINAL)) return;

  int slot = connection->slot;
  if (!connection->succeeded && errors++ == 0) {
    fprintf(stderr, "first error: %.*s\n", length < SHOWN_ERROR_BYTES ? (int)length : SHOWN_ERROR_BYTES, payload);
  }
  require(slot >= 0 && slot < MAX_DEPTH && connection->sent_at_ns[slot], "an answer has the id of no request");
  append(&latencies_us, &(uint32_t){(now - connection->sent_at_ns[slot]) / 1000}, sizeof(uint32_t));
  answered++;
  connection->sent_at_ns[slot] = 0;
  connection->slot = -1;
  connection->succeeded = false;
  if (now < deadline_ns) queue_request(connection, slot, now);
}

static void receive(Connection *connection) {
  Buffer *in = &connection->in;
  uint8_t *end = reserve(in, READ_BYTES);
  long count = checked(recv(connection->socket, end, in->capacity - in->length, 0), "recv");
  require(count > 0, "the server closed a connection");
  end += count;

  uint64_t now = now_ns();
  uint8_t *frame = in->bytes;
  while (end - frame >= 2) {
    uint8_t *payload = frame + 2 + extended_length_bytes(frame[1]);
    if (payload > end) break;
    size_t length = payload_length(frame);
    if (length > (size_t)(end - payload)) break;
    take_frame(connection, frame[0], payload, length, now);
    frame = payload + length;
  }
  in->length = end - frame;
  if (frame > in->bytes) memmove(in->bytes, frame, in->length);
}

static void replay(Connection *connections, int count, int depth, int seconds) {
  deadline_ns = now_ns() + seconds * 1000000000ull;
  for (int index = 0; index < count; index++) {
    for (int slot = 0; slot < depth; slot++) queue_request(&connections[index], slot, now_ns());
    flush(&connections[index]);
  }
  struct epoll_event events[MAX_CONNECTIONS];
  while (answered < sent) {
    int ready = epoll_wait(poller, events, MAX_CONNECTIONS, SILENCE_LIMIT_MS);
    if (ready < 0 && errno == EINTR) continue;
    require(checked(ready, "epoll_wait") > 0, "the server stopped answering");
    for (int index = 0; index < ready; index++) {
      if (events[index].events & ~EPOLLOUT) receive(events[index].data.ptr);
      flush(events[index].data.ptr);
    }
  }
}

static int compare_latencies(const void *left, const void *right) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

static uint32_t p99_us(void) {
  uint32_t *latencies = (uint32_t *)latencies_us.bytes;
  qsort(latencies, answered, sizeof *latencies, compare_latencies);
  return latencies[answered * 99 / 100];
}

int main(int argc, char **argv) {
  require(argc == 9, "usage: packets PORT PATH LOGIN_MARK SUCCESS_MARK FILE SECONDS CONNECTIONS DEPTH");
  int port = atoi(argv[1]), seconds = atoi(argv[6]), count = atoi(argv[7]), depth = atoi(argv[8]);
  const char *path = argv[2], *login_mark = argv[3];
  success_mark = argv[4];
  require(count > 0 && count <= MAX_CONNECTIONS, "CONNECTIONS is out of range");
  require(depth > 0 && depth <= MAX_DEPTH, "DEPTH is out of range");
  build_frames(argv[5]);

  static Connection connections[MAX_CONNECTIONS];
  poller = checked(epoll_create1(0), "epoll_create1");
  for (int index = 0; index < count; index++) open_connection(&connections[index], port, path, login_mark);

  cycle = (Frame *)frames.bytes + 1;
  cycle_length = frames.length / sizeof(Frame) - 1;
  uint64_t began_ns = now_ns();
  replay(connections, count, depth, seconds);
  uint64_t elapsed_us = (now_ns() - began_ns) / 1000;

  printf("{\"answered\":%ju,\"microseconds\":%ju,\"p99Microseconds\":%u,\"errors\":%ju}\n", (uintmax_t)answered,
         (uintmax_t)elapsed_us, p99_us(), (uintmax_t)errors);
  return 0;
}
