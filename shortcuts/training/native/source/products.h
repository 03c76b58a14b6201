// The one matrix product behind the linear maps, attention and Muon.
//
// An entry of the left factor is broadcast, and multiplies vectors along a row of the right factor. So the left
// factor may have any layout and needs no padding, and no sum runs across lanes.
#pragma once

#include "matrices.h"

struct LeftFactor {
    const float* data;
    long row_stride, column_stride;

    LeftFactor from(long row, long column = 0) const {
        return {data + row * row_stride + column * column_stride, row_stride, column_stride};
    }
};

inline LeftFactor plain(Matrix m) { return {m.data, m.stride, 1}; }
inline LeftFactor transposed(Matrix m) { return {m.data, 1, m.stride}; }

enum Mode { ASSIGN, ADD };

// ROWS x VECTORS sums stay in registers for the whole of the inner dimension.
template <long ROWS, long VECTORS>
[[gnu::always_inline]] inline void multiply_tile(Matrix out, Mode mode, LeftFactor left, Matrix right, long inner,
                                                 const float* bias) {
    vec sums[ROWS][VECTORS];
#pragma GCC unroll 8
    for (long r = 0; r < ROWS; r++)
#pragma GCC unroll 8
        for (long v = 0; v < VECTORS; v++) sums[r][v] = bias ? splat(bias[r]) : vec{};
    for (long k = 0; k < inner; k++) {
#pragma GCC unroll 8
        for (long r = 0; r < ROWS; r++)
#pragma GCC unroll 8
            for (long v = 0; v < VECTORS; v++) sums[r][v] += *left.from(r, k).data * load(right[k] + v * LANES);
    }
#pragma GCC unroll 8
    for (long r = 0; r < ROWS; r++)
#pragma GCC unroll 8
        for (long v = 0; v < VECTORS; v++) {
            float* to = out[r] + v * LANES;
            store(to, mode == ADD ? load(to) + sums[r][v] : sums[r][v]);
        }
}

// All the rows of a strip that is VECTORS wide, in the tallest tiles that fit the registers.
template <long VECTORS, long ROWS = (VECTORS == 1 || REGISTERS == 32) ? 8 : 4>
inline void multiply_strip(Matrix out, Mode mode, LeftFactor left, Matrix right, long rows, long inner,
                           const float* bias = nullptr) {
    long row = 0;
    for (; row + ROWS <= rows; row += ROWS)
        multiply_tile<ROWS, VECTORS>(out.from(row), mode, left.from(row), right, inner, bias ? bias + row : bias);
    if constexpr (ROWS > 1)
        if (row < rows)
            multiply_strip<VECTORS, ROWS == 8 ? 4 : 1>(out.from(row), mode, left.from(row), right, rows - row, inner,
                                                       bias ? bias + row : bias);
}

// out (rows, columns) becomes, or gains, left (rows, inner) * right (inner, columns), plus a bias for each row.
[[gnu::noinline]] inline void multiply(Matrix out, Mode mode, LeftFactor left, Matrix right, long rows, long columns,
                                       long inner, const float* bias = nullptr) {
    constexpr long MOST_INNER = 128;  // a strip of the right factor then stays in the first cache
    for (; inner > MOST_INNER; inner -= MOST_INNER) {
        multiply(out, mode, left, right, rows, columns, MOST_INNER, bias);
        left = left.from(0, MOST_INNER), right = right.from(MOST_INNER), mode = ADD, bias = nullptr;
    }
    for (long remaining = divide_up(columns, LANES); remaining > 0;) {
        long vectors = remaining == 4 ? 2 : least(remaining, 3);  // a strip of one vector is the slowest
        if (vectors == 3) multiply_strip<3>(out, mode, left, right, rows, inner, bias);
        if (vectors == 2) multiply_strip<2>(out, mode, left, right, rows, inner, bias);
        if (vectors == 1) multiply_strip<1>(out, mode, left, right, rows, inner, bias);
        out = out.from(0, vectors * LANES), right = right.from(0, vectors * LANES), remaining -= vectors;
    }
}
