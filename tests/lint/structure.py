#!/usr/bin/env python3
"""Holds the source against the table in tests/lint/folders.

usage: tests/lint/structure.py [TOP]
"""
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MANUAL = Path("Documentation/xperf-internals.7.md")
TABLE = Path("tests/lint/folders")
INCLUDE = re.compile(r'^#\s*include "(.+)"', re.M)
TAG = re.compile(r"\b(?:struct|union|enum) (\w+) \{")


@dataclass
class Folder:
    main_header: str
    may_include: set[Path]


def read_folders(table: str) -> dict[Path, Folder]:
    """A row may build only on rows above it, so the table cannot hold a circle."""
    folders: dict[Path, Folder] = {}
    for name, main_header, *builds_on in map(str.split, re.findall(r"^[^#\n].*", table, re.M)):
        may_include = {Path(name)}
        for lower in map(Path, builds_on):
            if lower not in folders:
                sys.exit(f"{TABLE}: {name} builds on {lower}, which is not above it")
            may_include |= folders[lower].may_include
        folders[Path(name)] = Folder(main_header, may_include)
    return folders or sys.exit(f"{TABLE} lists no folder")


def check_includes(sources: dict[Path, str], folders: dict[Path, Folder]) -> Iterator[str]:
    for path, text in sources.items():
        if path.parent not in folders:
            yield f"{path}: its folder is not in {TABLE}"
            continue
        for header in map(Path, INCLUDE.findall(text)):
            if header.parent not in folders[path.parent].may_include:
                yield f"{path}: includes {header}, but does not build on {header.parent}"


def check_main_headers(sources: dict[Path, str], folders: dict[Path, Folder]) -> Iterator[str]:
    for name, folder in folders.items():
        path = name / folder.main_header
        if not re.match(rf"/\*[\s*]+{name}: \S", sources.get(path, "")):
            yield f"{path}: should open with a comment '{name}: ITS JOB'"


def check_manual(manual: str, folders: dict[Path, Folder]) -> Iterator[str]:
    listed = re.findall(r"^    ((?:arch|cmd|lib)\S*)  ", manual, re.M)
    if list(map(Path, listed)) != list(folders):
        yield f"{MANUAL}: should list the folders of {TABLE}, in that order"


def check_arch_names(sources: dict[Path, str], folders: dict[Path, Folder]) -> Iterator[str]:
    """arch/host.h includes a header of the host's, which puts names such as X86_AX within reach."""
    for arch in (folder for folder in folders if folder.parent == Path("arch")):
        for path, text in sources.items():
            found = re.search(rf"\b{arch.name}_[a-z]\w*", text, re.I)
            if found and arch not in path.parents:
                yield f"{path}: uses {found[0]}, which belongs to {arch}"


def room(path: Path) -> tuple[str, ...]:
    """Architectures do the same jobs, under the same names."""
    parts = path.parent.parts
    return ("arch", "*", *parts[2:]) if parts[0] == "arch" and parts[1:] else parts


def check_names(sources: dict[Path, str]) -> Iterator[str]:
    users: dict[str, list[Path]] = defaultdict(list)
    for path, text in sources.items():
        users[f"the file name {path.stem}"].append(path)
        for tag in TAG.findall(text):
            users[f"the type name {tag}"].append(path)
    for name, paths in users.items():
        if len(set(map(room, paths))) > 1:
            yield f"{name} is used in several folders: {' '.join(map(str, paths))}"


def main() -> int:
    top = Path(sys.argv[1] if sys.argv[1:] else ".")
    folders = read_folders((top / TABLE).read_text())
    sources = {
        path.relative_to(top): path.read_text()
        for name in ("arch", "cmd", "lib")
        for path in sorted((top / name).rglob("*.[ch]"))
    }
    faults = [
        *check_includes(sources, folders),
        *check_main_headers(sources, folders),
        *check_manual((top / MANUAL).read_text(), folders),
        *check_arch_names(sources, folders),
        *check_names(sources),
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
