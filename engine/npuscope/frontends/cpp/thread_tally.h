// Sums up what the threads of one SIMT function did, as rows: see Family.SIMT in machine/call.py.
// This is a part of runtime.cpp.
#pragma once

namespace {

constexpr int64_t SECTOR = 128, PAGE = 4096;  // a warp's accesses within one sector are one request
constexpr int64_t LONGEST_ROW = 32 << 10;     // so that the cores' traffic interleaves in time

// What one source line has done. A warp takes as long over it as its busiest lane.
struct LineTally {
    int line;
    int64_t site, operations, requests, ub_accesses;
    size_t access_bytes;
    Atomic atomic;
    bool in_turn;
    uint32_t lane_operations[WARP], lane_accesses[WARP];
    std::vector<uint64_t> sectors;  // of the lane before, by the number of the access
};

// A set of bytes. Each sector belongs to the first line that touched it.
class Touched {
public:
    struct Range {
        uint64_t first, end;
        LineTally* line;
    };

    void add(uint64_t first, uint64_t end, LineTally* line) {
        while (first < end) {
            if (first / PAGE != recent_number) recent = &pages[recent_number = first / PAGE];
            uint64_t byte = first % PAGE, count = std::min(end - first, 64 - byte % 64);
            recent->bits[byte / 64] |= ~0ull >> (64 - count) << byte % 64;
            if (!recent->lines[byte / SECTOR]) recent->lines[byte / SECTOR] = line;
            first += count;
        }
    }

    // In order. `joins` says whether a range goes on over the bytes from an address.
    template <typename Joins>
    std::vector<Range> ranges(Joins joins) const {
        std::vector<uint64_t> numbers;
        for (auto& each : pages) numbers.push_back(each.first);
        std::sort(numbers.begin(), numbers.end());
        std::vector<Range> found;
        for (uint64_t number : numbers) {
            const Page& page = pages.at(number);
            for (int block = 0; block < PAGE / BLOCK; ++block) {
                LineTally* line = page.lines[block * BLOCK / SECTOR];
                for (uint64_t bits = uint32_t(page.bits[block / 2] >> block % 2 * BLOCK); bits;) {
                    int start = __builtin_ctzll(bits), count = __builtin_ctzll(~(bits >> start));
                    bits &= ~0ull << (start + count);
                    uint64_t first = number * PAGE + block * BLOCK + start;
                    bool may_join = !found.empty() && found.back().line == line &&
                                    first - found.back().first < LONGEST_ROW;
                    if (may_join && joins(found.back(), first)) found.back().end = first + count;
                    else found.push_back({first, first + count, line});
                }
            }
        }
        return found;
    }

private:
    struct Page {
        uint64_t bits[PAGE / 64];
        LineTally* lines[PAGE / SECTOR];
    };
    std::unordered_map<uint64_t, Page> pages;
    uint64_t recent_number = ~0ull;
    Page* recent = nullptr;
};

class Tally {
public:
    bool synchronises = false;

    Tally(Core* owner, int64_t thread_count) : core(owner), site(owner->calls.site()), threads(thread_count) {}

    void work(int lane, int operations) { here().lane_operations[lane] += operations; }

    // How many the present line has made before.
    int64_t count_ub_access() { return here().ub_accesses++; }

    void access(int lane, Bytes bytes, bool writes, Atomic atomic) {
        LineTally& line = here();
        bool local = in_ub(core, bytes.first);
        Op op = local                    ? (writes ? Op::SIMT_WRITE : Op::SIMT_READ)
                : atomic != Atomic::NONE ? Op::SIMT_UPDATE
                                         : (writes ? Op::SIMT_STORE : Op::SIMT_LOAD);
        uint64_t first = local ? bytes.first - core->state.ub : uint64_t(bytes.first), end = first + bytes.count;
        line.access_bytes = bytes.count;
        if (atomic != Atomic::NONE) line.atomic = atomic;
        if (end > end_of_memory(first, local) || end <= first) {
            // The machine stops the kernel at this one.
            tell();
            return tell_range(op, {first, end, &line});
        }
        if (!local && writes) stored_tensors.insert(first >> TENSOR_SHIFT);
        touched[int(op) - int(Op::SIMT_READ)].add(first, end, &line);
        ++line.lane_operations[lane];
        if (atomic != Atomic::NONE) ++line.requests;
        else if (!local) coalesce(line, lane, first / SECTOR, (end - 1) / SECTOR);
    }

    void end_turn() {
        for (LineTally* line : in_turn) {
            line->operations += *std::max_element(line->lane_operations, line->lane_operations + WARP);
            memset(line->lane_operations, 0, sizeof(line->lane_operations));
            memset(line->lane_accesses, 0, sizeof(line->lane_accesses));
            line->sectors.clear(), line->in_turn = false;
        }
        in_turn.clear();
    }

