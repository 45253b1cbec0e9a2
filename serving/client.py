"""A client that needs only `pip install tensorflow-serving-api`, to copy or to port.

python serving/client.py "Convicted under Section 302 of the Indian Penal Code."
"""

import argparse

import grpc
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("texts", nargs="+")
parser.add_argument("--server", default="localhost:8500")
parser.add_argument("--model", default="indian_ner")
args = parser.parse_args()

request = predict_pb2.PredictRequest()
request.model_spec.name = args.model
request.inputs["text"].dtype = "DT_STRING"
request.inputs["text"].tensor_shape.dim.add(size=len(args.texts))
request.inputs["text"].string_val.extend(text.encode() for text in args.texts)

# gRPC refuses a reply of more than 4 MB unless it is told otherwise.
with grpc.insecure_channel(args.server, [("grpc.max_receive_message_length", -1)]) as channel:
    service = prediction_service_pb2_grpc.PredictionServiceStub(channel)
    outputs = service.Predict(request, timeout=60).outputs

# Each output is a flattened [texts, width] table, and the first `count` of a row are real.
width = outputs["labels"].tensor_shape.dim[1].size
for row, count in enumerate(outputs["count"].int_val):
    for cell in range(row * width, row * width + count):
        print(
            row,
            outputs["starts"].int_val[cell],
            outputs["ends"].int_val[cell],
            outputs["labels"].string_val[cell].decode(),
            f"{outputs['scores'].float_val[cell]:.2f}",
            " ".join(outputs["texts"].string_val[cell].decode().split()),
            sep="\t",
        )
