"""Measure the board. Rules and weights were tuned on the parts that --tuning scores."""

import argparse
from pathlib import Path

from .matching import matching
from .places import places
from .scale import scale
from .spikes import spikes

SECTIONS = {"places": places, "matching": matching, "spikes": spikes, "scale": scale}

parser = argparse.ArgumentParser("python -m benchmarks.board", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
parser.add_argument("--data", type=Path, required=True, help="the folder of public posts")
parser.add_argument("--tuning", action="store_true", help="score the tuning part instead")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"no section {', '.join(sorted(unknown))}")
for name in options.sections or SECTIONS:
    print(SECTIONS[name](options.data, options.tuning).markdown(), flush=True)
