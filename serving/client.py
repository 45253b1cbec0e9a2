"""A client that needs only `pip install tensorflow-serving-api`, to copy or to port.

python serving/client.py "Convicted under Section 302 of the Indian Penal Code."
python serving/client.py --model chinese_charges "被告人某甲窃取他人手机一部。"
python serving/client.py --model chinese_charges --defendant 某甲 --defendant 某乙 "某甲窃取……"
"""

import argparse

import grpc
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("texts", nargs="+")
parser.add_argument("--server", default="localhost:8500")
parser.add_argument("--model", default="indian_ner")
parser.add_argument("--defendant", action="append", help="a defendant's name; repeat it for each")
args = parser.parse_args()

request = predict_pb2.PredictRequest()
request.model_spec.name = args.model
inputs = {"text": args.texts}
if args.defendant:  # Each text gets one string, with a line for each name.
    request.model_spec.signature_name = "defendants"
    inputs["defendants"] = ["\n".join(args.defendant)] * len(args.texts)
for name, strings in inputs.items():
    request.inputs[name].dtype = "DT_STRING"
    request.inputs[name].tensor_shape.dim.add(size=len(strings))
    request.inputs[name].string_val.extend(string.encode() for string in strings)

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

# A charge model also says why a case has no charge, and what each defendant's own charges are.
if "defendants" in outputs:
    for row, reason in enumerate(outputs["reason"].string_val):
        if reason:
            print(row, f"no charge: {reason.decode()}", sep="\t")
    _, places, width = (dim.size for dim in outputs["defendant_scores"].tensor_shape.dim)
    for place, count in enumerate(outputs["defendant_count"].int_val):  # flattened [texts, places]
        name = outputs["defendants"].string_val[place].decode()
        for cell in range(place * width, place * width + count):
            charge = outputs["defendant_charges"].string_val[cell].decode()
            score = f"{outputs['defendant_scores'].float_val[cell]:.2f}"
            articles = outputs["defendant_articles"].string_val[cell].decode()
            print(place // places, charge, score, articles, name, sep="\t")
