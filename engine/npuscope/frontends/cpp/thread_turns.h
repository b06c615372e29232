// Runs the threads of a SIMT function, on the real bytes. This is a part of runtime.cpp.
//
// Warps take turns in order, and so do their lanes. A thread runs until it ends, waits, or has used up its turn.
#pragma once

#include "thread_fibers.h"
#include "thread_tally.h"

ThreadPlace npuscope_thread;

namespace {

constexpr int STATEMENTS_A_TURN = 4096;  // then a thread that spins lets the one that it waits for run
constexpr uint64_t QUIET_ROUNDS = 8;     // of turns without a store, before threads are suspected of spinning

class Threads {
public:
    Tally tally;

    Threads(Core* owner, int count, void (*function)(void*), void* argument)
        : tally(owner, count), core(owner), body(function), closure(argument), threads(count),
          frames(owner->calls.frames) {}

    void run() {
        for (int left = threads.size(); left;) {
            for (size_t first = 0; first < threads.size(); first += WARP) run_warp(first);
            stop_if_stuck();
            left = std::count_if(threads.begin(), threads.end(), [](auto& each) { return each.state != DONE; });
            // Threads that have ended hold nobody up.
            auto at_barrier = [](auto& each) { return each.state == AT_BARRIER; };
            if (std::count_if(threads.begin(), threads.end(), at_barrier) < left) continue;
            for (Thread& each : threads) each.state = each.state == DONE ? DONE : READY;
        }
    }

    void work(int operations) {
        if (operations) tally.work(npuscope_thread.lane, operations);
        if ((steps += std::max(operations, 1)) > core->launch->step_limit) npuscope_trap("steps", "");
        if (--running->statements_left <= 0) wait(READY);
    }

    // As for scalar code, an access to memory starts the count of steps again.
    void access(Bytes bytes, bool writes, Atomic atomic) {
        if (atomic == Atomic::NONE && in_ub(core, bytes.first)) keep_in_step(bytes, writes);
        steps = 0, npuscope_thread.changes += writes && atomic == Atomic::NONE;
        tally.access(npuscope_thread.lane, bytes, writes, atomic);
    }

    void barrier() { wait(AT_BARRIER); }

    const Gathered* gather(uint64_t value) {
        tally.work(npuscope_thread.lane, 1);
        running->brought = value, running->position = position_of(core->calls.line());
        return wait(IN_WARP_CALL), &gathered;
    }

    void converge(int last_line) { running->position = position_of(last_line) + 1, wait(IN_WARP_CALL); }

private:
    enum State { READY, IN_WARP_CALL, AT_BARRIER, DONE };
    struct Thread {
        State state;
        int statements_left, position;
        uint64_t brought;
        std::unique_ptr<Fiber> fiber;
    };

    static inline Threads* active;
    Core* core;
    void (*body)(void*);
    void* closure;
    std::vector<Thread> threads;
    Stack::Frames frames;  // of the call
    Thread* running = nullptr;
    Gathered gathered{};
    int64_t steps = 0;
    jmp_buf scheduler;
    uint64_t changes_seen = 0, quiet_rounds = 0, earlier_state = 0;
    std::vector<uint8_t> ub_uses = std::vector<uint8_t>(core->launch->ub_bytes / REPEAT + 2);  // read, written
    bool shares_ub = false;

    // A line's accesses come just before this, its warp calls here, and the end of its loop just after.
    static int position_of(int line) { return 4 * line; }

    // The chip's lanes run in step, and so may talk through the UB with no barrier. To meet at every access is slow.
    // So they meet at a line's first ones, and at all once the function is seen to read where it also writes.
    void keep_in_step(Bytes bytes, bool writes) {
        uint8_t& uses = ub_uses[(bytes.first - core->state.ub) / REPEAT];
        shares_ub |= (uses |= 1 << writes) == 3;
        bool is_new = tally.count_ub_access() < WARP;
        if ((is_new || shares_ub) && quiet_rounds < QUIET_ROUNDS / 2)
            running->position = position_of(core->calls.line()) - 1, wait(IN_WARP_CALL);
    }

