"""The places where a member can be told of trouble. Their URLs are secrets, and no answer holds one."""

from pydantic import Field

from runtend.protocol.model import Model


class Destination(Model):
    name: str
    scheme: str = Field(description="Of its URL, such as `ntfy`")
    picked: bool = Field(description="Whether the caller is told there")
