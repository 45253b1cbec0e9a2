"""The app's replies and memory while clients post real files without a pause. Linux.

python -m benchmarks.speed.app_load JUDGMENT.pdf... [--clients 8] [--seconds 60]
"""

import argparse
import itertools
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from benchmarks.speed.servers import free_port, memory_mib

SAMPLES = 6  # of the memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=60)
    args, port = parser.parse_args(), free_port()
    command = [sys.executable, "-m", "legal_keras", "app", f"--port={port}", "--no-browser"]
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False)

    def post(file: Path) -> int:
        return client.post("/api/brief", files={"file": (file.name, file.read_bytes())}).status_code

    def keep_posting(number: int) -> Counter[int]:
        statuses: Counter[int] = Counter()
        for file in itertools.islice(itertools.cycle(args.files), number, None):
            if time.monotonic() > end:
                break
            statuses[post(file)] += 1
        return statuses

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as app, client:
        try:
            app.stderr.readline()  # It prints its address once it listens.
            print("Each file once:", dict(Counter(map(post, args.files))))
            memory, end = [memory_mib(app.pid)], time.monotonic() + args.seconds
            with ThreadPoolExecutor(args.clients) as pool:
                counts = pool.map(keep_posting, range(args.clients))
                for _ in range(SAMPLES):
                    time.sleep(args.seconds / SAMPLES)
                    memory.append(memory_mib(app.pid))
            print("Replies by status:", dict(sum(counts, Counter())))
            print("Resident MiB:", *(f"{x:.0f}" for x in memory))
        finally:
            app.terminate()


if __name__ == "__main__":
    main()
