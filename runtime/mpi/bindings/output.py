"""What the generators have in common."""
from pathlib import Path

NOTICE = "Generated from the tables in runtime/mpi. Do not edit."


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_cpp(path: Path, includes: list[str], body: str) -> None:
    """An include is a file of the project, unless it is in angle brackets."""
    lines = "".join(f"#include {name}\n" if name.startswith("<") else f'#include "{name}"\n' for name in includes)
    once = "#pragma once\n" if path.suffix == ".hpp" else ""
    write(path, f"// {NOTICE}\n{once}{lines}\n// NOLINTBEGIN\n{body}\n// NOLINTEND\n")


def in_namespace(name: str, *parts: str) -> str:
    return f"namespace {name} {{\n\n" + "\n".join(parts) + "\n\n}\n"
