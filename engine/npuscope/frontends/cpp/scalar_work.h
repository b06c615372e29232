// Follows a core's markers through the table of its kernel's scalar work. This is a part of runtime.cpp.
// ir/table.py is the other half.
#pragma once

namespace {

struct Move {
    int32_t marker, state, integer_ops, float_ops;
};

constexpr int FUNCTION_END = 0;

// The table of one library.
struct Moves {
    const Move* rows;

    // Null if the state does not lead to this marker.
    const Move* expected(int state, int marker) const {
        for (const Move* move = rows + state; move->marker >= 0; ++move) {
            if (move->marker == marker) return move;
        }
        return nullptr;
    }

    // Its state is zero if the marker tells nothing, as in a function of mere arithmetic.
    const Move& unexpected(int marker) const { return rows[marker]; }
};

}  // namespace
