"""What `import pypto` gives under `tileprobe run` and `tileprobe debug`."""

# ruff: noqa: F403

from tileprobe.pypto import absent as _absent
from tileprobe.pypto import cost_model as cost_model
from tileprobe.pypto import error as error
from tileprobe.pypto import experimental as experimental
from tileprobe.pypto import frontend as frontend
from tileprobe.pypto import operation as operation
from tileprobe.pypto import platform as platform
from tileprobe.pypto import pypto_impl as pypto_impl
from tileprobe.pypto import runtime as runtime
from tileprobe.pypto.config import *
from tileprobe.pypto.control import *
from tileprobe.pypto.converter import *
from tileprobe.pypto.cost_model import _cost_model_run_once_data_from_host as _cost_model_run_once_data_from_host
from tileprobe.pypto.element import Element as Element
from tileprobe.pypto.enums import *
from tileprobe.pypto.frontend import jit as jit
from tileprobe.pypto.logging import *
from tileprobe.pypto.memory import *
from tileprobe.pypto.operation import op_wrapper as op_wrapper
from tileprobe.pypto.ops.arithmetic import *
from tileprobe.pypto.ops.arrangement import *
from tileprobe.pypto.ops.bitwise import *
from tileprobe.pypto.ops.comparison import *
from tileprobe.pypto.ops.composed import *
from tileprobe.pypto.ops.conversion import *
from tileprobe.pypto.ops.convolution import *
from tileprobe.pypto.ops.creation import *
from tileprobe.pypto.ops.functions import *
from tileprobe.pypto.ops.gathering import *
from tileprobe.pypto.ops.matmul import *
from tileprobe.pypto.ops.quantization import *
from tileprobe.pypto.ops.random import *
from tileprobe.pypto.ops.reduction import *
from tileprobe.pypto.ops.scattering import *
from tileprobe.pypto.ops.sorting import *
from tileprobe.pypto.pass_config import *
from tileprobe.pypto.runtime import function as function
from tileprobe.pypto.symbolic_scalar import *
from tileprobe.pypto.symbolic_scalar import SymbolicScalar as SymbolicScalar
from tileprobe.pypto.tensor import Tensor as Tensor
from tileprobe.pypto.verify import *

# These hide the modules of the same names, as the vendor's do.
tensor = Tensor
element = Element
symbolic_scalar = SymbolicScalar

__getattr__ = _absent.refusing("pypto")