    void tell() {
        end_turn();
        Call start = call_of(Op::SIMT_FUNCTION, site ? site : lines.empty() ? 0 : lines.front().site);
        start.options = 0, start.count = threads;
        issue(core, start);
        for (Op op : {Op::SIMT_READ, Op::SIMT_LOAD}) tell_ranges(op);
        for (LineTally& line : lines) {
            tell_count(Op::SIMT_WORK, line.site, line.operations);
            tell_count(Op::SIMT_REQUESTS, line.site, line.requests);
        }
        for (Op op : {Op::SIMT_WRITE, Op::SIMT_STORE, Op::SIMT_UPDATE}) tell_ranges(op);
    }

private:
    Core* core;
    int64_t site, threads;
    std::deque<LineTally> lines;
    std::unordered_map<int, LineTally*> by_number;
    LineTally* recent[256] = {};
    std::vector<LineTally*> in_turn;
    Touched touched[5];  // by Op, from SIMT_READ on
    std::unordered_set<uint64_t> stored_tensors;

    LineTally& here() {
        int number = core->calls.line();
        LineTally*& line = recent[number % 256];
        if (!line || line->line != number) {
            LineTally*& known = by_number[number];
            line = known = known ? known : &lines.emplace_back(LineTally{number, core->calls.site()});
        }
        if (!line->in_turn) line->in_turn = true, in_turn.push_back(line);
        return *line;
    }

    uint64_t end_of_memory(uint64_t address, bool local) const {
        if (local) return core->launch->ub_bytes;
        uint64_t slot = (address + NEAR) >> TENSOR_SHIFT, start = slot << TENSOR_SHIFT;
        return address < start ? 0 : start + (core->launch->tensor_bytes[slot - 1] + BLOCK - 1) / BLOCK * BLOCK;
    }

    static void coalesce(LineTally& line, int lane, uint64_t first, uint64_t last) {
        uint32_t number = line.lane_accesses[lane]++;
        if (number >= line.sectors.size()) line.sectors.resize(number + 1);
        line.requests += last - first + (std::exchange(line.sectors[number], last) != first);
    }

    static Call call_of(Op op, int64_t site) {
        Call call{};
        call.op = int64_t(op), call.site = site, call.dtype = int64_t(DType::UINT32);
        call.span = int64_t(Span::WIDE_BURSTS), call.options = int64_t(Option::CONTINUED);
        return call;
    }

    // Six bits of it, or counts that depend on the data would make every row a new form.
    void tell_count(Op op, int64_t where, int64_t count) {
        if (!count) return;
        int dropped = std::max(58 - __builtin_clzll(count), 0);
        Call call = call_of(op, where);
        call.count = (count + (1ll << dropped >> 1)) >> dropped << dropped;
        issue(core, call);
    }

    bool is_buffer_edge(uint64_t byte) const {
        return byte % BLOCK == 0 && std::any_of(core->exposed.begin(), core->exposed.end(), [&](int64_t home) {
            return uint64_t(home & 0xFFFF) == byte / BLOCK || uint64_t(home >> 16) == byte / BLOCK;
        });
    }

    void tell_ranges(Op op) {
        auto joins = [&](const Touched::Range& range, uint64_t next) {
            if (op == Op::SIMT_READ || op == Op::SIMT_WRITE) return next == range.end && !is_buffer_edge(next);
            // Loads fetch whole sectors. But in a tensor that is updated in place, a gap may be another core's.
            if (op == Op::SIMT_LOAD && !stored_tensors.count(next >> TENSOR_SHIFT)) return next < range.end + SECTOR;
            return next == range.end;
        };
        for (auto& range : touched[int(op) - int(Op::SIMT_READ)].ranges(joins)) {
            bool writes = op != Op::SIMT_READ && op != Op::SIMT_LOAD;
            const char* first = (op == Op::SIMT_WRITE ? core->state.ub : nullptr) + range.first;
            int64_t offset = core->thread_stores.size();
            if (writes) core->thread_stores.insert(core->thread_stores.end(), first, first + (range.end - range.first));
            tell_range(op, range, writes ? offset : 0);
        }
    }

    void tell_range(Op op, const Touched::Range& range, int64_t stored_at = 0) {
        bool local = op == Op::SIMT_READ || op == Op::SIMT_WRITE;
        Call call = call_of(op, range.line->site);
        call.address = local ? with_likely_home(core, range.first) : range.first;
        call.length = range.end - range.first, call.value = stored_at;
        call.dtype = int64_t(DType::UINT8) + __builtin_ctzll(range.line->access_bytes | call.length | range.first | 8);
        call.mode = op == Op::SIMT_UPDATE ? int64_t(range.line->atomic) : synchronises && !local;
        issue(core, call);
    }
};

}  // namespace
