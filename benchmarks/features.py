"""What `python -m benchmarks` measures, and at which sizes."""

from benchmarks import distances, files, search, training
from dcscr_nb import bench
from dcscr_nb.bench import Feature

FEATURES = {
    "startup": Feature(files.startup, "", 0, 0),
    "listing": Feature(files.listing, "files", 5000, 50_000),
    "decoding": Feature(files.decoding, "frames", 30, 300),
    "encoding": Feature(files.encoding, "images", 16, 96),
    "pair": bench.FEATURES["pair"]._replace(trials=distances.one_pair),
    "all-pairs": bench.FEATURES["all-pairs"]._replace(trials=distances.all_pairs),
    "admm": Feature(distances.admm, "pairs", 324, 3240),
    "verification": Feature(distances.verification, "pairs", 100, 500),
    "metrics": Feature(distances.metrics, "gallery sets", 4, 40),
    "fit": Feature(distances.classifiers, "gallery sets", 4, 40),
    "dcscr": Feature(training.dcscr_training, "frames", 32, 320),
    "mildis": Feature(training.mildis_training, "steps", 10, 100),
    "bags": Feature(training.bags, "frame pairs", 1800, 18_000),
    "search": Feature(search.search, "gallery sets", 100, 1000),
    "gallery": Feature(search.gallery, "sets", 1000, 10_000),
    "enrolment": Feature(search.enrolment, "sets", 10, 100),
    "reports": Feature(training.reports, "sets", 30, 300),
}
