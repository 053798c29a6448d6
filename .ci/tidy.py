"""tidy.py BUILD FILE [BUILD FILE...] runs clang-tidy on each file, with its flags from that build.

Most of clang-tidy's time goes on headers, so files with the same flags are pasted together and read
as one. A batch that fails is halved until it passes or is a single file. So every finding that is
printed comes from a file read alone, and a clash between two files costs only time.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

LARGEST_BATCH = 16
CLANG_TIDY = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy"]
LENIENCE = ["-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]

COMMENT_OR_STRING = re.compile(r'//.*|"(\\.|[^"\\\n])*"')
# A guess at what a file defines: on an unindented line, the name before the first ( = { [ or ;
DEFINITION = re.compile(
    r"^(?!namespace|using namespace)\w[^(={[;\n]*[ *&](\w+)(?: : .*)? ?[(={[;]", re.MULTILINE
)


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    text: str

    def is_program(self) -> bool:
        """Nothing refers to a program or a test, so each can be given a namespace of its own."""
        is_entry = "\nint main(" in self.text or "\nTEST_CASE(" in self.text
        return is_entry and not re.search(r"\nnamespace \w", self.text)

    @cached_property
    def names(self) -> set[str]:
        return set() if self.is_program() else set(DEFINITION.findall(self.text))

    @cached_property
    def must_be_alone(self) -> bool:
        """A macro would reach the next file, which could also hide that a `using` is unused."""
        code = COMMENT_OR_STRING.sub("", self.text)
        imported = re.findall(r"\busing [\w:]*::(\w+);", code)
        has_unused = any(not re.search(rf"(?<![\w:.]){name}\b", code) for name in imported)
        return has_unused or bool(re.search(r"#\s*(define|undef)\b", code))

    def fits(self, other: "Source") -> bool:
        clashes = self.must_be_alone or other.must_be_alone or self.names & other.names
        return self.flags == other.flags and not clashes

    def pasted(self, number: int) -> str:
        if not self.is_program():
            return self.text
        includes = re.findall(r"^#include .*\n", self.text, re.MULTILINE)
        return f"{''.join(includes)}namespace program_{number} {{\n{self.text}}}\n"


@cache
def commands_of(build: str) -> dict[str, str]:
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    return {entry["file"]: entry["command"] for entry in entries}


def flags_of(command: str) -> tuple[str, ...]:
    """Leaves out the compiler, the files, and g++'s precompiled header, which clang cannot read."""
    words = iter(shlex.split(command)[1:])
    flags = []
    for word in words:
        if word in ("-o", "-c", "-include"):
            next(words)
        elif word != "-Winvalid-pch":
            flags.append(word)
    return tuple(flags)


def batches_of(sources: list[Source]) -> list[list[Source]]:
    batches: list[list[Source]] = []
    for source in sources:
        for batch in batches:
            if len(batch) < LARGEST_BATCH and all(source.fits(other) for other in batch):
                batch.append(source)
                break
        else:
            batches.append([source])
    return sorted(batches, key=len, reverse=True)  # so that no long job starts last


def tidy(path: Path, flags: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
    command = [*CLANG_TIDY, str(path), "--", *flags, *LENIENCE]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def passes(batch: list[Source]) -> bool:
    if len(batch) == 1:
        result = tidy(batch[0].path, batch[0].flags)
        if result.returncode != 0:
            print(result.stdout + result.stderr, end="", flush=True)
        return result.returncode == 0
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, "joined.cpp")
        joined.write_text("\n".join(source.pasted(number) for number, source in enumerate(batch)))
        if tidy(joined, batch[0].flags).returncode == 0:
            return True
    print(f"reading again in halves: {' '.join(source.path.name for source in batch)}", flush=True)
    half = len(batch) // 2
    return passes(batch[:half]) & passes(batch[half:])


def main() -> int:
    sources = [
        Source(Path(file), flags_of(commands_of(build)[file]), Path(file).read_text())
        for build, file in zip(sys.argv[1::2], sys.argv[2::2], strict=True)
    ]
    with ThreadPoolExecutor(int(os.environ.get("WARPBOOK_LINT_JOBS", "2"))) as pool:
        verdicts = list(pool.map(passes, batches_of(sources)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
