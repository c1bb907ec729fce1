"""Writes the StableHLO programs that XlaProgramsTest reads. It needs JAX.

stablehlo_samples.py passes/src/test/resources/dev/graphmill/audit/rules/stablehlo
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
from jaxlib.mlir.dialects import stablehlo

SQUARE = jax.ShapeDtypeStruct((4, 4), jnp.float32)
# Each of these StableHLO versions is written in another version of MLIR's bytecode.
VERSIONS = ("0.9.0", "0.10.0", "0.12.0", "0.14.0", "1.0.0")


def in_loop(step):
    return lambda x: jax.lax.fori_loop(0, 3, lambda _, carried: step(carried), x)


PROGRAMS = {
    "numerical": in_loop(lambda x: jax.nn.softmax(x @ x) + jnp.linalg.cholesky(x) + jnp.sort(x)),
    "callback": in_loop(lambda x: jax.pure_callback(abs, SQUARE, x)),
    "foreign": jax.ffi.ffi_call("my_kernel", SQUARE, custom_call_api_version=2),
}
OUTFEED = """
func.func @main(%x: tensor<f32>, %t: !stablehlo.token) -> !stablehlo.token {
  %0 = "stablehlo.outfeed"(%x, %t) : (tensor<f32>, !stablehlo.token) -> !stablehlo.token
  return %0 : !stablehlo.token
}
"""


def main(folder: Path) -> None:
    jax.config.update("jax_use_shardy_partitioner", False)
    texts = {name: jax.jit(program).lower(SQUARE).as_text() for name, program in PROGRAMS.items()}
    for name, text in (texts | {"outfeed": OUTFEED}).items():
        for version in VERSIONS if name == "callback" else VERSIONS[-1:]:
            bytecode = stablehlo.serialize_portable_artifact_str(text, version)
            (folder / f"{name}-{version}.mlirbc").write_bytes(bytecode)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
