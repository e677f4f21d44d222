"""Hands its streams and its environment to a forked worker, and ends as that one does. See forking.py."""

import marshal
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(sys.argv[1])
    socket.send_fds(connection, [b"."], [0, 1, 2])
    connection.sendall(marshal.dumps((sys.argv[2:], dict(os.environ), os.getcwd())))  # noqa: PTH109
    status = connection.recv(1)
os._exit(status[0] if status else 1)
