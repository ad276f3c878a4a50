"""Flower, behind a login and read-only."""

import os

from celery.bin.celery import celery
from flower.command import flower

from runtend.monitor.store.connection.dispatch import make_celery
from runtend.system.credentials import read_secret
from runtend.system.home import Home
from runtend.system.settings_file import load_settings, redis_url

from ..startup.secrets import secrets_folder

USER = "admin"


def run(host: str, port: int) -> None:
    settings = load_settings(Home.from_environment())
    make_celery(redis_url(settings)).set_default()

    # The password goes in the environment, because other users can read a command line.
    password = read_secret(secrets_folder() / "flower-password")
    os.environ["FLOWER_BASIC_AUTH"] = f"{USER}:{password}"

    celery.add_command(flower)
    options = [f"--address={host}", f"--port={port}", "--read_only=true", "--purge_offline_workers=300"]
    celery.main(["--quiet", "flower", *options, "--logging=warning"], prog_name="celery")