    // Threads that come back to an earlier state, and have changed no memory since, will do so for ever.
    void stop_if_stuck() {
        auto is_ready = [](auto& each) { return each.state == READY; };
        auto spinning = std::find_if(threads.begin(), threads.end(), is_ready);
        uint64_t changes = npuscope_thread.changes + core->state.modes.cycle_readings;
        if (std::exchange(changes_seen, changes) != changes || spinning == threads.end()) quiet_rounds = 0;
        if (++quiet_rounds < QUIET_ROUNDS) return;
        uint64_t state = 0;
        for (Thread& each : threads) state = state * 31 + (each.fiber ? each.fiber->state() : 0);
        if (state == earlier_state) {
            core->calls.frames.swap(spinning->fiber->frames);
            npuscope_trap("deadlock", NPUSCOPE_TR("This loop never ends: no thread of its block changes what it waits "
                                                  "for. Check its exit, and that the memory was initialised. Here, later "
                                                  "blocks and the kernel's scalar code go on only once the threads end."));
        }
        if (!(quiet_rounds & (quiet_rounds - 1))) earlier_state = state;
    }

    void run_warp(size_t first) {
        Thread *lanes = &threads[first], *end = lanes + std::min<size_t>(WARP, threads.size() - first);
        for (Thread* each = lanes; each < end; ++each) each->statements_left = STATEMENTS_A_TURN;
        do {
            for (Thread* each = lanes; each < end; ++each) {
                if (each->state == READY) resume(*each);
            }
        } while (release(lanes, end));
        tally.end_turn();
    }

    // Negative if `a` waits earlier in the program than `b`.
    static int compare(const Thread& a, const Thread& b) {
        const Stack::Frames &ours = a.fiber->frames, &theirs = b.fiber->frames;
        for (size_t depth = 0;; ++depth) {
            bool a_ends = depth + 1 == ours.size(), b_ends = depth + 1 == theirs.size();
            int apart = (a_ends ? a.position : position_of(ours[depth].line)) -
                        (b_ends ? b.position : position_of(theirs[depth].line));
            if (apart || a_ends || b_ends) return apart ? apart : a_ends - b_ends;
        }
    }

    // Of lanes that have parted, those furthest behind go on, and so catch up with the rest.
    bool release(Thread* lanes, Thread* end) {
        Thread* earliest = nullptr;
        for (Thread* each = lanes; each < end; ++each) {
            if (each->state == READY) return false;
            if (each->state == IN_WARP_CALL && (!earliest || compare(*each, *earliest) < 0)) earliest = each;
        }
        if (!earliest) return false;
        gathered.active = 0;
        for (Thread* each = lanes; each < end; ++each) {
            if (each->state != IN_WARP_CALL || compare(*each, *earliest)) continue;
            each->state = READY, gathered.values[each - lanes] = each->brought;
            gathered.active |= 1u << (each - lanes);
        }
        return true;
    }

    [[gnu::noinline]] void resume(Thread& thread) {
        size_t number = &thread - threads.data();
        npuscope_thread.thread = npuscope_thread.threads.place_of(number), npuscope_thread.lane = number % WARP;
        active = this, running = &thread;
        bool is_new = !thread.fiber && idle_fibers.empty();
        if (!thread.fiber) {
            if (is_new) idle_fibers.push_back(new_fiber());
            thread.fiber = std::move(idle_fibers.back()), idle_fibers.pop_back();
            thread.fiber->frames = frames;
        }
        core->calls.frames.swap(thread.fiber->frames);
        enter(*thread.fiber, is_new);
        core->calls.frames.swap(thread.fiber->frames);
        if (thread.state == DONE) idle_fibers.push_back(std::move(thread.fiber));
    }

    [[gnu::noinline]] void enter(Fiber& fiber, bool is_new) {
        if (_setjmp(scheduler)) return;
        if (!is_new) _longjmp(fiber.place, 1);
        ucontext_t start;
        getcontext(&start);
        start.uc_stack.ss_sp = fiber.stack + THREAD_GUARD_BYTES, start.uc_stack.ss_size = THREAD_STACK_BYTES;
        makecontext(&start, serve, 0);
        setcontext(&start);
    }

    [[gnu::noinline]] void wait(State state) {
        running->state = state, running->fiber->last_frame = static_cast<char*>(__builtin_frame_address(0));
        if (!_setjmp(running->fiber->place)) _longjmp(scheduler, 1);
    }

