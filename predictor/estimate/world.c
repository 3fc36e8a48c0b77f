#include "predictor/estimate/world.h"

#include "common/cost/library.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum {
    STACK_BYTES = 8 << 20, /* of which only the used part takes memory */
    STACK_RESERVE = 256 << 10,
    CALLS_IN_TURN = 256, /* so that a sender does not fill memory with messages */
    MOST_IDLE_ROUNDS = 1000,
    CONSTRUCTOR_BYTES = 24
};

static const double longest_stretch_ns = 0x1p58;

/* makecontext passes no pointers. */
static dperf_world_rank *starting;

bool dperf_give_way(dperf_world_rank *rank, bool blocks)
{
    rank->is_blocked = blocks;
    rank->calls_in_turn = 0;
    if (rank->walker.state == DPERF_WALKING) {
        dperf_settle_time(&rank->walker);
        swapcontext(&rank->context, &rank->world->scheduler);
    }
    return rank->walker.state == DPERF_WALKING;
}

static void add_step(dperf_world_rank *rank, const dperf_event *event)
{
    const double ns = dperf_settle_time(&rank->walker) - rank->traced_ns;
    if (!(ns < longest_stretch_ns)) {
        dperf_walker_fail(&rank->walker, "the work up to here would take more than nine years");
        return;
    }
    const dperf_skip skip = {0, (uint64_t)fmax(0, round(ns))};
    rank->traced_ns += (double)skip.units;
    dperf_writer_append(rank->trace.writer, &(dperf_step){*event, {.skip_count = 1, .skips = &skip}});
    rank->world->progress++;
}

void dperf_trace_call(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_event *event,
                      dperf_cost_formula bytes)
{
    dperf_walker *const walker = &rank->walker;
    dperf_study *const study = walker->study;
    if (walker->state != DPERF_WALKING) {
        return;
    }
    add_step(rank, event);
    bool is_new = false;
    const uint64_t key = dperf_hash_mix(~call->frame->context, dperf_origin_at(walker, call->instruction));
    const uint32_t index = dperf_node_at(walker, key, walker->place, &is_new);
    dperf_node *const node = &study->findings.nodes.items[index];
    if (is_new) {
        node->call = dperf_call_name(event->call);
        node->count = dperf_sum_over_loops(walker, dperf_formula_number(study->formulas, 1));
        node->bytes = dperf_sum_over_loops(walker, bytes);
    }
    dperf_tally_add(&node->tally,
                    &(dperf_cost_tally){.entries = 1, .iterations = 1, .bytes = (double)dperf_event_bytes_sent(event)},
                    node->rank == walker->rank);
    if (++rank->calls_in_turn == CALLS_IN_TURN) {
        dperf_give_way(rank, false);
    }
}

/* The predicted time begins. */
static void start_clock(dperf_world_rank *rank)
{
    dperf_level_clear(&rank->world->study->levels[0]);
    rank->walker.memory_bytes = 0;
    rank->has_started = true;
    dperf_builder_start_rank(&rank->world->builder, &rank->trace, rank->walker.rank, 0);
}

static void stop_clock(dperf_world_rank *rank)
{
    const dperf_event last = dperf_blank_event(DPERF_MPI_Finalize);
    add_step(rank, &last);
    rank->has_finalized = true;
}

static dperf_call call_named(dperf_world *world, const char *name)
{
    const uint32_t *const known = dperf_map_find(&world->calls, (uintptr_t)name);
    dperf_call which = known ? *known : DPERF_CALL_COUNT;
    if (!known) {
        which = dperf_call_find(name, &which) ? which : DPERF_CALL_COUNT;
        dperf_map_put(&world->calls, (uintptr_t)name, which);
    }
    return which;
}

