#include "predictor/extrapolation/copying/proportions.h"

#include "predictor/compute/resizing.h"
#include "predictor/extrapolation/compute/caches.h"

#include <math.h>

/* Relative errors of one recording's figures. */
static const double COUNTED_ERROR = 0.015;
static const double TIMED_ERROR = 0.05;
static const double SAME_COUNT = 0.01;
static const double SAME_WORK =
    0.04;                           /* in the bytes of a message, when each rank's part of the problem stays the same */
static const double OWN_WORK = 1.3; /* by which the first rank must differ from the others to be fitted apart */
static const double LEAST_HALO = 64; /* bytes; a smaller message is a count or a flag */
static const double LONE_CLASS_ERROR = 0.2;

/* How much larger the face that a message crosses is than on a grid with equal extents, for a problem of fixed shape.
 */
static double stretch_of(const dperf_lattice *lattice, dperf_spot offset)
{
    const double even = pow(dperf_lattice_ranks(lattice), 1.0 / lattice->axes);
    double stretch = 1;
    for (uint32_t axis = 0; axis < lattice->axes; axis++) {
        stretch *= offset.along[axis] ? 1 : even / lattice->shape.extents[axis];
    }
    return stretch;
}

static uint64_t class_of(const dperf_specimen *specimen, const dperf_begun_transfer *transfer, dperf_spot *offset)
{
    *offset = (dperf_spot){{1, 1, 1}};
    if (!transfer->message || !specimen->has_lattice) {
        return transfer->site;
    }
    if (!dperf_offset_between(&specimen->lattice, transfer->message->from, transfer->message->to, offset)) {
        return transfer->site;
    }
    const int shared_axes = !offset->along[0] + !offset->along[1] + !offset->along[2];
    return dperf_hash_mix(transfer->site, (uint64_t)shared_axes);
}

static double block_of(const dperf_event *event)
{
    const uint32_t count = event->send_size_count + event->receive_size_count;
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += (double)(i < event->send_size_count ? event->send_sizes[i]
                                                   : event->receive_sizes[i - event->send_size_count]);
    }
    return count ? sum / count : fmax((double)event->send.bytes, (double)event->receive.bytes);
}

static void measure_transfer(void *context, const dperf_begun_transfer *transfer)
{
    dperf_specimen *const self = context;
    dperf_spot offset;
    const uint32_t number =
        dperf_map_intern(&self->class_numbers, class_of(self, transfer, &offset), (uint32_t)self->classes.count);
    if (number == self->classes.count) {
        DPERF_PUSH(self->classes, {0});
    }
    const double bytes =
        transfer->message ? transfer->bytes : block_of(&dperf_event_at(&self->course, transfer->meeting->step)->event);
    self->classes.items[number].count++;
    self->classes.items[number].bytes += bytes;
    self->classes.items[number].even_bytes += self->has_lattice ? bytes / stretch_of(&self->lattice, offset) : bytes;
}

/* What does not depend on a rank's neighbours: its collectives, or else the messages between two ranks. */
static double count_repeats(const dperf_specimen *self, const dperf_map *looped, bool ranks_vary)
{
    const dperf_course *const course = &self->course;
    double calls = 0;
    double meetings = 0;
    for (uint32_t step = course->starts[0]; step < course->starts[ranks_vary ? 1 : course->ranks]; step++) {
        const bool is_looped = dperf_map_find(looped, dperf_event_at(course, step)->site);
        calls += is_looped;
        meetings += is_looped && dperf_is_meeting(&dperf_event_at(course, step)->event);
    }
    if (!ranks_vary || meetings > 0) {
        return ranks_vary ? meetings : calls;
    }
    dperf_map pairs = {0};
    double messages = 0;
    DPERF_EACH (message, course->messages) {
        if (message->sent != DPERF_NO_LINK && dperf_map_find(looped, dperf_event_at(course, message->sent)->site)) {
            dperf_count_up(&pairs, (uint64_t)message->from << 32 | message->to);
            messages++;
        }
    }
    dperf_lattice larger = self->lattice;
    larger.shape = (dperf_shape){{UINT16_MAX, UINT16_MAX, UINT16_MAX}};
    messages = pairs.count && dperf_can_lend(&self->lattice, &larger) ? messages / (double)pairs.count : 0;
    dperf_map_free(&pairs);
    return messages;
}

