// Causal attention, for words that lie one after another along the token axis.
//
// A lane is a query. A block of LANES queries meets each earlier key in turn, so the softmax runs down a column
// of vectors. When the length is no multiple of LANES, the short block is the first, which has the fewest keys.
// Its spare lanes spill into later tokens, and these are written afterwards.
#pragma once

#include "positions.h"
#include "products.h"

class Attention {
    // Up to this length the forward pass keeps its weights. Beyond it the backward pass computes them again, so
    // that memory is linear in the length.
    static constexpr long LONGEST_KEPT = 256;

    long heads, width;  // of one head
    bool biased;
    float scale;
    long length = 0;
    Buffer dscores;                                  // (keys, LANES)
    Buffer turned_q, turned_dy, turned_dk, turned_dv;  // (length, width)

    struct Head {
        Matrix q, k, v;  // (width, length)
    };

    Head head_of(Matrix qkv, long head, long word) const {
        auto part = [&](long index) { return qkv.from((index * heads + head) * width, word * length); };
        return {part(0), part(1), part(2)};
    }

    long first_block() const { return (length - 1) % LANES + 1; }
    bool keeps() const { return length <= LONGEST_KEPT; }

    // The weights (end, LANES) that the queries from `start` give to the keys before `end`.
    void softmax(Matrix weights, Head in, long start, long end, float slope) const {
        multiply_strip<1>(weights, ASSIGN, transposed(in.k), in.q.from(0, start), end, width);
        vec top = splat(-INFINITY), total = {}, distance = lane_numbers() + float(start);
        for (long key = 0; key < end; key++, distance -= 1) {
            vec score = load(weights[key]) * (scale * LOG2_E) - distance * (slope * LOG2_E);
            if (key > start) score = distance < 0 ? splat(-INFINITY) : score;
            top = maximum(top, score);
            store(weights[key], score);
        }
        for (long key = 0; key < end; key++) {
            vec odds = power_of_two(load(weights[key]) - top);
            total += odds;
            store(weights[key], odds);
        }
        vec share = 1 / total;
        for (long key = 0; key < end; key++) store(weights[key], load(weights[key]) * share);
    }

public:
    Attention(long heads, long width, bool biased)
        : heads(width ? heads : 0), width(width), biased(biased), scale(1 / std::sqrt(float(width))) {}

    void prepare(long word_length) {
        length = word_length;
        dscores.resize(length, LANES);
        for (Buffer* turned : {&turned_q, &turned_dy, &turned_dk, &turned_dv}) turned->resize(length, width);
    }

    // The rows, each of LANES floats, that `weights` needs below.
    long weight_rows(long words) const {
        long blocks = divide_up(length, LANES);
        return keeps() ? words * heads * blocks * (first_block() + length) / 2 : length;
    }

    void forward(Matrix y, Matrix weights, Matrix qkv, long words, bool training) const {
        for (long head = 0; head < heads; head++) {
            float slope = biased ? alibi_slope(head, heads) : 0;
            for (long word = 0; word < words; word++) {
                Head in = head_of(qkv, head, word);
                Matrix out = y.from(head * width, word * length);
                for (long start = 0, end = first_block(); start < length; start = end, end += LANES) {
                    softmax(weights, in, start, end, slope);
                    multiply_strip<1>(out.from(0, start), ASSIGN, plain(in.v), weights, width, end);
                    if (training && keeps()) weights = weights.from(end);
                }
            }
        }
    }

    void backward(Matrix dqkv, Matrix weights, Matrix qkv, Matrix y, Matrix dy, long words) {
        for (long head = 0; head < heads; head++) {
            float slope = biased ? alibi_slope(head, heads) : 0;
            for (long word = 0; word < words; word++) {
                Head in = head_of(qkv, head, word), din = head_of(dqkv, head, word);
                Matrix out = y.from(head * width, word * length), dout = dy.from(head * width, word * length);
                // The gradients of keys and values sum over queries, so there a lane is a coordinate.
                transpose(turned_q, in.q, width, length);
                transpose(turned_dy, dout, width, length);
                turned_dk.clear(length);
                turned_dv.clear(length);
                for (long start = 0, end = first_block(); start < length; start = end, end += LANES) {
                    if (!keeps()) softmax(weights, in, start, end, slope);
                    multiply_strip<1>(dscores, ASSIGN, transposed(in.v), dout.from(0, start), end, width);
                    vec mean = {};  // of the weights' gradients, under the weights
                    for (long i = 0; i < width; i++) mean += load(out[i] + start) * load(dout[i] + start);
                    for (long key = 0; key < end; key++)
                        store(dscores[key], (load(dscores[key]) - mean) * load(weights[key]) * scale);
                    multiply_strip<1>(din.q.from(0, start), ASSIGN, plain(in.k), dscores, width, end);
                    multiply(turned_dk, ADD, plain(dscores), turned_q.from(start), end, width, end - start);
                    multiply(turned_dv, ADD, plain(weights), turned_dy.from(start), end, width, end - start);
                    if (keeps()) weights = weights.from(end);
                }
                transpose(din.k, turned_dk, length, width);
                transpose(din.v, turned_dv, length, width);
            }
        }
    }
};
