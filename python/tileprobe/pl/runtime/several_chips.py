"""`pypto.ir.distributed_compiled_program`. A harness for one chip imports it too, to ask what it has been given."""

from tileprobe.pl.runtime.internals import internals_of


class DistributedCompiledProgram:
    """No program is one."""

    from_dir = internals_of("DistributedCompiledProgram")("from_dir")


__getattr__ = internals_of("pypto.ir.distributed_compiled_program")
