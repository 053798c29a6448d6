"""compile_cuda.py CUDA_BUILD CPU_BUILD compiles what the CUDA build has and the CPU build lacks.

That is the device code of every .cu file, and the host files that call NVIDIA's libraries. Nothing
is kept or linked. A whole build takes three times as long, and spends it on host code that the CPU
build has compiled already.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

EXERCISES = Path(__file__).resolve().parent.parent / "exercises"

Entry = dict[str, str]


def entries_of(build: str) -> list[Entry]:
    entries: list[Entry] = json.loads(Path(build, "compile_commands.json").read_text())
    return entries


def command_for(entry: Entry, output: Path) -> list[str]:
    words = shlex.split(entry["command"])
    words[words.index("-o") + 1] = str(output)
    if entry["file"].endswith(".cu"):
        words[words.index("-c")] = "-fatbin"
        words.append("--Ofast-compile=max")
    return words


def compiles(entry: Entry) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = command_for(entry, Path(folder, "output"))
        result = subprocess.run(
            command, cwd=entry["directory"], capture_output=True, text=True, check=False
        )
    if result.returncode != 0:
        print(f"FAILED: {entry['file']}\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def main() -> int:
    cuda_build, cpu_build = sys.argv[1:]
    on_cpu = {entry["file"] for entry in entries_of(cpu_build)}  # no .cu file: those are rewritten
    wanted = [
        entry
        for entry in entries_of(cuda_build)
        if entry["file"] not in on_cpu and not Path(entry["file"]).is_relative_to(EXERCISES)
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(compiles, wanted))
    print(f"{sum(verdicts)} of {len(verdicts)} files compiled")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
