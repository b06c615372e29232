// Runs each core's kernel on a stack of its own, so that it can stop for the driver in the middle of a call.
// frontend.py is the other half.

// It takes a jump to another stack for an error.
#undef _FORTIFY_SOURCE

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "npuscope/threads.h"
#include "scalar_work.h"
#include "stacks.h"

using namespace npuscope;

// One launch. frontend.py lays out the same words.
struct Launch {
    int64_t (*step)(char* core);
    struct Side {
        void (*entry)(void** arguments);
        const void* scalar_work;
    } sides[2];  // for a vector core, and for a Cube core
    void** arguments;
    int64_t cubes, vectors, blocks, ub_usable_bytes, step_limit, print_limit;
    uint8_t* workspace;
    int64_t system_workspace_bytes;
    int64_t* last_line;  // shared with the parent, which reads it if this process dies
    int64_t ub_bytes, tensors;
    const int64_t* tensor_bytes;
    int64_t memory_starts[MEMORIES], memory_bytes[MEMORIES];
};

// Why a core stopped, and what it printed. frontend.py lays out the same fields.
struct Report {
    int64_t site, signal, address, printed_bytes;
    char* printed;
    char kind[24], message[576];
};

namespace {

constexpr int64_t STOPPED = -1;
constexpr size_t STACK_BYTES = 4 << 20, GUARD_BYTES = 1 << 20, SIGNAL_STACK_BYTES = 64 << 10;
constexpr int64_t STATEMENTS_BETWEEN_PAUSES = 1 << 20;

struct Bytes {
    char* first;
    size_t count;
};

constexpr char OUT_OF_MEMORY[] =
    NPUSCOPE_TR("The kernel ran out of memory. If it should need so much, raise the limit process_bytes.");

class Threads;

struct Core {
    Report report;
    CoreState state;
    const Launch* launch;
    void (*entry)(void** arguments);
    Moves moves;
    char* record;
    char* stack;
    int64_t* last_line;
    int64_t status, fuel;
    int64_t integer_ops, float_ops, steps;  // since its last call
    int64_t last_site;  // where the entry ended
    ucontext_t kernel, driver;
    Stack calls;
    int last_statement;
    std::vector<Bytes> stored;     // through pointers, and not yet told to the machine
    std::vector<int64_t> exposed;  // the homes of the buffers to which the kernel has taken pointers
    std::vector<char> variables;   // its copies of `per_core`, end to end
    std::shared_ptr<Threads> threads;  // while a SIMT function runs
    std::vector<char> thread_stores;
    std::map<std::pair<int, size_t>, int64_t> declared;  // the addresses of variables in its memories
    int64_t ub_variable_bytes;
};

// The __BLOCK_LOCAL__ variables, and their first values. Cores take turns in them.
std::vector<Bytes> per_core;
std::vector<char> first_values;
std::mutex per_core_turn;

void swap_variables(Core* core) {
    std::vector<char>& own = core->variables;
    own.insert(own.end(), first_values.begin() + own.size(), first_values.end());
    char* next = own.data();
    for (Bytes variable : per_core) next = std::swap_ranges(variable.first, variable.first + variable.count, next);
}

// A kernel may be resumed on another thread, so this is read once on the way into each function.
__thread Core* current __attribute__((tls_model("initial-exec")));

template <typename T>
T& field(Core* core, size_t offset) {
    return *reinterpret_cast<T*>(core->record + offset);
}

void yield(Core* core, int64_t status) {
    core->status = status;
    swapcontext(&core->kernel, &core->driver);
}

Result issue(Core* core, const Call& given) {
    Call& call = field<Call>(core, CORE_CALL);
    for (;;) {
        call = given;
        call.site = call.site ? call.site : core->calls.site(), call.options |= core->state.options;
        call.scalar_ops = core->integer_ops, call.float_ops = core->float_ops;
        core->integer_ops = core->float_ops = core->steps = 0;
        int64_t status = core->launch->step(core->record);
        if (status == int64_t(Status::OK)) return field<Result>(core, CORE_RESULT);
        yield(core, status);
    }
}

void finish_pipe(Core* core) {
    if (core->state.pipe != PipeState::ENDED) return;
    core->state.pipe = PipeState::DESTROYED;
    Call destroy{};
    destroy.op = int64_t(Op::DESTROY_PIPE);
    issue(core, destroy);
}

[[noreturn]] void stop(Core* core) {
    core->status = STOPPED;
    setcontext(&core->driver);
    abort();
}

void on_signal(int number, siginfo_t* info, void*) {
    Core* core = current;
    if (!core) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    char* address = static_cast<char*>(info->si_addr);
    bool overflowed = core->stack <= address && address < core->stack + GUARD_BYTES;
    core->report.signal = number, core->report.address = int64_t(address);
    if (overflowed) strcpy(core->report.kind, "stack");
    stop(core);
}

// A handler cannot run on a stack that has overflowed.
struct SignalStack {
    char* bytes = static_cast<char*>(malloc(SIGNAL_STACK_BYTES));
    SignalStack() { set(0); }
    ~SignalStack() { set(SS_DISABLE), free(bytes); }
    void set(int flags) {
        stack_t stack{};
        stack.ss_sp = bytes, stack.ss_size = SIGNAL_STACK_BYTES, stack.ss_flags = flags;
        sigaltstack(&stack, nullptr);
    }
};

void run_kernel() {
    Core* core = current;
    char message[sizeof(Report::message)] = NPUSCOPE_TR("The kernel threw an exception.");
    try {
        core->entry(core->launch->arguments);
        Call exit{};
        exit.op = int64_t(Op::EXIT), exit.site = core->last_site;
        npuscope_issue(&exit);
    } catch (const std::bad_alloc&) {
        strcpy(message, OUT_OF_MEMORY);
    } catch (const std::exception& error) {
        snprintf(message, sizeof(message), NPUSCOPE_TR("The kernel threw an exception: {what}.", "%.400s"),
                 error.what());
    } catch (...) {}
    // The exception has unwound the stack.
    core->calls.line() = core->last_statement;
    npuscope_trap("misuse", message);
}

}  // namespace

