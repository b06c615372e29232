// Follows a core's markers through the table of its kernel's scalar work. This is a part of runtime.cpp.
// ir/table.py is the other half.
#pragma once

namespace {

struct Move {
    int32_t marker, state, integer_ops, float_ops;
};

constexpr int FUNCTION_END = 0;
const Move* moves;

// Null if the state does not lead to this marker.
inline const Move* expected_move(int state, int marker) {
    for (const Move* move = moves + state; move->marker >= 0; ++move) {
        if (move->marker == marker) return move;
    }
    return nullptr;
}

// Its state is zero if the marker tells nothing, as in a function of mere arithmetic.
inline const Move& unexpected_move(int marker) { return moves[marker]; }

}  // namespace

extern "C" void npuscope_count_by(const void* table) { moves = static_cast<const Move*>(table); }
