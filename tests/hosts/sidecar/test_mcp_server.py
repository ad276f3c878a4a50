import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters, stdio_client

pytestmark = pytest.mark.slow

SERVER = """
import sys
from unittest.mock import Mock
from runtend.hosts.sidecar.server import McpServer
McpServer(Mock(), "", may_stop={}).serve(sys.stdin.buffer, sys.stdout.buffer)
"""


@pytest.mark.parametrize("may_stop", [False, True])
def test_annotations_say_which_tools_write_and_which_can_stop_a_job(may_stop):
    async def list_tools():
        server = StdioServerParameters(command=sys.executable, args=["-c", SERVER.format(may_stop)])
        async with Client(stdio_client(server)) as client:
            return (await client.list_tools()).tools

    tools = anyio.run(list_tools)
    assert {tool.name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint) for tool in tools} == {
        "watch_job": (False, may_stop),
        "rate_message": (False, False),
        "memory_harvest": (False, False),
        "watch_status": (True, False),
        "job_log": (True, False),
        "observer_status": (True, False),
        "memory_search": (True, False),
    }
    stopping = [tool.name for tool in tools if "allow_stop" in tool.input_schema["properties"]]
    if may_stop:
        assert stopping == ["watch_job"]
    else:
        assert stopping == []