#include "pointers.h"

// The running core, once what it has stored through pointers is told at the line that stored it.
static Core* settled() {
    Core* core = current;
    if (core && !core->stored.empty()) tell_stores(core);
    return core;
}

#include "thread_turns.h"
#include "variables.h"

// A statement is a step even if the chip does nothing for it, so that every endless loop is stopped.
static inline void count(Core* core, const Move& move) {
    int operations = move.integer_ops + move.float_ops;
    if (move.state) core->calls.frames.back().state = move.state;
    if (core->threads) return core->threads->work(operations);
    core->integer_ops += move.integer_ops, core->float_ops += move.float_ops;
    core->steps += std::max(operations, 1);
}

extern "C" {

decltype(npuscope_place_in_gm) npuscope_place_in_gm;

void npuscope_catch_signals() {
    struct sigaction action{};
    action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    for (int number : numbers) sigaction(number, &action, nullptr);
}

Core* npuscope_start(const Launch* launch, char* record, int64_t number) {
    void* stack =
        mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED) return nullptr;
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    Core* core = new Core{};
    core->launch = launch, core->record = record, core->stack = static_cast<char*>(stack);
    CoreState& state = core->state;
    int64_t size = launch->cubes + launch->vectors, place = number % size;
    const Launch::Side& side = launch->sides[place < launch->cubes];
    core->entry = side.entry, core->moves = {static_cast<const Move*>(side.scalar_work)};
    state.number = number, state.block = number / size, state.blocks = launch->blocks;
    state.sub_block = std::max<int64_t>(place - launch->cubes, 0);
    state.cubes = launch->cubes, state.vectors = launch->vectors;
    state.memory_starts = launch->memory_starts, state.memory_bytes = launch->memory_bytes;
    state.ub = field<char*>(core, CORE_UB), state.ub_usable_bytes = launch->ub_usable_bytes;
    state.registers = field<char*>(core, CORE_SCRATCH) + REGISTER_FILE;
    state.workspace = launch->workspace, state.system_workspace_bytes = launch->system_workspace_bytes;
    core->fuel = STATEMENTS_BETWEEN_PAUSES;
    core->last_line = launch->last_line + LINE_SLOT_WORDS * (number % LINE_SLOTS + 1);
    getcontext(&core->kernel);
    core->kernel.uc_stack.ss_sp = core->stack + GUARD_BYTES, core->kernel.uc_stack.ss_size = STACK_BYTES;
    makecontext(&core->kernel, run_kernel, 0);
    return core;
}

int64_t npuscope_resume(Core* core) {
    static thread_local SignalStack signal_stack;
    __atomic_store_n(core->launch->last_line, int64_t(core->state.number % LINE_SLOTS + 1), __ATOMIC_RELAXED);
    std::unique_lock<std::mutex> turn(per_core_turn);
    if (per_core.empty()) turn.unlock();
    else swap_variables(core);
    current = core;
    swapcontext(&core->driver, &core->kernel);
    current = nullptr;
    if (!per_core.empty()) swap_variables(core);
    if (core->status == STOPPED) core->report.site = core->calls.site();
    return core->status;
}

