"""Saves a model of models.py for onnxruntime-web: `export.py resnet|gpt2 WEIGHTS OUTPUT`."""

import sys
import warnings

import torch
from torch import Tensor

import models

name, source, target = sys.argv[1:]
weights = models.read_weights(source)


class Model(torch.nn.Module):
    def forward(self, *inputs: Tensor) -> Tensor:
        return getattr(models, name)(weights, *inputs)


if name == "resnet":
    example, varying = (torch.zeros(1, 3, 224, 224),), [{2: "height", 3: "width"}]
else:
    example, varying = (torch.tensor([[100]]), *torch.zeros(12, 1, 12, 100, 64)), [{}] + [{2: "positions"}] * 12
names = [f"input{index}" for index in range(len(example))]
# The tracer warns at each size that becomes a constant. Those are the weights' sizes.
warnings.simplefilter("ignore")
torch.onnx.export(Model(), example, target, input_names=names, dynamic_axes=dict(zip(names, varying)), dynamo=False)
