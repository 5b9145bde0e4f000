"""`pypto.experimental`."""

from tileprobe.pypto import absent as _absent
from tileprobe.pypto.config import get_operation_options as get_operation_options
from tileprobe.pypto.config import set_operation_options as set_operation_options
from tileprobe.pypto.ops.composed import nop as nop
from tileprobe.pypto.ops.composed import online_softmax as online_softmax
from tileprobe.pypto.ops.composed import online_softmax_update as online_softmax_update
from tileprobe.pypto.ops.gathering import gather_in_l1 as gather_in_l1
from tileprobe.pypto.ops.gathering import gather_in_ub as gather_in_ub
from tileprobe.pypto.ops.matmul import transposed_batchmatmul as transposed_batchmatmul

__getattr__ = _absent.refusing("pypto.experimental")
