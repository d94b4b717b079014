"""Saves a model with a static int8 OpenVINO file: python export_openvino.py MODEL_FOLDER OUT < texts.json"""

import json
import sys
from pathlib import Path

import nncf
import openvino as ov
from sentence_transformers import SentenceTransformer

source, out = sys.argv[1:]
model = SentenceTransformer(source, backend="openvino", device="cpu")
model.save(out)
path = next(Path(out).rglob("openvino_model.xml"))
graph = ov.Core().read_model(path)
names = [each.any_name for each in graph.inputs]
encoded = [
    model.tokenizer(text, truncation=True, return_token_type_ids=True, return_tensors="np")
    for text in json.load(sys.stdin)
]
calibration = nncf.Dataset([{name: each[name] for name in names} for each in encoded])
quantized = nncf.quantize(graph, calibration, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(encoded))
# The graph still maps the old weights, so the new file is written beside them first.
draft = path.with_name("int8.xml")
ov.save_model(quantized, draft, compress_to_fp16=False)
for suffix in (".xml", ".bin"):
    draft.with_suffix(suffix).replace(path.with_suffix(suffix))
