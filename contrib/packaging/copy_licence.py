"""Copy the licence of a conda package, with a note of its name, version and source.

usage: copy_licence.py PACKAGE_RECORD.json DESTINATION
"""
import json
import shutil
import sys
from pathlib import Path


def main(record_file: Path, destination: Path) -> None:
    record = json.loads(record_file.read_text())
    folder = destination / record["name"]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README").write_text(
        f"{record['name']} {record['version']}, build {record['build']}, from conda-forge.\n"
        f"Licence: {record['license']}.\n"
        "Its recipe, which names the source code, is in the package's info/recipe folder.\n")
    for place in ("info/licenses", "share/licenses"):
        if (texts := Path(record["extracted_package_dir"], place)).is_dir():
            shutil.copytree(texts, folder, dirs_exist_ok=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