static void add_sent(void *total, const dperf_event *event, uint64_t count)
{
    *(double *)total += (double)count * (double)dperf_event_bytes_sent(event);
}

void dperf_measure_specimen(dperf_specimen *specimen, const dperf_map *looped, bool ranks_vary)
{
    const dperf_course *const course = &specimen->course;
    dperf_each_transfer_in(course, dperf_whole_course(course), measure_transfer, specimen);
    specimen->repeats = count_repeats(specimen, looped, ranks_vary);
    specimen->parts = dperf_alloc(course->steps.count, sizeof *specimen->parts);
    specimen->load.calls = (double)course->steps.count;
    for (uint32_t rank = 0; rank < course->ranks; rank++) {
        dperf_map visits = {0};
        for (uint32_t step = course->starts[rank]; step < course->starts[rank + 1]; step++) {
            const uint64_t site = dperf_event_at(course, step)->site;
            const size_t part = dperf_map_find(looped, site) && dperf_count_up(&visits, site) > 1 ? DPERF_PART_LOOPS
                                                                                                  : DPERF_PART_SET_UP;
            const double ns = course->steps.items[step].compute_ns;
            specimen->ns[part] += rank > 0 || course->ranks == 1 ? ns / fmax(1, course->ranks - 1) : 0;
            specimen->ns[part + DPERF_PART_OF_FIRST_RANK] += rank == 0 ? ns : 0;
            specimen->load.ns += ns;
            specimen->parts[step] = (uint8_t)(part + (rank == 0 ? DPERF_PART_OF_FIRST_RANK : 0));
        }
        dperf_map_free(&visits);
        dperf_trace_each_event(course->trace, rank, add_sent, &specimen->load.bytes);
    }
}

void dperf_specimen_free(dperf_specimen *specimen)
{
    dperf_course_free(&specimen->course);
    dperf_map_free(&specimen->class_numbers);
    free(specimen->classes.items);
    free(specimen->parts);
}

/* A figure of each specimen, or 0 where it has none. */
typedef struct {
    double of[DPERF_MOST_RECORDINGS];
} figures;

static dperf_curve_data data_of(const dperf_aim *aim, const figures *values, double error)
{
    dperf_curve_data data = {.design = &aim->study->design, .aim = aim->setting};
    for (size_t run = 0; run < aim->study->recordings.count; run++) {
        const dperf_recording *const recording = aim->specimens[run].recording;
        if (dperf_has_run(aim->runs, run) && values->of[run] > 0) {
            data.points[data.count++] = (dperf_curve_point){&recording->setting, values->of[run], error,
                                                            error == TIMED_ERROR ? recording->contention : 0};
        }
    }
    return data;
}

static double spread_of(const dperf_curve_data *data)
{
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < data->count; i++) {
        least = fmin(least, data->points[i].value);
        most = fmax(most, data->points[i].value);
    }
    return data->count ? most / least - 1 : 0;
}

/* The factor from the lender's figure to that at the aim. A figure that did not vary stays as it is. */
static double counted_factor(const dperf_aim *aim, const figures *values, dperf_curve *curve)
{
    const dperf_curve_data data = data_of(aim, values, COUNTED_ERROR);
    *curve = (dperf_curve){.error = data.count < 2 ? LONE_CLASS_ERROR : spread_of(&data) / 2};
    if (spread_of(&data) < SAME_COUNT || !(values->of[aim->lender - aim->specimens] > 0)) {
        return 1;
    }
    *curve = dperf_curve_fit(&data);
    return dperf_curve_at(curve, data.design, aim->setting) /
           dperf_curve_at(curve, data.design, &aim->lender->recording->setting);
}

double dperf_repeat_factor(const dperf_aim *aim, double *error)
{
    figures repeats = {0};
    size_t count = 0;
    for (size_t run = 0; run < aim->study->recordings.count; run++) {
        repeats.of[run] = aim->specimens[run].repeats;
        count += dperf_has_run(aim->runs, run) && repeats.of[run] > 0;
    }
    dperf_curve found;
    const double factor = counted_factor(aim, &repeats, &found);
    if (error) {
        *error = count > 1 ? found.error : 0;
    }
    return factor;
}