static dperf_value call_mpi(dperf_walker *walker, const dperf_walker_call *call)
{
    dperf_world_rank *const rank = walker->mpi;
    const dperf_call which = call_named(rank->world, call->name);
    if (which == DPERF_CALL_COUNT) {
        return dperf_model_query(rank, call) ? dperf_known(0) : dperf_call_without_source(walker, call);
    }
    const bool starts = dperf_calls[which].kind == DPERF_KIND_INIT;
    if (walker->depth > 0 || walker->fork_serial) { /* only a way into failure gets here */
        walker->state = DPERF_EXITED;
        walker->status = EXIT_FAILURE;
    } else if (rank->has_finalized || rank->has_started == starts) {
        dperf_walker_fail(walker, "%s is called %s", call->name,
                          rank->has_finalized ? "after MPI_Finalize"
                          : starts            ? "twice"
                                              : "before MPI_Init");
    } else if (starts) {
        dperf_store_int(rank, &call->arguments[3], 0, call->arguments[2].integer);
        start_clock(rank);
    } else if (which == DPERF_MPI_Finalize) {
        stop_clock(rank);
    } else if (dperf_calls[which].kind == DPERF_KIND_IO) {
        dperf_call_without_source(walker, call);
    } else if (which != DPERF_MPI_Pcontrol && !dperf_model_message(rank, call, which) &&
               !dperf_model_collective(rank, call, which) && !dperf_model_comm_change(rank, call, which)) {
        dperf_walker_fail(walker, "%s cannot be followed without a run; `dperf predict --mode model` makes one",
                          call->name);
    }
    return dperf_known(0);
}

static void run_constructors(dperf_walker *walker)
{
    const dperf_study *const study = walker->study;
    const uint32_t list = dperf_model_code_find(study->code, "llvm.global_ctors");
    for (uint32_t i = 0; list != DPERF_NO_INDEX && i < study->code->globals.items[list].pointer_count; i++) {
        const dperf_code_pointer *const entry =
            &study->code->pointers.items[study->code->globals.items[list].first_pointer + i];
        const uint32_t object = study->constants[entry->constant].object;
        if (object && entry->offset % CONSTRUCTOR_BYTES == sizeof(int64_t) && study->functions[object - 1].facts) {
            dperf_call_function(walker, &study->functions[object - 1], &(dperf_walker_call){.name = ""});
        }
    }
}

static void walk_rank(void)
{
    dperf_world_rank *const rank = starting;
    const dperf_world *const world = rank->world;
    dperf_walker *const walker = &rank->walker;
    const dperf_value arguments[2] = {dperf_known(world->word_count),
                                      dperf_allocate(walker, DPERF_OBJECT_GLOBAL, 8 * (world->word_count + 1), 0)};
    for (uint32_t i = 0; i <= world->word_count; i++) {
        const dperf_value word = i < world->word_count ? dperf_new_string(walker, world->words[i]) : dperf_known(0);
        const dperf_value place = dperf_offset(&arguments[1], 8 * i);
        dperf_store(walker, &place, DPERF_AS_POINTER, sizeof(int64_t), &word);
    }
    run_constructors(walker);
    if (!world->builder.run.uses_mpi) {
        start_clock(rank);
    }
    const dperf_value status =
        dperf_call_function(walker, &world->study->functions[dperf_model_code_find(world->study->code, "main")],
                            &(dperf_walker_call){"main", .arguments = arguments, .count = 2});
    if (walker->state == DPERF_WALKING) {
        walker->state = DPERF_EXITED;
        walker->status = status.is_known ? status.integer : 0;
    }
    if (walker->state == DPERF_EXITED && !world->builder.run.uses_mpi) {
        stop_clock(rank);
    }
    dperf_level_clear(&world->study->levels[0]);
    rank->has_ended = true;
}

static bool start_rank(dperf_world *world, uint32_t number, dperf_error *error)
{
    dperf_world_rank *const rank = &world->ranks[number];
    rank->world = world;
    dperf_walker_start(&rank->walker, world->study, number, error);
    dperf_memory_start(&rank->walker, false);
    rank->walker.mpi = rank;
    if (number == 0) {
        dperf_read_header(world, &rank->walker);
    }
    dperf_handles_start(rank);
    void *const stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
        return dperf_fail(error, "there is no address space for the stack of rank %u; raise `ulimit -v`", number);
    }
    rank->stack = stack;
    rank->walker.stack_limit = (const char *)stack + STACK_RESERVE;
    getcontext(&rank->context);
    rank->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    rank->context.uc_link = &world->scheduler;
    makecontext(&rank->context, walk_rank, 0);
    return true;
}

