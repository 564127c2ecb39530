"""Run the benchmarks behind docs/figures.md. The full set takes several hours on two cores.

python -m benchmarks DATA WORK [SUITE...]

DATA contains the public corpora. WORK caches the data directories and models between runs.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from yibi.core.data_directory import RESOURCES_DIRECTORY

CORPUS_NAMES = "histories", "imaging", "records"


def build_suites(corpora_directory, work_directory):
    """Return each suite's commands, as tuples of a module name and its arguments."""

    def get_notes_path(corpus_name, split):
        return corpora_directory / f"notes/{corpus_name}.{split}.jsonl"

    def iter_tagger_commands(corpus_name, *presets):
        corpus_directory = corpora_directory / corpus_name
        train_path, dev_path = corpus_directory / "train.jsonl", corpus_directory / "dev.jsonl"
        model_directories = [work_directory / f"{corpus_name}-{preset}" for preset in presets]
        for preset, directory in zip(presets, model_directories, strict=True):
            if not (directory / "entities").exists():
                yield "yibi", "train", "entities", train_path, "--dev", dev_path, "--preset", preset, "--out", directory
        crfsuite_path = work_directory / f"{corpus_name}.crfsuite"
        yield ".entities", corpus_directory, *model_directories, "--crfsuite", crfsuite_path, "--bert"

    library_paths = [get_notes_path(name, "library") for name in CORPUS_NAMES]
    test_paths = [get_notes_path(name, "unseen") for name in CORPUS_NAMES]
    return {
        "suggestions": [
            *(
                (".suggestions", library_path, test_path, "--data-directory", work_directory / name)
                for name, library_path, test_path in zip(CORPUS_NAMES, library_paths, test_paths, strict=True)
            ),
            (".latency", work_directory / "histories", test_paths[0]),
        ],
        "sources": [
            (".suggestions", library_paths[0], "--ablate", "30"),
            (".suggestions", *sorted(RESOURCES_DIRECTORY.glob("notes/*.jsonl")), "--ablate", "8"),
        ],
        "scale": [(".scale", work_directory / "scale", test_paths[0], "--sources", *library_paths[:2])],
        "commands": [(".commands", work_directory / "scale/100000")],
        "http": [(".http_overhead",)],
        "browser": [(".browser",)],
        "soak": [(".soak",)],
        "checks": [(".checks", corpora_directory)],
        "slots": [(".slots", corpora_directory / "notes/records.unseen.jsonl")],
        "identifiers": [
            (".identifiers", Path(__file__).parent / "data/identifiers-test.txt", *test_paths),
        ],
        "readers": [(".readers", corpora_directory)],
        "entities": [
            *iter_tagger_commands("yidu", "fast", "accurate"),
            *iter_tagger_commands("cehrner", "fast"),
            (".entities", corpora_directory / "yidu"),
        ],
        "features": [(".ablation", corpora_directory / "yidu")],
        "relations": [
            (".relations", corpora_directory / "diakg", work_directory / "diakg", "--paper-cnn"),
            (".relations",),
        ],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora_directory", type=Path, metavar="DATA")
    parser.add_argument("work_directory", type=Path, metavar="WORK")
    parser.add_argument("suites", nargs="*", choices=list(build_suites(Path(), Path())), help="default: all")
    options = parser.parse_args()
    suites = build_suites(options.corpora_directory, options.work_directory)
    options.work_directory.mkdir(parents=True, exist_ok=True)
    for name in options.suites or suites:
        print(f"\n## {name}", flush=True)
        for module, *arguments in suites[name]:
            module = __package__ + module if module.startswith(".") else module
            print(f"\n    python -m {module}", *arguments, end="\n\n", flush=True)
            subprocess.run([sys.executable, "-m", module, *arguments], check=True)


if __name__ == "__main__":
    main()
