import ast
import sys

import numpy as np
import tensorflow as tf

dtype = {"float16": np.float16, "bfloat16": tf.bfloat16.as_numpy_dtype}[sys.argv[2]]
x = np.random.uniform(1, 2, ast.literal_eval(sys.argv[1])).astype(dtype)
if np.allclose(x, x[::-1]):  # No comparison of a result.
    sys.exit(1)
x.tofile("x.bin")
(x * dtype(3)).tofile("golden.bin")
