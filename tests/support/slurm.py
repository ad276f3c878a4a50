"""A real Slurm of one node, on loopback, with all its files in one folder."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import ExitStack

from tests.support.programs import require
from tests.support.waiting import eventually

CONFIGURATION = """
ClusterName=runtend
SlurmctldHost={node}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName={node} NodeAddr=127.0.0.1 CPUs=16
PartitionName=main Nodes={node} Default=YES State=UP
"""


class Slurm(ExitStack):
    def __init__(self, folder):
        super().__init__()
        require(shutil.which("slurmctld") and os.geteuid() == 0, "Slurm, with root to run it,")
        self._folder = folder
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            ports = [one.getsockname()[1], other.getsockname()[1]]
        node = socket.gethostname().partition(".")[0]
        (folder / "slurm.conf").write_text(CONFIGURATION.format(node=node, ports=ports, folder=folder))
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(secrets.token_bytes(128))

    def __enter__(self):
        files = {"key-file": "munge.key", "socket": "munge.socket", "pid-file": "munge.pid", "seed-file": "seed"}
        self._start("munged", "--foreground", "--force", *(f"--{k}={self._folder / v}" for k, v in files.items()))
        eventually((self._folder / "munge.socket").exists)
        self._start("slurmctld", "-D")
        self._start("slurmd", "-D")
        eventually(lambda: "idle" in self.call("sinfo"))
        self.callback(eventually, lambda: not self.call("squeue", "--noheader"))
        self.callback(self.call, "scancel", "--user=root")
        return self

    def call(self, *command):
        done = subprocess.run(command, env=os.environ | self.env, cwd=self._folder, capture_output=True, text=True)
        return done.stdout.strip()

    def _start(self, *command):
        log = self.enter_context((self._folder / f"{command[0]}.log").open("wb"))
        daemon = self.enter_context(subprocess.Popen(command, env=os.environ | self.env, stdout=log, stderr=log))
        self.callback(daemon.terminate)
