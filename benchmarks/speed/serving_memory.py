"""The embedded server's peak memory, when 68 clients each send it 10 MB at once. Linux.

    python -m benchmarks.speed.serving_memory --data DATA

Each protocol gets a new server with `indian_ner`, and each client waits for its answer or refusal.
It exits with 1 if the peak reaches 3 GiB, if no request is answered, or if one fails in any other
way than by finding the queue full or by its `--timeout`.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2

import legal_keras as lk
from benchmarks.speed.servers import free_port, memory_mib, served
from recipes.judgments import read_judgments

CLIENTS, TEXT_BYTES, LIMIT_MIB = 68, 10_000_000, 3 * 1024
ANSWERED, REFUSED, LEFT = "answered", "refused", "left waiting"


def grpc_sender(address: str, text: str, timeout: float) -> Callable[[], str]:
    """A function that sends the text on a connection of its own, and returns the outcome."""
    request = predict_pb2.PredictRequest(model_spec={"name": "model"})
    request.inputs["text"].CopyFrom(tf.make_tensor_proto([text]))
    message = request.SerializeToString()
    options = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]

    def send() -> str:
        with grpc.insecure_channel(address, options) as channel:
            predict = channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
            try:
                predict(message, timeout)
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                    return LEFT
                return REFUSED if "is full" in error.details() else error.details()
        return ANSWERED

    return send


def rest_sender(port: int, text: str, timeout: float) -> Callable[[], str]:
    """The same as `grpc_sender`, over REST."""
    body = json.dumps({"inputs": [text]}, ensure_ascii=False).encode()

    def send() -> str:
        with closing(HTTPConnection("127.0.0.1", port, timeout)) as connection:
            connection.request("POST", "/v1/models/model:predict", body)
            try:
                error = json.load(connection.getresponse()).get("error")
            except TimeoutError:
                return LEFT
        return ANSWERED if error is None else REFUSED if "is full" in error else error

    return send


def measure(folder: Path, protocol: str, text: str, timeout: float) -> bool:
    """Prints one protocol's figures, and returns whether they meet the target."""
    rest_port = free_port()
    with (
        served(folder, "model", folder.parent / "log", rest_port) as (address, process),
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        if protocol == "REST":
            send = rest_sender(rest_port, text, timeout)
        else:
            send = grpc_sender(address, text, timeout)
        idle, began = memory_mib(process), time.perf_counter()
        outcomes = Counter(pool.map(lambda _: send(), range(CLIENTS)))
        peak, seconds = memory_mib(process, "VmHWM"), time.perf_counter() - began
    print(f"{protocol}: {idle:,.0f} MiB before, {peak:,.0f} MiB at the peak, {seconds:.0f} s")
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()), flush=True)
    return peak < LIMIT_MIB and set(outcomes) - {REFUSED, LEFT} == {ANSWERED}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--protocol", choices=["gRPC", "REST"], help="By default, both.")
    parser.add_argument("--timeout", type=float, default=3600, help="Seconds that a client waits.")
    args = parser.parse_args()

    joined, judgments = bytearray(), cycle(read_judgments(args.data, held_out=True))
    while len(joined) < TEXT_BYTES:
        joined += f"{next(judgments).text}\n\n".encode()
    text = joined[:TEXT_BYTES].decode(errors="ignore")  # The last character may be cut.

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "served")
        lk.load("indian_ner").export(folder / "model")
        protocols = [args.protocol] if args.protocol else ["gRPC", "REST"]
        results = [measure(folder, protocol, text, args.timeout) for protocol in protocols]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
