"""What `oracle.py` tries in NumPy."""

import copy  # noqa: F401
import io
import math

import ml_dtypes  # noqa: F401
import numpy as np


def make(drawn, dtype, wide, step, axes):
    array = np.array(drawn.tolist(), dtype)
    return (array.astype("float64") if wide else array)[..., ::step].transpose(axes)


def integers(drawn):
    return np.array(drawn.tolist())


def bits(result):
    return repr(result), np.asarray(result).dtype, np.asarray(result).strides, np.asarray(result).tobytes()


def numbers(result):
    return np.asarray(result).astype("float64").ravel().tolist()


def through_a_file(array):
    np.save(file := io.BytesIO(), array)
    file.seek(0)
    return np.load(file).view(array.dtype)


def by_rows(x, v):
    out = np.empty_like(x)
    for i, row in enumerate(x):
        out[i] = (row - row.mean()) / np.sqrt(row.var() + 0.001) * v + row.std() + max(row)
    return out


def by_elements(x, w):
    out = np.zeros((len(x), w.shape[1]), x.dtype)
    for i, j in np.ndindex(out.shape):
        total = x.dtype.type(0)
        for a, b in zip(x[i], w[:, j], strict=True):
            total += a * b
        out[i, j] = math.tanh(total / 3) + 0.1 * abs(total) ** 2
    return out


UNARY = """
    abs negative exp exp2 expm1 reciprocal sign sin cos tan sinh cosh tanh arctan arcsinh floor ceil trunc rint round
    square signbit isnan isinf isfinite logical_not deg2rad nan_to_num sum mean prod max min argmax argmin var std any
    all copy tril triu sort argsort ravel cumsum linalg.norm flip transpose ascontiguousarray array zeros_like diff
"""
POSITIVE = "log log2 log10 log1p sqrt"
BINARY = """
    add subtract multiply divide maximum minimum fmax fmin arctan2 hypot copysign fmod remainder less less_equal greater
    greater_equal equal not_equal logaddexp logical_and logical_or logical_xor dot inner outer append
"""
ALONG = "sum mean prod max min argmax argmin var std cumsum cumprod sort argsort linalg.norm"
OTHERS = """
    np.logaddexp.reduce(x, axis=1, keepdims=True), np.logaddexp.reduce(x)
    x * 0.1 + 0.3, 0.7 - x, 0.7 / x, x / 3, x ** 2, x ** 3, abs(x) ** 0.5, abs(x) ** 1.7, 2 ** x, x * np.float32(0.5)
    x.clip(-0.3, 0.4), np.clip(x, None, y), np.where(x > 0, x, 0.1), np.maximum(x, 0), np.full(n, 0.1, x.dtype) * v
    x += y; x *= 0.3; np.exp(x, out=x); np.multiply(y, v, out=y, where=y > 0); x, y
    x[1] = v; x[:, 2] *= 0.3; x[0, 0] = 0.1; x[3].fill(0.3); np.copyto(y, v); x, y
    a = (x > 0).astype("int32") * 7 - 3; a // 2, a % 3, a & 6, a << 2, ~a, a / 2, a.sum(0), a[0, 0] * 3 >> 1
    (x > 0) & (y > 0), (x > 0) | (y > 0), (x > 0) ^ (y > 0), ~(x > 0), (x > 0).sum(), (x > 0) * y
    (x * 8).astype("int32"), x.astype("float64"), x.astype(bool), np.rint(x * 4).clip(-3, 3).astype("int8")
    t.sum((1, 3)), t.mean((0, 2), keepdims=True), t.var((1, 2), ddof=1), t.max(-1, initial=0.5), v.mean(0)
    x.argsort(0), x.argmax(1), np.sort(x)[:, ::-1][:, :2], np.take_along_axis(x, np.argsort(-x, kind="stable"), 1)
    x @ w, x @ v, v @ w, v @ v, t @ w, t @ t.swapaxes(2, 3), x.dot(w), np.dot(t, w), np.multiply.outer(v, x)
    np.tensordot(t, x), np.tensordot(t, w, (3, 0)), np.vdot(x, y)
    a = t.astype("float64"); np.einsum("abmn,nk->akbm", a, w), np.einsum("...mn,...cn", a, a), np.einsum("abmn->nb", a)
    a = x.astype("float64"); np.einsum("mn,mn->m", a, y), np.einsum("ii", a[:4, :4]), np.einsum("mn,nk,n->km", a, w, v)
    np.concatenate([x, y * 2], 1), np.stack([x, y], axis=1), np.vstack([x, v]), np.roll(x, 2, 1), np.tile(x, (2, 3))
    x.T.reshape(-1), x.flatten("F"), x.repeat(2, 1), copy.deepcopy(x), np.diag(v), *np.split(t, 2, 1)
    np.pad(x, ((1, 2), (0, 1))), np.pad(x, 1, constant_values=0.3), np.pad(x, 2, "reflect")
    np.broadcast_to(v, (3, n)) + 1, np.hstack([x, y]), np.column_stack([v, v]), np.concatenate([x, v], None)
    x[i], x[:, j], x[i, 1], x[i, i % n], x[x > 0], x.take(i, 0), np.take(x, j), x[[0, 2]], x[i[0]], x[1, 2]
    x[[2, 0]] = v; x[y > 1] = 0.3; np.add.at(y, i, v); np.put_along_axis(w, np.array([[0] * k]), 0.7, 0); x, y, w
    a = r(40, 30); b = a * 0.7; b[:, ::2] = a[:, 1::2] / 3; b[:, 1::2] = a[:, ::2]; b + 0.1
    a = r(40, 30); a[a > 0] = 0.3; a[a < -0.1] *= 0.7; a
    np.vectorize(math.erf)(x / 3), np.frompyfunc(math.erf, 1, 1)(x * 3).astype("float64") * y
    through_a_file(x / 3) + y, np.frombuffer((y / 3).tobytes(), y.dtype), np.float64(x / 7) * y
"""
# The scalars of ml_dtypes can have no subclass.
OF_SCALARS = """
    x / (abs(x).max().item() / 127), x * float(y[0, 0] / 3), np.array([[a * 2 for a in row] for row in x])
    np.array([x.sum(), 0.5, y[0, 0]]), np.stack([row.max() for row in x]), np.asarray([v, v * 3], "float64")
    by_rows(x, v)
    by_elements(x, w)
"""
EXPRESSIONS = [
    *(f"np.{name}(x)" for name in UNARY.split()),
    *(f"np.{name}(abs(x))" for name in POSITIVE.split()),
    *(f"np.{name}(x, v)" for name in BINARY.split()),
    *(f"np.{name}(t, axis=1 + m % 3)" for name in ALONG.split()),
    *(line.strip() for line in OTHERS.strip().splitlines()),
]
CASES = [(expression, dtype) for expression in EXPRESSIONS for dtype in ("float32", "float16", "bfloat16")]
CASES += [(line.strip(), dtype) for line in OF_SCALARS.strip().splitlines() for dtype in ("float32", "float16")]
