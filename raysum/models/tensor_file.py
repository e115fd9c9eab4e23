"""Writing a safetensors file one tensor at a time.

The library's own writer needs every tensor in memory at once, and then a copy of each. Under ZeRO 3 no worker has room
for that. A test checks that both writers give the same bytes.
"""

import json
from collections.abc import Iterator, Mapping

import torch
from torch import Tensor

# The library stores wider types first, so that every tensor starts on a multiple of its element's size.
_TYPES = {
    torch.int64: "I64",
    torch.float64: "F64",
    torch.float32: "F32",
    torch.int32: "I32",
    torch.bfloat16: "BF16",
    torch.float16: "F16",
    torch.int16: "I16",
    torch.int8: "I8",
    torch.uint8: "U8",
    torch.bool: "BOOL",
}


def serialized(tensors: Mapping[str, Tensor]) -> Iterator[bytes | memoryview]:
    """The file in pieces. A tensor's values aren't touched until its piece is asked for."""
    names = sorted(tensors, key=lambda name: (list(_TYPES).index(tensors[name].dtype), name))
    header, start = {}, 0
    for name in names:
        dtype, shape = tensors[name].dtype, tensors[name].shape
        end = start + shape.numel() * dtype.itemsize
        header[name] = {"dtype": _TYPES[dtype], "shape": list(shape), "data_offsets": [start, end]}
        start = end
    text = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
    text += b" " * (-len(text) % 8)
    yield len(text).to_bytes(8, "little") + text
    for name in names:
        yield tensors[name].detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data
