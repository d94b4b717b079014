"""Saves a model with a dynamic int8 ONNX file, for Infinity: python export_onnx.py MODEL_FOLDER OUT"""

import sys
from pathlib import Path

from onnxruntime.quantization import quantize_dynamic
from optimum.onnxruntime import ORTModelForFeatureExtraction
from transformers import AutoTokenizer

source, out = sys.argv[1], Path(sys.argv[2])
ORTModelForFeatureExtraction.from_pretrained(source, export=True).save_pretrained(out)
AutoTokenizer.from_pretrained(source).save_pretrained(out)
quantize_dynamic(out / "model.onnx", out / "model_quantized.onnx")
(out / "model.onnx").unlink()