    // A fiber's life: one thread after another, of any core.
    static void serve() {
        for (;;) active->body(active->closure), active->wait(DONE);
    }
};

Threads& own_threads() {
    if (!current || !current->threads)
        npuscope_trap("misuse", NPUSCOPE_TR("This call is for SIMT threads. Make it inside a SIMT function."));
    return *current->threads;
}

void on_thread_access(Core* core, Bytes bytes, bool writes) {
    if (bytes.count) core->threads->access(bytes, writes, Atomic::NONE);
}

// Of the ordinary API, threads have only the access to an element.
Result issue_in_thread(Core* core, const Call& call) {
    Op op = Op(call.op);
    Result result{};
    if (op == Op::CLEAN_CACHE) return result;
    bool local = op == Op::GET_VALUE || op == Op::SET_VALUE, writes = op == Op::SET_VALUE || op == Op::SET_GM_VALUE;
    if (!local && !writes && op != Op::GET_GM_VALUE)
        npuscope_trap("misuse", NPUSCOPE_TR("A SIMT function cannot make this call. Make it before or after."));
    if (local) npuscope_expose(call.address);
    char* first = local ? core->state.ub + int32_t(call.address) : (char*)call.address;
    if (!in_ub(core, first) && !in_gm(core, first)) return issue(core, call);
    Bytes bytes{first, DTYPE_BYTES[call.dtype]};
    on_thread_access(core, bytes, writes);
    if (writes) memcpy(first, &call.value, bytes.count);
    else memcpy(&result.value, first, bytes.count);
    return result;
}

}  // namespace

extern "C" {

void npuscope_run_threads(Dim3 threads, Dim3 blocks, void (*body)(void*), void* closure) noexcept {
    Core* core = settled();
    if (!core || core->threads || core->state.vector_scopes)
        npuscope_trap("misuse", NPUSCOPE_TR("A SIMT function can be started only by a kernel's scalar code."));
    if (std::max({threads.x, threads.y, threads.z}) > MOST_THREADS || threads.count() - 1 >= MOST_THREADS) {
        char message[sizeof(Report::message)];
        snprintf(message, sizeof(message),
                 NPUSCOPE_TR("A SIMT function takes 1 to 2048 threads, not {x} by {y} by {z}.", "%u", "%u", "%u"),
                 threads.x, threads.y, threads.z);
        npuscope_trap("misuse", message);
    }
    finish_pipe(core);
    wait_to_store(core);
    npuscope_thread = {{},
                       threads,
                       blocks.place_of(core->state.block * core->state.vectors + core->state.sub_block),
                       blocks,
                       0};
    core->threads = std::make_shared<Threads>(core, threads.count(), body, closure);
    core->threads->run();
    core->threads->tally.tell();
    core->threads.reset();
}

void npuscope_thread_barrier() noexcept { own_threads().barrier(); }
const Gathered* npuscope_gather(uint64_t value) noexcept { return own_threads().gather(value); }
void npuscope_thread_fence() noexcept { own_threads().tally.synchronises = true; }
int npuscope_saturation() noexcept { return current ? field<int64_t>(current, CORE_SATURATE) : 0; }

void npuscope_converge(int last_line) noexcept {
    if (current && current->threads) current->threads->converge(last_line);
}

Memory npuscope_memory_of(const volatile void* place) noexcept {
    if (!current) return Memory::NONE;
    return in_ub(current, (char*)place) ? Memory::UB : in_gm(current, (char*)place) ? Memory::GM : Memory::NONE;
}

bool npuscope_update(const volatile void* place, size_t bytes, Atomic kind) noexcept {
    if (current && !current->threads) return false;
    Threads& threads = own_threads();
    Memory memory = npuscope_memory_of(place);
    if (memory == Memory::NONE)
        npuscope_trap("out-of-bounds", NPUSCOPE_TR("This atomic operation points into neither a tensor nor the UB."));
    threads.tally.synchronises |= memory == Memory::GM && kind == Atomic::EXCHANGE;
    threads.access({(char*)place, bytes}, true, kind);
    return true;
}

// For frontend.py: the bytes that the core's threads have left in memory, row after row.
const char* npuscope_thread_stores(Core* core, int64_t* bytes) {
    return *bytes = core->thread_stores.size(), core->thread_stores.data();
}

}  // extern "C"
