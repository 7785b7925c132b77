"""Export the fast general model of the build that the first argument names, for ONNX Runtime."""

import sys

from declv.events.general.export import export
from declv.events.general.project import GeneralProject
from declv.io.files import atomic_folder
from stages.runner import run


def main(project: GeneralProject) -> None:
    with atomic_folder(project.model(sys.argv[1], "exported")) as draft:
        export(project.model(sys.argv[1], "fast"), draft)


if __name__ == "__main__":
    run(main, GeneralProject)
