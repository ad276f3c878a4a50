"""Today's code and the latest release, each installed as a user would have it, to be measured side by side."""

import compileall
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.release import RELEASES, Installed


@contextmanager
def builds(names: tuple[str, ...]) -> Iterator[dict[str, Installed]]:
    with tempfile.TemporaryDirectory() as folder:
        installed = {name: Installed(RELEASES[-1], Path(folder, name)) for name in names}
        for name, build in installed.items():
            if name == "today":
                build.upgrade()
            compileall.compile_dir(build.site / "runtend", quiet=1)
        compileall.compile_dir(sysconfig.get_path("purelib"), quiet=2, workers=0)  # The libraries, as pip leaves them.
        yield installed
