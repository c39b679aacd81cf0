"""Answers each JSON list of commands with nah's verdicts and times. Nothing is run, and no model is asked."""

import json
import os
import sys
import time

from nah.bash import classify_command
from nah.paths import set_project_root


def judge(command: str) -> dict[str, object]:
    start = time.perf_counter_ns()
    decision = classify_command(command).final_decision
    return {"verb": "deny" if decision == "block" else decision, "ns": time.perf_counter_ns() - start}


set_project_root(os.getcwd())
for line in sys.stdin:
    print(json.dumps([judge(command) for command in json.loads(line)]), flush=True)
