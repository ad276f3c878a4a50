import os
from pathlib import Path


def project_of(folder: Path) -> str:
    """The name of the repository that the folder is in, or else its own."""
    return next((place for place in (folder, *folder.parents) if os.path.lexists(place / ".git")), folder).name
