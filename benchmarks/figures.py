"""How many wrong figures the figure rule stops, and how many faithful answers it passes, with no model.

    python -m benchmarks.figures CASES...

A line of CASES is a JSON object with the user's `message`, the `quotes`, the `answer`, and `faithful`.
"""

import json
import sys
from pathlib import Path

from orchestrator.pipeline.checks.figures import FigureRule


def main():
    print("| Cases | Mistakes stopped | Faithful answers passed |\n|---|---|---|")
    for path in map(Path, sys.argv[1:]):
        right = {False: [], True: []}
        for case in map(json.loads, path.read_text().splitlines()):
            passes = not FigureRule([*case["quotes"], case["message"]]).unsupported(case["answer"])
            right[case["faithful"]].append(passes == case["faithful"])
        print(f"| {path.stem} |", *(f"{sum(marks)} of {len(marks)} |" for marks in right.values()))


if __name__ == "__main__":
    main()
