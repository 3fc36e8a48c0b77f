#include "cli/comparison/result.h"

#include <math.h>
#include <string.h>

char *dperf_show_amount(double amount)
{
    const int decimals = amount > 0 ? (int)fmax(0, 2 - floor(log10(amount * 1.0005))) : 0;
    char *const plain = dperf_format("%.*f", decimals, amount);
    const size_t whole = strcspn(plain, ".");
    dperf_bytes text = {0};
    for (size_t i = 0; plain[i]; i++) {
        dperf_bytes_printf(&text, "%s%c", i > 0 && i < whole && (whole - i) % 3 == 0 ? "," : "", plain[i]);
    }
    free(plain);
    return text.items;
}

char *dperf_show_duration(double seconds)
{
    static const struct {
        const char *name;
        double seconds;
        double from;
    } units[] = {{"h", 3600, 7200}, {"min", 60, 120}, {"s", 1, 1}, {"ms", 1e-3, 0}};
    size_t unit = 0;
    while (seconds < units[unit].from) {
        unit++;
    }
    char *const number = dperf_show_amount(seconds / units[unit].seconds);
    char *const text = dperf_format("%s %s", number, units[unit].name);
    free(number);
    return text;
}

static const char *plural(uint32_t count)
{
    return count == 1 ? "" : "s";
}

char *dperf_layout_label(const dperf_comparison *comparison, const dperf_layout *layout)
{
    const bool has_several = comparison->programs.count > 1;
    return dperf_format("%s%s%s, %u node%s, %u rank%s", has_several ? layout->program->name : "",
                        has_several ? " on " : "", layout->machine->offer.name, layout->nodes, plural(layout->nodes),
                        layout->ranks, plural(layout->ranks));
}

char *dperf_comparison_title(const dperf_comparison_result *result)
{
    const dperf_comparison *const comparison = result->comparison;
    dperf_bytes text = {0};
    DPERF_EACH (machine, comparison->machines) {
        const size_t place = (size_t)(machine - comparison->machines.items);
        dperf_bytes_printf(&text, "%s%s",
                           place == 0                                ? ""
                           : place + 1 == comparison->machines.count ? " and "
                                                                     : ", ",
                           machine->offer.name);
    }
    if (comparison->programs.count == 1) {
        dperf_bytes_printf(&text, ", for %s", comparison->programs.items[0].name);
    } else {
        dperf_bytes_printf(&text, ", for a workload of %zu programs", comparison->programs.count);
    }
    return text.items;
}

static void add_clause(dperf_bytes *text, const dperf_lead *lead, dperf_criterion criterion, bool names_rival)
{
    static const char *const matters[DPERF_CRITERIA] = {"time", "cost", "energy", "work of the whole machine"};
    const char *const leader = lead->leader->offer.name;
    const char *const rival = lead->rival->offer.name;
    if (lead->is_too_close) {
        dperf_bytes_printf(text, "the %s is too close to call", matters[criterion]);
        if (names_rival) {
            dperf_bytes_printf(text, " between %s and %s", leader, rival);
        }
        dperf_bytes_printf(text, " (%s leads by a factor of %.2f, only %.0f%% sure)", leader, lead->ratio,
                           floor(100 * lead->probability));
        return;
    }
    if (criterion == DPERF_BY_TIME) {
        dperf_bytes_printf(text, "%s is %.2f times as fast", leader, lead->ratio);
    } else if (criterion == DPERF_BY_COST) {
        dperf_bytes_printf(text, "the work costs %.0f%% less on %s", fmin(99, 100 - 100 / lead->ratio), leader);
    } else {
        dperf_bytes_printf(text, "the whole of %s does %.2f times as much work", leader, lead->ratio);
    }
    if (names_rival) {
        dperf_bytes_printf(text, " %s %s", criterion == DPERF_BY_COST ? "than on" : "as", rival);
    }
    dperf_bytes_printf(text, " (%s%.0f%% sure of the lead)", lead->probability > 0.99 ? "over " : "",
                       fmin(99, floor(100 * lead->probability)));
}

