"""The fast engine: BERT-style encoders built straight from their weights and run by OpenVINO."""
