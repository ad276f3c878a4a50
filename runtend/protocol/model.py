"""What every record on the wire is made of."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(max_length=1024)]


class Model(BaseModel):
    # Building validators on first use keeps `runtend run` quick to start.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)
