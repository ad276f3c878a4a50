"""The team monitor's address and token, as `runtend login` stores them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from runtend.errors import SettingsError
from runtend.system.home import Home, write_private


@dataclass(frozen=True)
class Login:
    url: str
    token: str
    user: str = ""  # Known once the monitor has taken the token.


def login_file(home: Home) -> Path:
    return home.root / "login.json"


def load_login(home: Home) -> Login | None:
    try:
        return Login(**json.loads(login_file(home).read_bytes()))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        raise SettingsError(f"{login_file(home)} is damaged; run `runtend login` again") from None


def save_login(home: Home, login: Login) -> None:
    home.root.mkdir(parents=True, exist_ok=True)
    write_private(login_file(home), json.dumps(asdict(login)))
