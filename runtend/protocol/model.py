"""What every record on the wire is made of."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(max_length=1024)]


class Model(BaseModel):
    # Building validators on first use keeps `runtend run` quick to start.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


def as_json(value: Any) -> Any:
    """Return models as the plain data that they were made from, with any fields that only a newer monitor knows."""
    if isinstance(value, BaseModel):
        return {name: as_json(field) for name, field in value if name in value.model_fields_set}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return value
