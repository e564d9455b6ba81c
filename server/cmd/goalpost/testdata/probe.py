#!/usr/bin/env python3
"""Uses the network in the ways that take no notice of a proxy: probe HOW HOST [TEXT]."""
import ctypes
import errno
import socket
import struct
import sys
import threading

how, host, text = (sys.argv[1:] + ["", ""])[:3]
libc = ctypes.CDLL(None, use_errno=True)
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.settimeout(30)

if how in ("connected", "sendto", "sendmsg"):
    if how == "connected":
        udp.connect((host, 9999))
        udp.send(text.encode())
    elif how == "sendto":
        udp.sendto(text.encode(), (host, 9999))
    else:
        udp.sendmsg([text[:1].encode(), text[1:].encode()], [], 0, (host, 9999))
    print(udp.recv(100).decode())

elif how in ("query", "connected-query"):  # as musl asks, and as c-ares does
    name = b"".join(bytes([len(label)]) + label.encode() for label in text.split("."))
    query = struct.pack(">6H", 7, 0x100, 1, 0, 0, 0) + name + b"\0\0\1\0\1"
    if how == "query":
        udp.sendto(query, (host, 53))
    else:
        udp.connect((host, 53))
        udp.send(query)
    reply, server = udp.recvfrom(512)
    print("answers:", reply[7], "from", server[0])

elif how == "own":
    udp.connect((host, 80))
    print(udp.getsockname()[0])

elif how == "serve":
    server = socket.create_server(("127.0.0.1", 0))
    client = socket.create_connection(server.getsockname())
    assert client.getpeername() == server.getsockname()
    server.accept()[0].sendmsg([b"served"])
    print(client.recv(10).decode())

elif how == "others":

    def ring():
        if libc.syscall(425, 1, ctypes.create_string_buffer(120)) < 0:
            raise OSError(ctypes.get_errno(), "")

    for name, attempt in {
        "fast open": lambda: socket.socket().sendto(b"GET /canary HTTP/1.0\n\n", socket.MSG_FASTOPEN, (host, 80)),
        "ping": lambda: socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP),
        "multipath": lambda: socket.socket(proto=262),
        "packet": lambda: socket.socket(socket.AF_PACKET, socket.SOCK_RAW),
        "ring": ring,
    }.items():
        try:
            attempt()
        except OSError as error:
            print(f"{name}: {errno.errorcode[error.errno]}")

elif how == "race":  # changes the address while it is being checked
    far = struct.pack("=H", socket.AF_INET) + struct.pack(">H", 8080) + socket.inet_aton(host) + bytes(8)
    near = struct.pack("=H", socket.AF_UNIX) + bytes(14)
    address = ctypes.create_string_buffer(near, 16)

    def flip():
        while True:
            ctypes.memmove(address, far, 16)
            ctypes.memmove(address, near, 16)

    threading.Thread(target=flip, daemon=True).start()
    for _ in range(1000):
        with socket.socket() as tcp:
            if libc.connect(tcp.fileno(), address, 16) == 0 and tcp.getpeername()[0] == host:
                sys.exit("got out")
    print("never got out")
