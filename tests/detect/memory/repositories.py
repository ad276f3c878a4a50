"""Real git repositories. Their remotes are never contacted."""

import subprocess


def git(folder, *arguments):
    author = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *author, "-C", folder, *arguments], check=True, capture_output=True)


def repository(folder, origin=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "--message=Begin")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder
