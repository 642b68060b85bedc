"""Plays a scenario's hook: logs the event, then gives the next scripted reply. The last one repeats."""

import json
import os
import threading
from pathlib import Path
from typing import Any

import hook as example


def handler(event: Any, context: object) -> object:
    folder = Path(os.environ["HOOK_FOLDER"])
    with (folder / "events").open("a") as events:
        events.write(json.dumps(event) + "\n")
    reply, *rest = json.loads((folder / "replies").read_text())
    if rest:
        (folder / "replies").write_text(json.dumps(rest))
    match reply:
        case "example":
            return example.handler(event, context)
        case "pending" | "failed":
            return {"status": reply}
        case "fail":
            raise RuntimeError("the hook was told to fail")
        case "hang":
            threading.Event().wait()
        case "slow":
            threading.Event().wait(180)
    return {"status": "done"}
