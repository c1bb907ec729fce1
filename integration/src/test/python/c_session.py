"""Loads and calls a SavedModel through TensorFlow's C API, which has the loader of a server."""

import ctypes
from collections.abc import Mapping, Sequence
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

LIBRARY = ctypes.CDLL(str(Path(tf.__file__).with_name("libtensorflow_cc.so.2")))
STRING_BYTES = 24  # of a TF_TString


class RefusedError(Exception):
    """TensorFlow did not load the model, or did not answer."""


class Port(ctypes.Structure):
    _fields_ = (("node", c_void_p), ("index", c_int))


def call(name: str, *arguments: object, returns: Any = c_void_p) -> Any:
    function = getattr(LIBRARY, name)
    function.restype = returns
    result = function(*arguments)
    return c_void_p(result) if returns is c_void_p else result


def checked(name: str, *arguments: object) -> Any:
    status = call("TF_NewStatus")
    result = call(name, *arguments, status)
    if call("TF_GetCode", status, returns=c_int):
        raise RefusedError(call("TF_Message", status, returns=c_char_p).decode(errors="replace"))
    return result


def to_tensor(value: np.ndarray) -> Any:
    dtype, shape = tf.as_dtype(value.dtype), (c_int64 * value.ndim)(*value.shape)
    size = value.size * STRING_BYTES if dtype == tf.string else value.nbytes
    tensor = call("TF_AllocateTensor", dtype.as_datatype_enum, shape, value.ndim, c_size_t(size))
    data = call("TF_TensorData", tensor)
    if dtype != tf.string:
        ctypes.memmove(data, value.tobytes(), size)
        return tensor
    for index, text in enumerate(value.flat):
        place = c_void_p(data.value + index * STRING_BYTES)
        call("TF_StringInit", place)
        call("TF_StringCopy", place, text, c_size_t(len(text)))
    return tensor


def to_floats(tensor: Any) -> np.ndarray | None:
    if call("TF_TensorType", tensor, returns=c_int) != tf.float32.as_datatype_enum:
        return None
    axes = range(call("TF_NumDims", tensor, returns=c_int))
    size = call("TF_TensorByteSize", tensor, returns=c_size_t)
    values = np.frombuffer(ctypes.string_at(call("TF_TensorData", tensor), size), "float32")
    return values.reshape([call("TF_Dim", tensor, axis, returns=c_int64) for axis in axes])


def run_unimported(graph: bytes, feed: str, value: np.ndarray, fetch: str) -> None:
    """Hands a graph straight to a session, as a server does. `Session` imports it first."""
    session = checked("TF_NewDeprecatedSession", call("TF_NewSessionOptions"))
    try:
        checked("TF_ExtendGraph", session, graph, c_size_t(len(graph)))
        fed = ((c_char_p * 1)(feed.encode()), (c_void_p * 1)(to_tensor(value)), 1)
        fetched = ((c_char_p * 1)(fetch.encode()), (c_void_p * 1)(), 1)
        checked("TF_Run", session, None, *fed, *fetched, None, 0, None)
    finally:
        checked("TF_DeleteDeprecatedSession", session)


class Session:
    def __init__(self, folder: Path) -> None:
        self.graph, stored = call("TF_NewGraph"), call("TF_NewBuffer")
        where = (bytes(folder), (c_char_p * 1)(b"serve"), 1)
        options = call("TF_NewSessionOptions")
        self.session = checked(
            "TF_LoadSessionFromSavedModel", options, None, *where, self.graph, stored
        )
        meta = MetaGraphDef.FromString(ctypes.string_at(*(c_size_t * 2).from_address(stored.value)))
        self.signatures = {
            name: signature
            for name, signature in meta.signature_def.items()
            if not name.startswith("__saved_model_")
        }

    def ports(self, names: Sequence[str]) -> Any:
        ports = (Port * len(names))()
        for port, name in zip(ports, names, strict=True):
            node, _, index = name.partition(":")
            port.node = call("TF_GraphOperationByName", self.graph, node.encode())
            port.index = int(index or 0)
            if not port.node:
                raise RefusedError(f"there is no tensor '{name}'")
        return ports

    def run(self, name: str, request: Mapping[str, np.ndarray]) -> list[np.ndarray | None]:
        """The outputs in the order of their keys; None for one that is no float."""
        signature = self.signatures[name]
        feeds = self.ports([signature.inputs[key].name for key in request])
        values = (c_void_p * len(request))(*map(to_tensor, request.values()))
        fetches = self.ports([signature.outputs[key].name for key in sorted(signature.outputs)])
        results = (c_void_p * len(fetches))()
        fed, fetched = (feeds, values, len(feeds)), (fetches, results, len(fetches))
        checked("TF_SessionRun", self.session, None, *fed, *fetched, None, 0, None)
        return [to_floats(c_void_p(result)) for result in results]

    def made_up_request(self, name: str) -> dict[str, np.ndarray]:
        """The same values for the same inputs, with 2 for a size that is not stated."""
        random, request = np.random.default_rng(0), {}
        for key, info in sorted(self.signatures[name].inputs.items()):
            shape = [2 if dim.size < 0 else dim.size for dim in info.tensor_shape.dim]
            dtype = tf.as_dtype(info.dtype or tf.float32).base_dtype
            request[key] = (
                np.full(shape, b"", object)
                if dtype == tf.string
                else np.asarray(random.random(shape)).astype(dtype.as_numpy_dtype)
            )
        return request
