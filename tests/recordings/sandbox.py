"""The made-up machine that a case is recorded on. It reaches only its own loopback, and its processes end with it."""

import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
JOB_FOLDER = "/srv/app"
HOSTS_FOLDER = "/run/hosts"  # The sandbox shows here what `make hosts` has installed.
SMALL_DISK_BYTES = 64 * 1024 * 1024
USERS = "root:x:0:0::/home/dev:/bin/bash\ndev:x:1000:1000::/home/dev:/bin/bash\n"
PROGRAMS = [
    "/opt/tools/python/bin",
    "/opt/tools/node/node_modules/.bin",
    "/usr/lib/postgresql/15/bin",
    "/usr/sbin",
    "/usr/bin",
    "/opt/tools/conda/bin",
    f"{HOSTS_FOLDER}/node_modules/.bin",
]
ENVIRONMENT = {
    "PATH": ":".join(PROGRAMS),
    "HOME": "/home/dev",
    "USER": "dev",
    "LANG": "C.UTF-8",
    "TERM": "xterm-256color",
    "HELPERS": str(Path(__file__).with_name("helpers.sh")),
    "PYTHONUNBUFFERED": "1",  # `runtend run` makes Python's output line-buffered too.
    "OMP_NUM_THREADS": "1",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_CONFIG_FILE": "/dev/null",
    "PGHOST": "127.0.0.1",
    "PGDATABASE": "postgres",
    "SLURM_CONF": "/srv/slurm/slurm.conf",
}


def sandboxed(command: list[str], scratch: Path, *, as_root: bool) -> list[str]:
    """Return the bubblewrap command line that runs `command`. `scratch` holds files that it needs."""
    (scratch / "passwd").write_text(USERS)
    (scratch / "hosts").write_text("127.0.0.1 localhost devbox\n")

    options = ["--die-with-parent", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"]
    options += ["--hostname", "devbox"]
    if not as_root:
        options += ["--unshare-user", "--uid", "1000", "--gid", "1000"]

    options += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for folder in ("/tmp", "/run", "/home", "/srv"):
        options += ["--tmpfs", folder]
    options += ["--dir", "/home/dev", "--dir", JOB_FOLDER]
    options += ["--size", str(SMALL_DISK_BYTES), "--tmpfs", "/srv/data"]
    for folder in (str(REPOSITORY), sys.prefix, sys.base_prefix):  # They may lie under a folder that was just hidden.
        options += ["--ro-bind", folder, folder]
    options += ["--ro-bind-try", str(REPOSITORY / ".hosts"), HOSTS_FOLDER]
    for name in ("passwd", "hosts"):
        options += ["--ro-bind", str(scratch / name), f"/etc/{name}"]
    options += ["--chdir", str(REPOSITORY)]

    options += ["--clearenv"]
    for name, value in ENVIRONMENT.items():
        options += ["--setenv", name, value]
    return ["bwrap", *options, *command]


def set_up(script: str) -> None:
    """Run a case's shell script, from inside the sandbox. The servers that it starts go on running."""
    subprocess.run(
        ["bash", "-e", "-c", f'source "$HELPERS"\n{script}'],
        cwd=JOB_FOLDER,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        start_new_session=True,
        check=True,
    )
