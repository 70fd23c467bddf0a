"""The CPU time of exporting a saved result as xlsx: python benchmarks/workbook.py DIR"""

import sys
import tempfile
import time
from pathlib import Path

import wenju

if __name__ == "__main__":
    result = wenju.load(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        result.export(Path(folder, "export.xlsx"))
        print(f"{len(result.ids):,} rows in {time.process_time() - start:.1f} s of CPU")
