"""Sends one kind of work to Redis, and prints a hash of the replies: redis_client.py PORT KIND"""

import hashlib
import socket
import sys
import threading

# Each is sent with 2,000 values of n, so many times. The client must cost little beside the server.
WORK = {
    "strings": (["SET k{n} value{n}", "APPEND k{n} more", "GET k{n}", "INCRBY c{n} {n}", "RPUSH l {n}", "LPOP l"], 25),
    "hashes": (["HSET h{m} f{n} {n}", "HINCRBY h{m} f{n} 3", "HMGET h{m} f{n} f1", "SADD s{m} {n}", "SCARD s{m}"], 25),
    "sorted_sets": (["ZINCRBY z {m} m{n}", "ZRANK z m{n}", "ZRANGE z {m} {m} WITHSCORES", "PFADD p {n}"], 25),
    "streams": (["XADD x{m} 1-* f {n}", "XREVRANGE x{m} + - COUNT 3", "SETBIT b {n} 1", "BITCOUNT b"], 20),
}

commands, rounds = WORK[sys.argv[2]]
batch = "".join(f"{command.format(n=n, m=n * 31 % 47)}\r\n" for n in range(2000) for command in commands).encode()
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
    threading.Thread(target=server.sendall, args=[batch * rounds + b"QUIT\r\n"]).start()
    print(hashlib.sha256(server.makefile("rb").read()).hexdigest())
