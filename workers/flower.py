"""Flower, behind a login and read-only."""

import os

from celery.bin.celery import celery
from flower.command import flower

from runtend.monitor.store.connection.dispatch import make_celery
from runtend.system.credentials import read_secret
from runtend.system.home import Home
from runtend.system.settings_file import load_settings, redis_url

from .first_start import secrets_folder

USER = "admin"


def run(host: str, port: int) -> None:
    make_celery(redis_url(load_settings(Home.from_environment()))).set_default()
    # Not an argument, because other users can read a command line.
    os.environ["FLOWER_BASIC_AUTH"] = f"{USER}:{read_secret(secrets_folder() / 'flower-password')}"
    celery.add_command(flower)
    options = [f"--address={host}", f"--port={port}", "--read_only=true", "--purge_offline_workers=300"]
    celery.main(["--quiet", "flower", *options, "--logging=warning"], prog_name="celery")
