"""Where `pl`'s modules and names lie. They share the package `pypto` with the CANN dialect, and load on use."""

_RUNTIME = "tileprobe.pl.runtime"
_UNDER_THE_HARNESS = ("runner", "tensor_spec", "golden_writer", "device_runner")

MODULES = {
    "pypto.language": "tileprobe.pl.language",
    "pypto.language.parser": "tileprobe.pl.errors",
    "pypto.language.parser.diagnostics": "tileprobe.pl.errors",
    "pypto.debug": f"{_RUNTIME}.debug",
    "pypto.jit": "tileprobe.pl.jit",
    "pypto.pypto_core": f"{_RUNTIME}.native",
    "pypto.pypto_core.passes": f"{_RUNTIME}.options",
    **dict.fromkeys(("pypto.backend", "pypto.backend.pto_backend"), f"{_RUNTIME}.backend"),
    **dict.fromkeys(("pypto.ir", "pypto.ir.pass_manager", "pypto.ir.compiled_program"), f"{_RUNTIME}.ir"),
    "pypto.ir.distributed_compiled_program": f"{_RUNTIME}.several_chips",
    "pypto.runtime.log_config": f"{_RUNTIME}.native",
    **dict.fromkeys(("simpler", "simpler.worker"), f"{_RUNTIME}.dispatch"),
    **{f"pypto.runtime.{name}": f"{_RUNTIME}.harness" for name in _UNDER_THE_HARNESS},
}

# For a module of the CANN dialect: each further name, as "module:name" or as a module.
NAMES = {
    "pypto": {
        **{name: MODULES[f"pypto.{name}"] for name in ("language", "ir", "backend", "pypto_core", "debug")},
        "passes": MODULES["pypto.pypto_core.passes"],
    },
    "pypto.runtime": {
        **dict.fromkeys(_UNDER_THE_HARNESS, f"{_RUNTIME}.harness"),
        "RunConfig": f"{_RUNTIME}.options:RunConfig",
        "DeviceTensor": f"{_RUNTIME}.arguments:DeviceTensor",
        **dict.fromkeys(("configure_log", "ensure_pto_isa_root"), f"{_RUNTIME}.options:ignored"),
        **{name: f"{_RUNTIME}.worker:{name}" for name in ("ChipWorker", "Worker", "RegistrationHandle")},
        **{
            name: f"{_RUNTIME}.harness:{name}"
            for name in ("run", "compile_program", "execute_compiled", "RunResult", "TensorSpec", "ScalarSpec")
        },
    },
}
