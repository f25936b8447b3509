"""What `help()` says about the operands and the per-call values of the built-in operators.

The fields have their sentences in the C++ catalog. An operator that adds nothing to the operands of
its family needs no entry here.
"""

from __future__ import annotations

_ROWS = "How many of the first rows a call uses. By default, all."
_COLUMNS = "How many of the first columns a call uses. By default, all."

_ELEMENTWISE = {
    "x": "The input.",
    "a": "The first input.",
    "b": "The second input, of the same size.",
    "y": "The result, which has an element for each one of the input.",
    "row": "The one row of `tile_size` elements that each row of x is combined with.",
    "weight": "A factor for each column. It exists only if `weighted` is set.",
    "valid": "How many of the first elements a call uses. By default, all.",
    "valid_rows": _ROWS,
}
_REDUCTION = {
    "x": "The input, of (rows, cols).",
    "y": "The result, which has one value for each row.",
    "valid_rows": _ROWS,
    "valid_cols": _COLUMNS,
}
_PRODUCT = {
    "A": "The left matrix, of (M, K).",
    "B": "The right matrix, of (K, N), or of (N, K) with `b_col_maj`.",
    "C": "The product, of (M, N), or of (N, M) with `c_col_maj`.",
    "valid_m": "How many of the first rows of A a call uses. By default, all.",
    "valid_k": "How many of the first terms of each sum a call uses. By default, all.",
}

_BY_OPERATOR = {
    "Broadcast": {
        "x": "One value for each row.",
        "y": "The result, of (rows, cols).",
        "valid_rows": _ROWS,
    },
    "Copy": {
        "x": "The whole tensor that is read.",
        "y": "The whole tensor that is written.",
        "in_offset": "How many elements further on in x this call starts.",
        "out_offset": "How many elements further on in y this call starts.",
        "valid": "How much of the bounded level a call copies. By default, all.",
    },
    "Decode": {
        "A": "The matrix of (M, K), which a call passes as coded rows.",
        "out": "The same matrix as plain bfloat16.",
    },
    "DepthwiseConv1d": {
        "x": "The input, of (rows, channels), with a row for each time step.",
        "weight": "The taps, of (5, channels).",
        "y": "The result, in the shape of x.",
        "valid": _ROWS,
    },
    "Dequant": {
        "x": "Bytes. Each tile has its 4-bit values, and then a bfloat16 scale for each group.",
        "y": "The `size` scaled values, as bfloat16.",
    },
    "GEMM": _PRODUCT,
    "GEMV": {
        "A": "The matrix of (M, K), or a stack of them.",
        "B": "The vector of K elements, or one for each batch.",
        "C": "The product of M elements, or one for each batch.",
        "valid_rows": "How many of the first rows of A a call uses. By default, all.",
    },
    "Gather": {
        "table": "The rows to choose from, of (table_rows, row).",
        "control": "The number of the table's row for each row of the result.",
        "y": "The chosen rows, of (rows, row).",
        "valid_rows": _ROWS,
    },
    "MHA": {
        "Q": "The queries, of (num_heads, seq_pad, d) unless they are interleaved.",
        "K": "The keys, of (num_KV_heads, kv_len, d) unless they are interleaved.",
        "V": "The values, in the shape of K.",
        "O": "The result, in the shape of Q.",
        "valid_queries": "How many of the first queries a call uses. By default, all.",
        "valid_keys": "How many of the first keys a call uses.",
        "s_q": "If a call gives it, the position at which the real queries end.",
        "s_kv": "If a call gives it, the position at which the real keys end.",
    },
    "Max": _REDUCTION,
    "Mean": _REDUCTION,
    "Q4GEMM": _PRODUCT | {"B": "The blocks that `quantize_q4` makes of a matrix of (N, K)."},
    "Q4GEMV": {
        "A": "The blocks that `quantize_q4` makes of a matrix of (M, K).",
        "B": "The vector of K elements.",
        "C": "The product, of M elements.",
    },
    "RoPE": {
        "x": "The input, of (rows, cols).",
        "angles": "A cosine and a sine for each pair. A row serves rows / angle_rows rows of x.",
        "y": "The result, in the shape of x.",
        "valid_rows": _ROWS,
        "valid_angles": "How many of the first rows of angles a call uses. By default, all.",
    },
    "Sample": {
        "logits": "One score for each token of the vocabulary.",
        "draws": "Four int32 words for each step: the bits of the float32 temperature, the top-k, "
        "and the low and high words of a uniform number of 53 bits.",
        "tokens": "The int32 token of each step, of which a call writes one.",
        "token": "The token that was drawn, as one int32.",
        "row": "The word of draws at which this call's draw starts.",
        "at": "The element of tokens that this call writes.",
    },
    "SelectiveScan": {
        "xbc": "A row for each time step, which holds x, then B and then C.",
        "dt": "The step size of each head before its bias, of (rows, heads).",
        "head": "The bias, A and D of each head, as float32 of (heads, 3).",
        "state": "S before the first row, as float32 of (heads, head_dim, state_size).",
        "y": "The result, of (rows, heads * head_dim).",
        "final": "S after the last row that the call uses.",
        "valid": _ROWS,
    },
    "Softmax": _REDUCTION
    | {
        "addend": "Float32 that is added to x first. It exists only if `has_addend` is set.",
        "y": "The result, in the shape of x.",
    },
    "Sum": _REDUCTION,
    "Transpose": {
        "x": "The matrix of (M, N), or a stack of them.",
        "y": "The matrix of (N, M), or a stack of them.",
    },
    "flm.DequantBFP": {
        "qw": "The bytes of the q4nx weights.",
        "out": "The bytes of the packed B of a ProjectionGEMM.",
    },
    "flm.ProjectionGEMM": _PRODUCT
    | {"B": "The right matrix as `pack_b` makes it, or of (N, K) with `b_col_maj`."},
}


def sentences_for(operator: str, family: str) -> dict[str, str]:
    """Returns the sentence for each operand and per-call value, by its name."""
    return ({} if family == "Operator" else _ELEMENTWISE) | _BY_OPERATOR.get(operator, {})
