"""Aims generated requests at a real team, lease and page, so that successes are checked as well as refusals."""

import atexit
import json
import os
import uuid
from typing import Any
from urllib.parse import unquote

import requests
import schemathesis
from schemathesis.core.failures import AcceptedNegativeData

WORLD = json.loads(os.environ["WORLD"])
LONGEST_WAIT_MS = 1000
LONGEST_ID = 256

succeeded: set[str] = set()
atexit.register(lambda: print(f"{len(succeeded)} routes and kinds gave a success:", ", ".join(sorted(succeeded))))


def send(role: str, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
    headers = {"Authorization": f"Bearer {WORLD['tokens'][role]}"}
    response = requests.request(method, WORLD["url"] + path, json=body, headers=headers, timeout=60)
    response.raise_for_status()
    return response.json()


def ready_lease(control: str) -> str:
    """Earlier requests may have ended the last one, taken it over, or left the team no credit."""
    team = f"/v1/teams/{WORLD['teamId']}"
    found = None
    for lease in send("agent", "POST", "/v1/call", {"kind": "status"})["leases"]:
        if not found and lease["state"] == "ready" and lease["control"] == control:
            found = lease["leaseId"]
        else:
            send("admin", "DELETE", f"{team}/leases/{lease['leaseId']}")
    if not found:
        send("admin", "PATCH", team, dict.fromkeys(["maxConcurrent", "creditMs", "allowHosts", "denyHosts"]))
        found = send("agent", "POST", "/v1/call", {"kind": "open", "url": WORLD["page"]})["leaseId"]
        if control == "human":
            send("member", "POST", f"/v1/leases/{found}/takeover")
    return found


def aim(fields: Any, real: dict[str, Any]) -> None:
    if not isinstance(fields, dict):
        return
    for name, value in fields.items():
        if name in real and value is not None:
            fields[name] = real[name]()
        elif name == "input":
            aim(value, real)


@schemathesis.hook
def before_call(_context: schemathesis.HookContext, case: schemathesis.Case, _options: dict[str, Any]) -> None:
    if isinstance(case.body, dict):
        for name in ("timeoutMs", "waitMs"):
            if isinstance(case.body.get(name), int) and LONGEST_WAIT_MS < case.body[name] <= 300_000:
                case.body[name] = LONGEST_WAIT_MS
    # What is wrong in a request must stay as it is.
    if not case.meta or not case.meta.generation.mode.is_positive:
        return
    real = {
        "teamId": lambda: WORLD["teamId"],
        "leaseId": lambda: ready_lease("human" if case.path.endswith(("member", "takeover", "reopen")) else "agent"),
        "url": lambda: WORLD["debugger" if "attachments" in case.path else "page"],
        "selector": lambda: "#target",
        "agentId": lambda: "borrower",
        "sessionId": lambda: "session",
        "tabId": lambda: None,
        "idempotencyKey": lambda: uuid.uuid4().hex,
    }
    aim(case.path_parameters, real)
    # A path that has changed is judged again, and its escapes would then not fit the pattern of a name.
    if "name" in (case.path_parameters or {}):
        case.path_parameters["name"] = unquote(case.path_parameters["name"]).strip()
    if case.path.endswith("/prepare"):
        case.path_parameters["name"] = "desk"
        attachment = {"url": WORLD["debugger"], "agents": [{"agentId": "agent"}]}
        send("admin", "PUT", f"/v1/teams/{WORLD['teamId']}/attachments/desk", attachment)
    aim(case.body, real)


@schemathesis.hook
def after_call(_context: schemathesis.HookContext, case: schemathesis.Case, response: schemathesis.Response) -> None:
    if response.status_code < 300:
        succeeded.add(case.body["kind"] if case.path == "/v1/call" else case.operation.label)


@schemathesis.hook
def filter_failure(
    _context: schemathesis.HookContext, failure: Any, case: schemathesis.Case, _response: schemathesis.Response
) -> bool:
    """Schemathesis may count a path's escapes in its length, and so take an id that fits for one that is too long."""
    ids = [str(value) for value in (case.path_parameters or {}).values()]
    is_miscounted = any(len(unquote(text)) <= LONGEST_ID < len(text) for text in ids)
    return not (is_miscounted and isinstance(failure, AcceptedNegativeData))
