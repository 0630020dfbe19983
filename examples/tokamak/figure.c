#include "figure.h"

#include "burn.h"

enum { TIMES = 301, RUNS = 4, PANELS = STATES + CONTROLS };
static const double TIME_STEP = 0.1, CONFINEMENT_TIME = 4.6; /* the first is the default */

static const struct {
    const char *name;
    double deviation; /* of the density and the temperature at the start */
    bool controlled;
} runs[RUNS] = {{"n and T +5%, controlled", 0.05, true},
                {"n and T +5%, no control", 0.05, false},
                {"n and T -5%, controlled", -0.05, true},
                {"n and T -5%, no control", -0.05, false}};

static const char *const labels[PANELS] = {"electron density n (10²⁰/m³)", "helium fraction",
                                           "temperature T (keV)",          "fuel (10²⁰/m³/s)",
                                           "helium (10²⁰/m³/s)",           "heating (16.02 kW/m³)"};

/* Fills one curve of each panel, and returns their length. */
static size_t trace(nn_controller *controller, size_t run, double curves[PANELS][TIMES])
{
    double start[POINT] = {[DENSITY] = runs[run].deviation,
                           [TEMPERATURE] = runs[run].deviation,
                           [CONFINEMENT] = CONFINEMENT_TIME};
    double held[CONTROLS], states[TIMES][STATES], controls[TIMES][CONTROLS];
    burn_equilibrium(CONFINEMENT_TIME, held);
    size_t count = nn_controller_simulate(controller, start, runs[run].controlled ? NULL : held,
                                          TIMES, *states, *controls);
    for (size_t k = 0; k < count; k++)
        for (size_t p = 0; p < PANELS; p++)
            curves[p][k] =
                p < STATES ? burn_nominal[p] * (1 + states[k][p]) : controls[k][p - STATES];
    return count;
}

arch_status figure_save(nn_controller *controller, const char *path)
{
    double times[TIMES], curves[RUNS][PANELS][TIMES];
    for (size_t k = 0; k < TIMES; k++)
        times[k] = TIME_STEP * (double)k;

    nn_series series[PANELS][RUNS];
    for (size_t r = 0; r < RUNS; r++) {
        size_t count = trace(controller, r, curves[r]);
        for (size_t p = 0; p < PANELS; p++)
            series[p][r] = (nn_series){.name = runs[r].name,
                                       .count = count,
                                       .x = times,
                                       .y = curves[r][p],
                                       .line = runs[r].controlled ? NN_LINE_SOLID : NN_LINE_DASHED,
                                       .color = runs[r].deviation > 0 ? 2 : 1};
    }

    nn_plot plots[PANELS];
    for (size_t p = 0; p < PANELS; p++)
        plots[p] = (nn_plot){.x = {.label = "time (s)"},
                             .y = {.label = labels[p]},
                             .series = series[p],
                             .series_count = RUNS};
    plots[0].title = "State of an ITER-like burn (our model, not the paper's)";
    plots[STATES].title = "Controls; without feedback they are held at equilibrium";
    return nn_plot_save(plots, PANELS, path);
}
