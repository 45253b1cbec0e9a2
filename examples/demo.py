"""What `make demo` runs: the commands that take two samples from their files to a gRPC reply."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

JUDGMENT = os.path.relpath(Path(__file__).with_name("judgment.txt"))
CASE = os.path.relpath(Path(__file__).with_name("case.txt"))


def command(*arguments: str) -> list[str]:
    print(f"\n$ legal-keras {shlex.join(arguments)}", flush=True)
    return [sys.executable, "-m", "legal_keras", *arguments]


def run(*arguments: str) -> None:
    if status := subprocess.run(command(*arguments), check=False).returncode:
        sys.exit(status)


run("export", "indian_ner", "indian_roles", "chinese_charges")
with subprocess.Popen(command("serve", "--port", "0"), stderr=subprocess.PIPE, text=True) as server:
    try:
        for line in server.stderr:
            print(line, end="", flush=True)
            if line.startswith("Listening on "):
                address = line.split()[-1]
                break
        else:
            sys.exit("The server did not start.")
        run("ner", JUDGMENT, "--server", address)
        run("roles", JUDGMENT, "--server", address)
        run("charge", CASE, "--server", address)
        # The sample is so short that a summary of the default length would hold all of it.
        brief = ("brief", JUDGMENT, "--summary-words", "150", "--server", address)
        run(*brief, "--out", "demo.html")
        run(*brief)
    finally:
        server.terminate()
print("\nOpen demo.html in a browser to see this brief beside the judgment and its roles.")
