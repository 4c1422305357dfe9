"""An MCP server with one tool, on standard input and output."""

import json
import sys

TICKETS = {"T-101": "waiting for a spare disk", "T-102": "closed as a duplicate"}
TOOL = {
    "name": "status",
    "description": "The status of a ticket.",
    "inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]},
}


def result_of(method, given):
    if method == "initialize":
        return {
            "protocolVersion": given["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "tickets", "version": "1.0.0"},
        }
    if method == "tools/list":
        return {"tools": [TOOL]}
    if method == "tools/call":
        status = TICKETS.get(given["arguments"]["id"], "unknown")
        return {"content": [{"type": "text", "text": status}]}
    return {}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = result_of(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
