"""Counts the inspection's misses and false alarms over many generated scans of each kind.

RECON_PROGRAM=build/bin/recon python tests/benchmark/inspection.py [SEEDS [KIND...]]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("support", "end_to_end/inspection")]
from kinds import FLAWED, SOUND
from shadows import Trial, reconstruct

NOISES = (0, 0.005, 0.02)


def failures(kind, seeds):
    for seed in range(seeds):
        for noise in NOISES:
            trial = Trial(np.random.default_rng(seed), noise)
            images, is_right = kind(trial)
            with tempfile.TemporaryDirectory() as folder:
                trial.save(Path(folder), images)
                found = reconstruct(Path(folder), "volume.size=[8,8,1]")
            if not is_right(found):
                print(f"  seed {seed}, noise {noise}: {found.error.strip() or found.report['inspection']}")
                yield seed


def main():
    seeds, chosen = int(sys.argv[1]) if sys.argv[1:] else 10, sys.argv[2:]
    for title, kinds in (("false alarms", SOUND), ("misses", FLAWED)):
        counts = []
        for kind in kinds:
            if not chosen or kind.__name__ in chosen:
                counts.append(len(list(failures(kind, seeds))))
                print(f"{kind.__name__}: {counts[-1]} {title}", flush=True)
        print(f"{sum(counts)} {title} in {len(counts) * seeds * len(NOISES)} scans")


if __name__ == "__main__":
    main()
