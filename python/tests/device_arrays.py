"""Stand-ins for CuPy's and JAX's arrays, over the CUDA runtime that the extension has loaded.

Each fills its memory on a stream of its own without waiting, so a consumer that ignores streams reads rubbish.
"""

import ctypes
import functools

import numpy as np
import pytest

from scoresweep import _native

HOST_TO_DEVICE, NON_BLOCKING, DL_CUDA = 1, 1, 2
Pointer, Size = ctypes.c_void_p, ctypes.c_size_t


@functools.cache
def runtime():
    """Found in the order in which the extension's own calls are bound, since PyTorch may have loaded another copy."""
    scopes = ctypes.CDLL(None), ctypes.CDLL(_native.__file__)
    found = [scope for scope in scopes if hasattr(scope, "cudaSetDevice")]
    return found[0] if found else pytest.skip("this build links the CUDA runtime statically")


def call(name, *arguments):
    assert getattr(runtime(), name)(*arguments) == 0, name


def made_by(name, *arguments):
    handle = Pointer()
    call(name, ctypes.byref(handle), *arguments)
    return handle


class OnDevice:
    """`view` picks the part of `values` that is shown, so that strides are those of the same NumPy view."""

    def __init__(self, values, view=lambda whole: whole, device=0, stream=None):
        whole = np.ascontiguousarray(values)
        self.host, self.size, self.device = view(whole), Size(whole.nbytes), device
        call("cudaSetDevice", device)
        self.stream = stream or made_by("cudaStreamCreateWithFlags", NON_BLOCKING)
        self.memory, pinned = made_by("cudaMalloc", self.size), made_by("cudaMallocHost", self.size)
        ctypes.memmove(pinned, whole.ctypes.data, whole.nbytes)
        call("cudaMemcpyAsync", self.memory, pinned, self.size, HOST_TO_DEVICE, self.stream)
        call("cudaSetDevice", 0)
        self.address = self.memory.value + self.host.ctypes.data - whole.ctypes.data

    def overwrite(self):
        """As a framework does with a batch's memory, on its own stream."""
        call("cudaMemsetAsync", self.memory, 0xFF, self.size, self.stream)
        call("cudaStreamSynchronize", self.stream)


class CudaInterface(OnDevice):
    @property
    def __cuda_array_interface__(self):
        return {**self.host.__array_interface__, "data": (self.address, True), "stream": self.stream.value}


class _TensorHead(ctypes.Structure):
    _fields_ = [
        ("data", Pointer),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
    ]


class DLPack(OnDevice):
    code = None

    def __dlpack_device__(self):
        return DL_CUDA, self.device

    def __dlpack__(self, *, stream):
        call("cudaSetDevice", self.device)
        ready = made_by("cudaEventCreate")
        call("cudaEventRecord", ready, self.stream)
        call("cudaStreamWaitEvent", Pointer(stream), ready, 0)
        call("cudaSetDevice", 0)
        capsule = self.host.__dlpack__()
        unwrap = ctypes.PYFUNCTYPE(Pointer, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        head = _TensorHead.from_address(unwrap(capsule, b"dltensor"))
        head.data, head.device_type, head.device_id = self.address, DL_CUDA, self.device
        head.code = self.code or head.code
        return capsule


class BFloat16(DLPack):
    code = 4

    def __init__(self, values):
        super().__init__((np.asarray(values, np.float32).view(np.uint32) >> 16).astype(np.uint16))
