"""A client that needs only `pip install tensorflow-serving-api`, to copy or to port.

python serving/client.py "Convicted under Section 302 of the Indian Penal Code."
python serving/client.py --model chinese_charges "被告人某甲窃取他人手机一部。"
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
    outputs = service.Predict(request, timeout=600).outputs

# Each output is a flattened [texts, width] table, and the first `count` of a row are real.
width = outputs["scores"].tensor_shape.dim[1].size
for row, count in enumerate(outputs["count"].int_val):
    for cell in range(row * width, row * width + count):
        score = f"{outputs['scores'].float_val[cell]:.2f}"
        if "charges" in outputs:
            charge, articles = (outputs[name].string_val[cell] for name in ("charges", "articles"))
            print(row, charge.decode(), score, articles.decode(), sep="\t")
        else:
            start, end = (outputs[name].int_val[cell] for name in ("starts", "ends"))
            label, text = (outputs[name].string_val[cell].decode() for name in ("labels", "texts"))
            print(row, start, end, label, score, " ".join(text.split()), sep="\t")
