"""What a metric is, going by its name."""

import re
from enum import Enum
from functools import lru_cache

_MAIN_LOSS = re.compile(
    r"(?:(?:train|training|total|lm|avg|average|mean|step|batch|running)[ _/.-]?){0,2}loss(?:[_/](?:train|step))?"
    r"|(?:训练)?损失"
)


class Role(Enum):
    LOSS = "loss"  # What the optimiser minimises.
    OTHER_LOSS = "other loss"
    GRADIENT = "gradient norm"
    SCALE = "loss scale"
    OTHER = "other"


@lru_cache(maxsize=1024)
def role(name: str) -> Role:
    if name.endswith("scale"):
        return Role.SCALE
    if re.search(r"best|min\b|min_|max|clip|weight|coef|lambda|factor|ratio|packet|count|time|class|prev", name):
        return Role.OTHER
    if re.search(r"grad(?:ient)?s?[ _/.-]?(?:l2_)?norm|gnorm", name):
        return Role.GRADIENT
    if _MAIN_LOSS.fullmatch(name):
        return Role.LOSS
    return Role.OTHER_LOSS if "loss" in name or "损失" in name else Role.OTHER
