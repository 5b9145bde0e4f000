import sys

import numpy as np

close = np.isclose(np.fromfile("y.bin", sys.argv[1]), np.fromfile("golden.bin", sys.argv[1]), 1e-3, 0)
print("PASSED!" if close.all() else "FAILED!")