static void resume(dperf_world_rank *rank)
{
    starting = rank;
    swapcontext(&rank->world->scheduler, &rank->context);
}

/* Returns whether a rank that has ended did so well. */
static bool check_end(dperf_world_rank *rank)
{
    dperf_walker *const walker = &rank->walker;
    if (walker->state == DPERF_EXITED && walker->status != 0) {
        dperf_walker_fail(walker, "with these arguments and %u rank%s, the program ends here with status %" PRId64,
                          walker->study->ranks, walker->study->ranks == 1 ? "" : "s", walker->status);
    } else if (walker->state == DPERF_EXITED && !rank->has_finalized) {
        dperf_walker_fail(walker, "rank %u ends here without MPI_Finalize", walker->rank);
    }
    return walker->state != DPERF_STUCK;
}

static bool take_turns(dperf_world *world)
{
    const uint32_t ranks = world->study->ranks;
    uint32_t ended = 0;
    for (uint32_t idle_rounds = 0; ended < ranks; idle_rounds++) {
        const uint64_t progress = world->progress;
        dperf_world_rank *waiting = NULL;
        for (dperf_world_rank *rank = world->ranks; rank < world->ranks + ranks; rank++) {
            if (!rank->has_ended && !rank->is_blocked) {
                resume(rank);
                ended += rank->has_ended;
                if (rank->has_ended && !check_end(rank)) {
                    return false;
                }
            }
            waiting = waiting || rank->has_ended ? waiting : rank;
        }
        idle_rounds = world->progress == progress ? idle_rounds : 0;
        if (waiting && idle_rounds == MOST_IDLE_ROUNDS) {
            dperf_walker_fail(&waiting->walker, "rank %u would wait here for ever%s", waiting->walker.rank,
                              world->study->findings.doubts.count
                                  ? ", perhaps because data decides which calls the ranks make; "
                                    "`dperf predict --mode model` finds that by a run"
                                  : "");
            return false;
        }
    }
    return true;
}

bool dperf_world_run(dperf_world *world, dperf_error *error)
{
    dperf_study *const study = world->study;
    study->call_mpi = call_mpi;
    world->ranks = dperf_alloc(study->ranks, sizeof *world->ranks);
    dperf_shared_comm *const all = dperf_shared_comm_new(world);
    bool started = true;
    for (uint32_t rank = 0; rank < study->ranks; rank++) {
        DPERF_PUSH(all->members, (int32_t)rank);
    }
    for (uint32_t rank = 0; started && rank < study->ranks; rank++) {
        started = start_rank(world, rank, error);
    }
    return started && take_turns(world);
}

static void free_meetings(dperf_shared_comm *comm)
{
    for (size_t turn = 0; turn < 2; turn++) {
        for (size_t i = 0; comm->meetings[turn].from && i < comm->members.count; i++) {
            free(comm->meetings[turn].from[i].cells.items);
            free(comm->meetings[turn].from[i].starts.items);
        }
        free(comm->meetings[turn].from);
    }
}

void dperf_world_free(dperf_world *world)
{
    for (dperf_world_rank *rank = world->ranks; rank && rank < world->ranks + world->study->ranks; rank++) {
        if (rank->stack && !rank->has_ended) { /* it unwinds, and releases its frames */
            rank->walker.state = DPERF_STUCK;
            resume(rank);
        }
    }
    for (dperf_world_rank *rank = world->ranks; rank && rank < world->ranks + world->study->ranks; rank++) {
        if (rank->stack) {
            munmap(rank->stack, STACK_BYTES);
        }
        if (rank->trace.writer) {
            world->builder.failed = true;
            dperf_builder_store_rank(&world->builder, &rank->trace);
        }
        dperf_handles_free(rank);
        dperf_walker_free(&rank->walker);
    }
    DPERF_EACH (comm, world->comms) {
        free_meetings(*comm);
        free((*comm)->members.items);
        free(*comm);
    }
    free(world->comms.items);
    free(world->datatypes.items);
    free(world->ranks);
    dperf_map_free(&world->calls);
}
