"""All that flows through the relay. One thread waits for whatever is ready next, so nothing holds up anything else."""

import math
import os
import time
from functools import partial

from runtend.hosts.terminal.relay.channel import Channel
from runtend.hosts.terminal.relay.frames import Note
from runtend.hosts.terminal.relay.launch import let_go
from runtend.hosts.terminal.relay.link_process import LinkProcess
from runtend.hosts.terminal.relay.order import LINGER_S, READY_WITHIN_S, STDERR, STDOUT, unwatched
from runtend.hosts.terminal.relay.outputs import find_outputs, has_lost_its_reader
from runtend.hosts.terminal.relay.ready import ReadySet
from runtend.hosts.terminal.relay.stderr import Stderr

EXIT_WITHIN_S = 0.5  # A job that closes its standard error is usually about to exit, and we may still need ours.


class Traffic:
    def __init__(self) -> None:
        """Open a channel for each output that is not a file, and start the link."""
        self.outputs = find_outputs()
        self._reader_had_left = any(map(has_lost_its_reader, (STDOUT, STDERR)))
        relayed = [output.descriptors for output in self.outputs if output.kind != "file"]
        self._channels = [Channel(descriptors, partial(self._copy, descriptors[-1])) for descriptors in relayed]
        self.stderr = Stderr(
            next((output for output in self.outputs if STDERR in output.descriptors), None),
            next((channel for channel in self._channels if STDERR in channel.descriptors), None),
        )
        self._held = list(self._channels)  # Those whose destination we still have open.
        self._woken: int | None = None
        self._job_has_started = False
        self._wake_at = math.inf
        self._verdict: Note | None = None
        self._is_watched = True
        self._link_ready_at = time.monotonic() + READY_WITHIN_S
        self._linger_s = LINGER_S
        file_writers: list[int] = []
        for output in self.outputs:
            file_writers += output.writers
        self.link = LinkProcess(file_writers)

    @property
    def writers(self) -> dict[int, int]:
        """What the job gets in place of each of our descriptors."""
        writers = {}
        for channel in self._channels:
            for descriptor in channel.descriptors:
                writers[descriptor] = channel.writer
        return writers

    @property
    def reader_left(self) -> bool:
        return self._reader_had_left or any(channel.failed for channel in self._channels)

    @property
    def has_lost_output(self) -> bool:
        return any(channel.hid_a_failure for channel in self._channels)

    @property
    def link_was_ready(self) -> bool:
        return self._verdict is not None

    @property
    def has_unsent(self) -> bool:
        return any(channel.has_unsent for channel in self._channels)

    def await_verdict(self) -> Note | None:
        while not self._verdict and self.link.is_alive and time.monotonic() < self._link_ready_at:
            self.step(self._link_ready_at)
        return self._verdict

    def link_done_by(self, job_ended_at: float) -> float:
        return max(job_ended_at, self._link_ready_at) + self._linger_s

    def job_has_started(self, pid: int, woken: int) -> None:
        """`woken` becomes readable when a signal has come."""
        self._woken = woken
        self._job_has_started = True
        for channel in self._channels:
            channel.job_has_started()
        self.link.tell("started", pid=pid, at=time.time())

    def step(self, deadline: float = math.inf) -> None:
        """Wait until something is ready or due, and deal with it."""
        ready = self._wait(deadline)
        if self._woken is not None and self._woken in ready.readable:
            os.read(self._woken, 4096)
        for channel in self._channels:
            channel.step(ready)
        for said in self.link.step(ready):
            self._heed(said)
        self.stderr.step()

    def while_the_job_runs(self) -> None:
        """Close the outputs that the job has closed, and say once if the link has died."""
        for channel in [channel for channel in self._held if channel.is_done]:
            self._let_go(channel)
        if self._is_watched and not self.link.is_alive:
            self._is_watched = False
            self.stderr.show(unwatched("the process that watched it has ended"))

    def give_up_on_the_link(self) -> None:
        self.link.close()
        if self._is_watched:
            self.stderr.show("[runtend] notice: the job ran unwatched, because its link did not start")

    def catch_up(self) -> None:
        for channel in self._channels:
            channel.catch_up()

    def drain(self) -> None:
        for channel in self._channels:
            channel.drain()

    def hand_over(self) -> None:
        for channel in self._channels:
            channel.hand_over()

    def resize(self) -> None:
        for channel in self._channels:
            channel.resize()

    def _wait(self, deadline: float) -> ReadySet:
        readers: list[int] = []
        writers: list[int] = []
        for wanted in [self.link.wanted(), *(channel.wanted() for channel in self._channels)]:
            readers += wanted.readable
            writers += wanted.writable
        if self._woken is not None:
            readers.append(self._woken)

        wake_at = min(deadline, self._wake_at, self.stderr.wake_at, *(channel.wake_at for channel in self._channels))
        wait_s = wake_at - time.monotonic()
        self._wake_at = math.inf
        if wait_s == math.inf:
            return ReadySet.among(readers, writers, None)
        return ReadySet.among(readers, writers, max(wait_s, 0))

    def _copy(self, descriptor: int, data: bytes) -> None:
        try:
            self.link.copy(descriptor, data)
        except MemoryError:
            self.link.close()

    def _let_go(self, channel: Channel) -> None:
        due_at = channel.closed_at
        if STDERR in channel.descriptors:
            due_at += EXIT_WITHIN_S
        if time.monotonic() < due_at:
            self._wake_at = due_at
            return
        self._held.remove(channel)
        channel.let_go()
        for descriptor in channel.descriptors:
            let_go(descriptor)

    def _heed(self, said: Note) -> None:
        if said["op"] == "show":
            self.stderr.show(said["text"])
        elif said["op"] == "ring":
            self.stderr.ring()
        elif said["op"] == "linger":
            self._linger_s = said["seconds"]
        else:
            self._verdict = said
            self._link_ready_at = time.monotonic()
            if self._job_has_started:  # The job has not waited for this.
                self._is_watched = said["op"] == "ready"
                self.stderr.show(said["text"])
