"""Read constants.txt, whose opening comment explains its form."""
import re
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
# These are in the order of the table's columns.
ABIS = ("mpich", "standard", "openmpi")


@dataclass(frozen=True)
class Value:
    """A constant in one ABI. For a handle that is an exported object, the number is Fortran's."""

    number: int
    symbol: str | None = None
    is_extern: bool = False


@dataclass(frozen=True)
class Constant:
    name: str
    values: dict[str, Value]

    @property
    def core(self) -> int:
        return self.values["mpich"].number


@dataclass(frozen=True)
class Section:
    kind: str
    name: str
    constants: list[Constant]

    @property
    def is_domain(self) -> bool:
        return self.kind not in ("addresses", "numbers")

    @property
    def c_type(self) -> str:
        return {"handles": "MPI_" + self.name, "offsets": "MPI_Offset", "addresses": self.name}.get(self.kind, "int")

    def distinct(self) -> list[Constant]:
        """The constants, without those that are only other names."""
        return sorted({constant.core: constant for constant in reversed(self.constants)}.values(),
                      key=self.constants.index)

    def of(self, abi: str) -> list[tuple[Constant, Value]]:
        """The distinct constants that the ABI has."""
        return [(constant, constant.values[abi]) for constant in self.distinct() if abi in constant.values]


def read_value(cell: str) -> Value:
    label, _, number = cell.rpartition("=")
    return Value(int(number, 0), label if label not in ("", "extern") else None, label == "extern")


def read_sections() -> list[Section]:
    sections: list[Section] = []
    for line in re.sub(r"#.*", "", (HERE / "constants.txt").read_text()).splitlines():
        if line.endswith(":"):
            kind, _, name = line.removesuffix(":").partition(" ")
            sections.append(Section(kind, name, []))
        elif line:
            name, *cells = line.split()
            values = {abi: read_value(cell) for abi, cell in zip(ABIS, cells, strict=True) if cell != "-"}
            sections[-1].constants.append(Constant(name, values))
    return sections


SECTIONS = read_sections()
# The key is the word for the domain in a table of functions, such as MPI_Comm or Rank.
DOMAINS = {section.c_type if section.kind == "handles" else section.name: section
           for section in SECTIONS if section.is_domain}
# The handles of the tools interface have no integer form, since Fortran has no such interface.
OBJECT_HANDLES = [section for section in SECTIONS if section.kind == "handles" and not section.name.startswith("T_")]
