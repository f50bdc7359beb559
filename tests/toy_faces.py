"""Tiny ONNX models that stand in for YuNet and SFace, and need no photo of anyone.

To these models, a face is a bright square of 48 pixels in a black frame of 320, and a person is a
colour. The chapters on finding faces and on face networks run them through OpenCV too, which shows
that their signatures are right.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dcscr_nb.extras import require
from dcscr_nb.io.faces import FILES
from dcscr_nb.sets import Array

_COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


def toy_frame(*people: str) -> Array:
    """Return a frame that shows up to three of red, green and blue, from left to right."""
    frame = np.zeros((96, 320, 3), dtype=np.uint8)
    for place, person in enumerate(people):
        frame[16:64, 32 + 96 * place : 80 + 96 * place] = _COLOURS[person]
    return frame


class _Graph:
    """An ONNX model, written one operation at a time."""

    def __init__(self) -> None:
        self.onnx = require("onnx", "dev")
        self.nodes: list[Any] = []
        self.weights: list[Any] = []

    def add(self, operation: str, *inputs: str | Array, name: str = "", **attributes: Any) -> str:
        name = name or f"node{len(self.nodes)}"
        names = [x if isinstance(x, str) else f"{name}.{n}" for n, x in enumerate(inputs)]
        for value, key in zip(inputs, names, strict=True):
            if not isinstance(value, str):
                typed = value.astype(np.float32 if value.dtype.kind == "f" else np.int64)
                self.weights.append(self.onnx.numpy_helper.from_array(typed, key))
        self.nodes.append(self.onnx.helper.make_node(operation, names, [name], **attributes))
        return name

    def save(self, path: Path, shape: Sequence[int | str], outputs: Mapping[str, Any]) -> None:
        make = self.onnx.helper
        first, *others = (
            make.make_tensor_value_info(name, self.onnx.TensorProto.FLOAT, dims)
            for name, dims in {"input": shape, **outputs}.items()
        )
        graph = make.make_graph(self.nodes, "toy", [first], others, self.weights)
        model = make.make_model(graph, ir_version=7, opset_imports=[make.make_opsetid("", 11)])
        self.onnx.save(model, path)


def write_toy_detector(path: Path) -> None:
    """Write a model that finds bright squares of 96 pixels, and answers as YuNet does."""
    graph, outputs = _Graph(), {}
    cells = graph.add("AveragePool", "input", kernel_shape=[8, 8], strides=[8, 8])
    points = np.array([48, 48, 0, 0, 30, 36, 66, 36, 48, 54, 34, 72, 62, 72])
    tint = np.random.default_rng(0).uniform(-2e-4, 2e-4, (14, 3, 1, 1))  # So that colours matter.
    for stride in (8, 16, 32):
        step = stride // 8
        window = {
            "kernel_shape": [12, 12],
            "strides": [step] * 2,
            "pads": [0, 0, 12 - step, 12 - step],
        }
        colour = graph.add("AveragePool", cells, count_include_pad=1, **window)  # type: ignore[arg-type]
        score = graph.add("Div", graph.add("ReduceMax", colour, axes=[1]), np.array([255.0]))
        bias = points / stride
        bias[2:4] = np.log(96 / stride)
        box, marks = (graph.add("Conv", colour, tint[rows], bias[rows]) for rows in np.s_[:4, 4:])
        for kind, maps, width in [
            ("cls", score, 1),
            ("obj", score, 1),
            ("bbox", box, 4),
            ("kps", marks, 10),
        ]:
            turned = graph.add("Transpose", maps, perm=[0, 2, 3, 1])
            name = graph.add("Reshape", turned, np.array([1, -1, width]), name=f"{kind}_{stride}")
            outputs[name] = [1, (640 // stride) ** 2, width]
    graph.save(path, [1, 3, 640, 640], outputs)


def write_toy_network(
    path: Path, shape: Sequence[int | str] = (1, 3, 112, 112), seed: int = 0
) -> Array:
    """Write a model that multiplies the mean colour by a matrix (3, 128), and return that."""
    graph, matrix = _Graph(), np.random.default_rng(seed).standard_normal((3, 128))
    colour = graph.add("ReduceMean", "input", axes=[2, 3] if shape[1] == 3 else [1, 2], keepdims=0)
    graph.save(path, shape, {graph.add("MatMul", colour, matrix): [shape[0], 128]})
    return matrix


def toy_face_model(folder: Path) -> str:
    """Put both models in a folder, under the real ones' names, and return the backbone's name."""
    folder.mkdir(parents=True, exist_ok=True)
    write_toy_detector(folder / FILES["faces"][0])
    write_toy_network(folder / FILES["faces"][1])
    return f"faces:{folder}"
