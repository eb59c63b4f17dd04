"""Runs a job through mrjob, and prints what mrjob learnt: run.py MODULE CLASS ARG..."""
import importlib
import json
import sys

job_class = getattr(importlib.import_module(sys.argv[1]), sys.argv[2])
job_class.set_up_logging()
job = job_class(["--no-conf", "--python-bin", sys.executable, *sys.argv[3:]])
with job.make_runner() as runner:
    runner.run()
    print("RESULT", json.dumps({
        "Lines": sorted(b"".join(runner.cat_output()).decode().splitlines()),
        "Counters": runner.counters(),
        "IDs": [log["step"]["job_id"] for log in getattr(runner, "_log_interpretations", [])],
    }))