/* The most on which all machines were predicted, or 0. */
static uint32_t deciding_nodes(const dperf_comparison *comparison)
{
    uint32_t most = 0;
    DPERF_EACH (nodes, comparison->nodes) {
        double sum = 0;
        DPERF_EACH (machine, comparison->machines) {
            sum += dperf_standing_of(comparison, NULL, machine, *nodes).seconds;
        }
        most = isnan(sum) ? most : *nodes;
    }
    return most;
}

/* Fewer nodes on which another machine is surely the fastest. */
static void add_reversal(dperf_bytes *text, const dperf_comparison *comparison, uint32_t deciding)
{
    const dperf_contender *named = NULL;
    for (size_t i = comparison->nodes.count; i-- > 0;) {
        const uint32_t nodes = comparison->nodes.items[i];
        const dperf_leads leads = dperf_rank_machines(comparison, nodes, DPERF_BY_TIME);
        const dperf_contender *const leader =
            leads.count + 1 == comparison->machines.count && !leads.items[0].is_too_close ? leads.items[0].leader
                                                                                          : NULL;
        free(leads.items);
        named = nodes == deciding ? leader : named;
        if (nodes < deciding && leader && leader != named) {
            dperf_bytes_printf(text, "; on %u node%s, %s is faster", nodes, plural(nodes), leader->offer.name);
            return;
        }
    }
}

char *dperf_comparison_verdict(const dperf_comparison *comparison)
{
    const uint32_t nodes = deciding_nodes(comparison);
    if (nodes == 0) {
        return dperf_copy_string("There is no verdict, since on no number of nodes were all the machines predicted.");
    }
    bool differ_in_size = false;
    DPERF_EACH (machine, comparison->machines) {
        differ_in_size |= machine->offer.nodes != comparison->machines.items[0].offer.nodes;
    }
    dperf_bytes text = {0};
    dperf_bytes_printf(&text, "On %u node%s, ", nodes, plural(nodes));
    for (dperf_criterion criterion = 0; criterion < DPERF_CRITERIA; criterion++) {
        const dperf_leads leads = dperf_rank_machines(comparison, nodes, criterion);
        const bool is_told = criterion != DPERF_BY_ENERGY && (criterion != DPERF_BY_THROUGHPUT || differ_in_size);
        if (is_told && leads.count + 1 == comparison->machines.count) {
            dperf_bytes_printf(&text, "%s", criterion == DPERF_BY_TIME ? "" : "; ");
            add_clause(&text, leads.items, criterion, criterion == DPERF_BY_TIME || leads.count > 1);
        }
        free(leads.items);
    }
    add_reversal(&text, comparison, nodes);
    dperf_bytes_printf(&text, ".");
    return text.items;
}

static void note_programs(const dperf_comparison_result *result, dperf_strings *notes)
{
    const dperf_comparison *const comparison = result->comparison;
    if (comparison->threads.count == 1 && comparison->threads.items[0] == 1) {
        dperf_strings_add(notes,
                          "Nodes are full, with one rank of one thread on each core; --threads tries hybrid layouts.");
    } else {
        dperf_strings_add(notes, "Nodes are as full as each layout allows, and the fastest layout counts. Threads are "
                                 "predicted from a recording with one.");
    }
    dperf_strings_add(notes, "Each machine runs the binaries as they were built here, with the network to itself.");
    if (result->entrants->workload.count > 0) {
        dperf_strings_add(notes,
                          "In the workload, each program runs as many times as its weight, one run after another.");
    }
    for (size_t i = 0; i < comparison->programs.count; i++) {
        const dperf_compared_program *const program = &comparison->programs.items[i];
        if (program->form != DPERF_ANY_RANKS) {
            dperf_strings_addf(notes,
                               "%s runs on the largest %s number of ranks that fits; the idle cores are paid for.",
                               program->name, dperf_rank_form_names[program->form]);
        }
        if (result->entrants->of.items[i].goal.has_rank_formula) {
            dperf_strings_addf(
                notes, "The input of %s follows its ranks, so layouts with different ranks may not do the same work.",
                program->name);
        }
    }
    DPERF_EACH (setting, comparison->scenario->settings) {
        dperf_strings_addf(notes, "All machines are changed by %s.", *setting);
    }
}

