// In place of libophost_comm_legacy.so, from which ops-nn's products take the tiles of some shapes.
#include "op_host/op_cache_tiling.h"

namespace {

constexpr int64_t FRACTAL_ROWS = 16, FRACTAL_BYTES = 512, SUM_BYTES = 4;

int64_t pieces(int64_t whole, int64_t piece) { return (whole + piece - 1) / piece; }

// A share under one tile is a power of two, and so lies along L2's lines. Published launches idle cores for that.
int64_t aligned(int64_t fractals) {
    int64_t power = 1;
    while (power < std::min<int64_t>(fractals, 16)) power *= 2;
    return std::max(power, fractals);
}

// How many cores share the batch, the rows and the columns. The busiest core should move the least.
void share_out(const optiling::BatchmatmulRunParas& product, optiling::CacheTilingData& tiles) {
    const int64_t cores = npuscope_host::chip.cube_cores();
    int64_t least = INT64_MAX;
    for (int64_t batches = 1; batches <= std::min(cores, product.batch); ++batches) {
        for (int64_t rows = 1; rows <= std::min(cores / batches, product.m); ++rows) {
            int64_t columns = std::min(cores / batches / rows, product.n);
            int64_t m = pieces(product.m, rows), n = std::min(aligned(pieces(product.n, columns)), product.n);
            // Each side is loaded again for every tile of the other, which is about 8 by 16 fractals.
            int64_t moved = pieces(product.batch, batches) * (m * pieces(n, 16) + n * pieces(m, 8));
            if (moved >= least) continue;
            least = moved;
            tiles.batch_dim = batches, tiles.m_dim = pieces(product.m, m), tiles.n_dim = pieces(product.n, n);
        }
    }
}

// Lengths count fractals. L0A, L0B and L1 hold two tiles each.
void cut_up(const optiling::BatchmatmulRunParas& product, optiling::CacheTilingData& tiles) {
    const npuscope_host::Chip& chip = npuscope_host::chip;
    // Bytes are transposed in squares of two fractals.
    const int64_t unit = ge::GetSizeByDataType(ge::DataType(product.dtype_a)) == 1 ? 2 : 1;
    auto side = [&](int64_t length, int64_t most) { return std::min(pieces(length, unit) * unit, most); };
    tiles.m_l0 = side(pieces(product.m, tiles.m_dim), 8);
    tiles.n_l0 = side(pieces(product.n, tiles.n_dim), 16);
    int64_t fitting = std::min(chip.l0a_bytes / tiles.m_l0, chip.l0b_bytes / tiles.n_l0) / (2 * FRACTAL_BYTES);
    while (2 * tiles.k_l0 <= std::min(fitting, product.k)) tiles.k_l0 *= 2;
    int64_t sums = tiles.m_l0 * tiles.n_l0 * FRACTAL_ROWS * FRACTAL_ROWS * SUM_BYTES;
    tiles.db_l0c = 2 * sums <= int64_t(chip.l0c_bytes) ? 2 : 1;
    // A quarter of L1 stays free for the bias and the scales.
    int64_t room = chip.l1_bytes * 3 / 4 / (2 * FRACTAL_BYTES * (tiles.m_l0 + tiles.n_l0) * tiles.k_l0);
    tiles.kal1_16 = tiles.kbl1_16 = tiles.k_l0 * std::clamp<int64_t>(room, 1, pieces(product.k, tiles.k_l0));
    tiles.db_al1 = tiles.db_bl1 = 2;
}

}  // namespace

namespace optiling {

bool TilingPrepareForOpCache(gert::TilingContext*) { return true; }
bool TilingPrepareForOpCache(gert::TilingParseContext*) { return true; }

// Whether a shape is on one of the library's lists of exceptions.
bool CheckSupportConditionQbmm(QbmmType, QuantBatchMatmulRunParas&, uint64_t, bool) { return false; }

bool GenTiling(const std::string&, const BatchmatmulCompileParas&, BatchmatmulRunParas& product,
               CacheTilingData& tiles, gert::TilingContext*) {
    tiles = {};
    share_out(product, tiles);
    cut_up(product, tiles);
    npuscope_host::node.is_estimated = true;
    return true;
}

}  // namespace optiling