typedef struct {
    double factor; /* 0 until it is fitted */
    dperf_curve curve;
    bool follows_shape;
    bool is_steady; /* within what random sizes vary */
} class_fit;

typedef struct {
    const dperf_aim *aim;
    class_fit *fits; /* of the lender's classes */
    double rounds;
    double bytes;
    double steady_bytes;
    double erring_bytes;
    double reshaped_bytes;
    double largest_halo;
    int size_power; /* as that halo shows it */
} sizer;

static class_fit fit_class(const dperf_aim *aim, uint64_t key)
{
    figures plain = {0};
    figures even = {0};
    bool shapes_differ = false;
    for (size_t run = 0; run < aim->study->recordings.count; run++) {
        const uint32_t *const number = dperf_map_find(&aim->specimens[run].class_numbers, key);
        const dperf_size_class *const sizes = number ? &aim->specimens[run].classes.items[*number] : NULL;
        plain.of[run] = sizes ? sizes->bytes / sizes->count : 0;
        even.of[run] = sizes ? sizes->even_bytes / sizes->count : 0;
        shapes_differ |=
            dperf_has_run(aim->runs, run) && fabs(even.of[run] - plain.of[run]) > SAME_COUNT * plain.of[run];
    }
    const dperf_curve_data plain_data = data_of(aim, &plain, COUNTED_ERROR);
    const dperf_curve_data even_data = data_of(aim, &even, COUNTED_ERROR);
    /* Where each rank has a part of fixed shape, the sizes stay the same on uneven grids too. */
    class_fit fit = {.follows_shape = aim->lattice && plain.of[aim->lender - aim->specimens] > LEAST_HALO &&
                                      !(shapes_differ && spread_of(&plain_data) < spread_of(&even_data) &&
                                        spread_of(&plain_data) < SAME_WORK)};
    fit.factor = counted_factor(aim, fit.follows_shape ? &even : &plain, &fit.curve);
    fit.is_steady = fabs(fit.factor - 1) < SAME_WORK;
    return fit;
}

static void resize(void *context, const dperf_begun_transfer *transfer)
{
    sizer *const self = context;
    dperf_spot offset;
    const uint64_t key = class_of(self->aim->lender, transfer, &offset);
    class_fit *const fit = &self->fits[*dperf_map_find(&self->aim->lender->class_numbers, key)];
    *fit = fit->factor > 0 ? *fit : fit_class(self->aim, key);
    const double reshaping =
        fit->follows_shape ? stretch_of(self->aim->lattice, offset) / stretch_of(&self->aim->lender->lattice, offset)
                           : 1;
    if (self->rounds == 0) {
        dperf_scale_transfer(transfer, fit->factor * reshaping);
        return;
    }
    const double bytes = self->rounds * transfer->bytes;
    self->bytes += bytes;
    self->steady_bytes += fit->is_steady ? bytes : 0;
    self->erring_bytes += fit->curve.error * bytes;
    if (fit->follows_shape && bytes > self->largest_halo) {
        self->largest_halo = bytes;
        self->size_power = dperf_size_power(&fit->curve, &self->aim->study->design);
    }
    self->reshaped_bytes += fabs(log(reshaping)) > SAME_WORK ? bytes : 0;
}

/* Halos tell how a rank's part of the problem changes, and so what its work is likely to do. */
static double compute_factor(const sizer *halos, size_t part, dperf_curve *curve)
{
    const dperf_aim *const aim = halos->aim;
    figures ns = {0};
    const size_t own = (size_t)(aim->lender - aim->specimens);
    for (size_t run = 0; run < aim->study->recordings.count; run++) {
        const dperf_specimen *const specimen = &aim->specimens[run];
        const bool is_repeated =
            part % DPERF_PART_OF_FIRST_RANK == DPERF_PART_LOOPS && specimen->repeats > 0 && aim->lender->repeats > 0;
        ns.of[run] = specimen->ns[part] * specimen->recording->pace / aim->lender->recording->pace *
                     (is_repeated ? aim->lender->repeats / specimen->repeats : 1);
    }
    dperf_curve_data data = data_of(aim, &ns, TIMED_ERROR);
    const dperf_precedent steady = {{.factor = 1}, true};
    data.precedents = &steady;
    data.precedent_count = aim->lattice && aim->lattice->axes > 1 && halos->steady_bytes > 0.9 * halos->bytes;
    data.size_power = part % DPERF_PART_OF_FIRST_RANK == DPERF_PART_LOOPS ? halos->size_power : 0;
    *curve = dperf_curve_fit(&data);
    return ns.of[own] > 0 ? curve->lean * dperf_curve_at(curve, data.design, aim->setting) / ns.of[own] : 1;
}

