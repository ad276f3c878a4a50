"""Stands in for a container engine's DNS, which gives one address for each container of a service."""

import socket
import socketserver
import struct
import threading

A_RECORD = 1
HEADER_BYTES = 12
QUESTION_END_BYTES = 5  # After the name come a zero, the type and the class.
AN_ANSWER = 0x8180
THE_NAME_ASKED = 0xC00C  # A pointer back to the question.


class Dns(socketserver.UDPServer):
    def __init__(self, addresses):
        """`addresses()` answers for every name."""
        super().__init__(("127.0.0.1", 0), _Answer)
        self.addresses = addresses
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()


class _Answer(socketserver.BaseRequestHandler):
    def handle(self):
        query, connection = self.request
        question = query[HEADER_BYTES : query.index(0, HEADER_BYTES) + QUESTION_END_BYTES]
        addresses = []
        if question[-3] == A_RECORD:
            addresses = self.server.addresses()
        head = query[:2] + struct.pack(">5H", AN_ANSWER, 1, len(addresses), 0, 0)
        records = (struct.pack(">3HIH", THE_NAME_ASKED, A_RECORD, 1, 1, 4) + socket.inet_aton(one) for one in addresses)
        connection.sendto(head + question + b"".join(records), self.client_address)
