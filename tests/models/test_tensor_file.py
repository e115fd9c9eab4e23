import safetensors.torch
import torch

from raysum.models.tensor_file import serialized


def test_the_bytes_are_those_of_the_librarys_writer():
    torch.manual_seed(0)
    tensors = {
        "weights/é": torch.randn(3, 5).T,
        "a": torch.randn(7).bfloat16(),
        "half": torch.randn(3).half(),
        "double": torch.randn(2).double(),
        "number": torch.tensor(4),
        "none": torch.zeros(0, 3),
        "flags": torch.tensor([True, False, True]),
        **{str(dtype): torch.arange(3).to(dtype) for dtype in (torch.int32, torch.int16, torch.int8, torch.uint8)},
    }
    expected = safetensors.torch.save({name: value.contiguous() for name, value in tensors.items()})
    assert b"".join(serialized(tensors)) == expected
