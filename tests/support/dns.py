"""Stands in for a container engine's DNS, which gives one address for each container of a service."""

import socket
import socketserver
import struct
import threading

A_RECORD = 1


class Dns(socketserver.UDPServer):
    def __init__(self, addresses):
        """`addresses()` answers for every name."""
        super().__init__(("127.0.0.1", 0), _Answer)
        self.addresses = addresses
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()


class _Answer(socketserver.BaseRequestHandler):
    def handle(self):
        query, connection = self.request
        question = query[12 : query.index(0, 12) + 5]
        addresses = self.server.addresses() if question[-3] == A_RECORD else []
        head = query[:2] + struct.pack(">5H", 0x8180, 1, len(addresses), 0, 0)
        records = (struct.pack(">3HIH", 0xC00C, A_RECORD, 1, 1, 4) + socket.inet_aton(one) for one in addresses)
        connection.sendto(head + question + b"".join(records), self.client_address)