void npuscope_release(Core* core) {
    munmap(core->stack, GUARD_BYTES + STACK_BYTES);
    free(core->report.printed);
    delete core;
}

// Outside a launch, as in the constructor of a global, there is no core to remember anything of.
CoreState* npuscope_core() noexcept {
    static CoreState nobody;
    return current ? &current->state : &(nobody = CoreState{});
}

Result npuscope_issue(const Call* given) noexcept {
    Core* core = settled();
    if (!core) return {};
    if (core->threads) return issue_in_thread(core, *given);
    if (given->op != int64_t(Op::EXIT)) finish_pipe(core);
    if (!core->state.vector_scopes || !given->address) return issue(core, *given);
    Call through_pointer = *given;
    through_pointer.address = with_likely_home(core, given->address);
    return issue(core, through_pointer);
}

Result npuscope_issue_on_cube(const Call* given) noexcept { return given ? npuscope_issue(given) : Result{}; }

void npuscope_keep_per_core(const volatile void* variable, size_t bytes) noexcept {
    // All of a library's variables go together, when it is unloaded.
    if (!bytes) return per_core.clear(), first_values.clear();
    char* first = (char*)variable;
    if (std::any_of(per_core.begin(), per_core.end(), [&](Bytes each) { return each.first == first; })) return;
    per_core.push_back({first, bytes});
    first_values.insert(first_values.end(), first, first + bytes);
}

void npuscope_enter(int line, int marker) noexcept {
    Core* core = settled();
    if (!core) return;
    const Move* expected = core->moves.expected(core->calls.frames.back().state, marker);
    const Move& move = expected ? *expected : core->moves.unexpected(marker);
    core->calls.enter(line, expected || !move.state);
    count(core, move);
}

void npuscope_leave() noexcept {
    Core* core = settled();
    if (!core) return;
    if (core->calls.is_in_entry()) core->last_site = core->calls.site();
    const Stack::Frame& frame = core->calls.frames.back();
    if (const Move* last = frame.is_inlined ? nullptr : core->moves.expected(frame.state, FUNCTION_END))
        count(core, *last);
    core->calls.leave();
}

int npuscope_reach(int line) noexcept {
    Core* core = settled();
    return core ? std::exchange(core->calls.line(), line) : 0;
}

int64_t npuscope_site() noexcept { return current ? current->calls.site() : 0; }

void npuscope_work(int line, int marker) noexcept {
    Core* core = settled();
    if (!core) return;
    *core->last_line = core->last_statement = core->calls.line() = line;
    const Move* expected = core->moves.expected(core->calls.frames.back().state, marker);
    count(core, expected ? *expected : core->moves.unexpected(marker));
    if (--core->fuel > 0) return;
    if (core->steps > core->launch->step_limit) npuscope_trap("steps", "");
    core->fuel = STATEMENTS_BETWEEN_PAUSES;
    field<Call>(core, CORE_CALL).site = core->calls.site();
    yield(core, int64_t(Status::PAUSE));
}

void npuscope_print(const char* format, ...) noexcept {
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof(text), format, values);
    va_end(values);
    if (!current) {
        fputs(text, stdout);
        return;
    }
    // `printed_bytes` goes on counting past the limit, so that the reader knows of the rest.
    Report& report = current->report;
    int64_t length = strlen(text), limit = current->launch->print_limit;
    if (!report.printed) report.printed = static_cast<char*>(malloc(limit + sizeof(text)));
    if (report.printed_bytes < limit) memcpy(report.printed + report.printed_bytes, text, length);
    report.printed_bytes += length;
}

void npuscope_trap(const char* kind, const char* message) noexcept {
    Core* core = current;
    if (!core) {
        fprintf(stderr, "%s\n", message);
        abort();
    }
    snprintf(core->report.kind, sizeof(core->report.kind), "%s", kind);
    snprintf(core->report.message, sizeof(core->report.message), "%s", message);
    stop(core);
}

void npuscope_fail(const char* condition, const char* note) noexcept {
    char message[sizeof(Report::message)];
    snprintf(message, sizeof(message), NPUSCOPE_TR("The assertion `{condition}` failed. {note}", "%s", "%s"),
             condition, note);
    npuscope_trap("misuse", message);
}

}  // extern "C"