/* Returns the relative standard error of all compute. */
static double scale_compute(const sizer *halos, dperf_script *script, dperf_curve *loop_curve)
{
    const dperf_aim *const aim = halos->aim;
    double factors[DPERF_PARTS];
    dperf_curve curves[DPERF_PARTS];
    for (size_t part = 0; part < DPERF_PARTS; part++) {
        const size_t usual = part % DPERF_PART_OF_FIRST_RANK;
        const bool is_own = part == usual || fabs(log(aim->lender->ns[part] / aim->lender->ns[usual])) > log(OWN_WORK);
        factors[part] = is_own ? compute_factor(halos, part, &curves[part]) : factors[usual];
        curves[part] = is_own ? curves[part] : curves[usual];
    }
    const dperf_course *const course = script->course;
    script->memory_factor = dperf_memory_factor(aim->study, aim->runs, aim->lender->recording, aim->setting);
    for (uint32_t rank = 0; rank < course->ranks; rank++) {
        const float slowdown = (float)dperf_resize_rank(course->trace, rank, script->memory_factor).slowdown;
        for (uint32_t i = course->starts[rank]; i < course->starts[rank + 1]; i++) {
            dperf_course_step *const step = &course->steps.items[i];
            const float factor = (float)factors[aim->lender->parts[i]];
            step->compute_ns = factor * (step->off_core_ns + slowdown * (step->compute_ns - step->off_core_ns));
            step->off_core_ns *= factor;
        }
    }
    double ns = 0;
    double error = 0;
    DPERF_EACH (passage, script->passages) {
        for (uint32_t rank = 0; rank < script->course->ranks; rank++) {
            const size_t part =
                (passage->is_in_loop ? DPERF_PART_LOOPS : DPERF_PART_SET_UP) + (rank ? 0U : DPERF_PART_OF_FIRST_RANK);
            const double own = dperf_passage_ns(script->course, passage, rank);
            ns += own;
            error += own * curves[part].error;
        }
    }
    *loop_curve = curves[aim->lender->ns[DPERF_PART_LOOPS] > 0 ? DPERF_PART_LOOPS : DPERF_PART_SET_UP];
    return error / fmax(1, ns);
}

static void scale_rounds(dperf_passage *passage, double factor)
{
    for (uint32_t level = 0; level < passage->level_count; level++) {
        const double least = level ? (double)passage->level_ends[level - 1] + 1 : 1;
        passage->level_ends[level] =
            (uint64_t)fmin(fmax(least, rint((double)passage->level_ends[level] * factor)), 0x1p52);
    }
}

dperf_proportions dperf_apply_proportions(const dperf_aim *aim, dperf_script *script)
{
    dperf_proportions result = {0};
    result.repeats = dperf_repeat_factor(aim, &result.repeat_error);
    sizer self = {aim, .fits = dperf_alloc(aim->lender->classes.count, sizeof(class_fit))};
    dperf_each_transfer_in(script->course, dperf_whole_course(script->course), resize, &self);
    DPERF_EACH (passage, script->passages) {
        if (passage->is_in_loop && dperf_passage_rounds(passage) > 1 && result.repeats != 1) {
            scale_rounds(passage, result.repeats);
        }
        self.rounds = (double)dperf_passage_rounds(passage);
        dperf_each_transfer_in(script->course, passage->model, resize, &self);
    }
    free(self.fits);
    result.byte_error = self.erring_bytes / fmax(1, self.bytes);
    result.guesses_shape = self.reshaped_bytes > self.bytes / 2;
    result.compute_error = scale_compute(&self, script, &result.loop_compute);
    return result;
}