static void note_machine(const dperf_comparison *comparison, const dperf_contender *machine, dperf_strings *notes)
{
    const dperf_offer *const offer = &machine->offer;
    if (!dperf_has_nodes(machine, comparison->nodes.items[comparison->nodes.count - 1])) {
        dperf_strings_addf(notes, "%s has %u node%s, and is left out of larger counts.", offer->name, offer->nodes,
                           plural(offer->nodes));
    }
    if (offer->has_any_cores) {
        const uint32_t cores = dperf_compared_cores(comparison, machine);
        dperf_strings_addf(notes, "%s describes only a network, so a node has %u core%s like the recording's.",
                           offer->name, cores, plural(cores));
    }
    if (offer->price == 0 || offer->watts == 0) {
        dperf_strings_addf(notes, "%s states no %s.", offer->name,
                           offer->price > 0   ? "watts, so it has no energy"
                           : offer->watts > 0 ? "price, so it has no cost"
                                              : "price and no watts, so it has no cost and no energy");
    }
}

static void note_economics(const dperf_comparison *comparison, dperf_strings *notes)
{
    const dperf_economics *const economics = &comparison->economics;
    dperf_strings_addf(
        notes, "A node's price is spread over %g years (--lifetime), in %g%% of which it runs jobs (--utilisation).",
        economics->years, 100 * economics->utilisation);
    dperf_strings_addf(
        notes,
        "A node draws its stated watts throughout a run, times %g for the site (--pue). Idle nodes draw nothing.",
        economics->pue);
    if (dperf_costs_power(comparison)) {
        dperf_strings_addf(notes,
                           "A kilowatt-hour costs %g (--power-price), in the currency of the prices. Staff, licences, "
                           "storage and switches count only if a node's price has them.",
                           economics->power_price);
    } else {
        dperf_strings_add(notes, "Cost leaves out power, since a machine with a price states no watts.");
    }
    dperf_strings_add(notes, "Throughput is the work done when all of a machine's nodes run such jobs side by side.");
    dperf_strings_add(notes, "Intervals are meant to hold 90% of real runs. Prices and watts are taken as exact. "
                             "Errors that two machines share "
                             "cancel in their ratio, and a lead that is less than 95% sure is too close to call.");
}

static bool warns_of(const dperf_layout *layout, const char *warning)
{
    bool does = false;
    DPERF_EACH (own, layout->point.warnings) {
        does |= strcmp(*own, warning) == 0;
    }
    return does;
}

/* Once, with its program and its machine where it has only one. */
static void add_warning(const dperf_comparison *comparison, const dperf_layout *first, const char *warning,
                        dperf_strings *warnings)
{
    size_t count = 0;
    bool has_one_program = comparison->programs.count > 1;
    bool has_one_machine = true;
    DPERF_EACH (layout, comparison->layouts) {
        if (warns_of(layout, warning)) {
            if (layout < first) {
                return;
            }
            count++;
            has_one_program &= layout->program == first->program;
            has_one_machine &= layout->machine == first->machine;
        }
    }
    char *const label = count == 1 ? dperf_layout_label(comparison, first)
                                   : dperf_format("%s%s%s", has_one_program ? first->program->name : "",
                                                  has_one_program && has_one_machine ? " on " : "",
                                                  has_one_machine ? first->machine->offer.name : "");
    dperf_strings_addf(warnings, "%s%s%s", label, *label ? ": " : "", warning);
    free(label);
}

void dperf_add_comparison_remarks(const dperf_comparison_result *result, dperf_document *document)
{
    const dperf_comparison *const comparison = result->comparison;
    note_programs(result, &document->notes);
    DPERF_EACH (machine, comparison->machines) {
        note_machine(comparison, machine, &document->notes);
    }
    note_economics(comparison, &document->notes);
    DPERF_EACH (layout, comparison->layouts) {
        if (layout->point.failure) {
            char *const label = dperf_layout_label(comparison, layout);
            dperf_strings_addf(&document->warnings, "%s: not predicted: %.*s", label,
                               (int)strcspn(layout->point.failure, "\n"), layout->point.failure);
            free(label);
        }
        DPERF_EACH (warning, layout->point.warnings) {
            add_warning(comparison, layout, *warning, &document->warnings);
        }
    }
}
