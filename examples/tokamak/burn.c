#include "burn.h"

#include <math.h>

const double burn_nominal[STATES] = {1, 0.09, 12};

static const double IMPURITY = 0.007, IMPURITY_CHARGE = 14;
static const double ALPHA_ENERGY = 3520, BREMSSTRAHLUNG = 0.334;
static const double FUEL_STAY = 3, HELIUM_STAY = 4.5; /* in energy confinement times */
static const double COLDEST = 1.2;

/* The D-T reactivity of Bosch and Hale (1992). Sets *slope, unless it is NULL, to d log / dT. */
static inline double reactivity(double T, double *slope)
{
    const double c2 = 1.51361e-2, c4 = 4.60643e-3, c6 = -1.0675e-4;
    const double c3 = 7.51886e-2, c5 = 1.35e-2, c7 = 1.366e-5;
    double above = T * (c2 + T * (c4 + T * c6)), below = 1 + T * (c3 + T * (c5 + T * c7));
    double theta = T * below / (below - above);
    double xi = cbrt(34.3827 * 34.3827 / (4 * theta));
    if (slope) {
        double d_above = c2 + T * (2 * c4 + 3 * T * c6), d_below = c3 + T * (2 * c5 + 3 * T * c7);
        double theta_slope = 1 / T + d_below / below - (d_below - d_above) / (below - above);
        *slope = (5.0 / 6 + xi) * theta_slope - 1.5 / T;
    }
    return 1.17302e5 * theta * sqrt(xi / (1124656 * T * T * T)) * exp(-3 * xi);
}

typedef struct {
    double n, f, T, tau;
    double helium, fuel, particles; /* densities */
    double radiators;               /* the sum over the ions of density times charge squared */
    double reactivity;
    double fuel_gain, helium_gain, power; /* net, of the three balances */
    double dn, df, dT;                    /* per second */
} plasma;

static inline plasma plasma_at(const double *point, const double *controls, double *slope)
{
    plasma p = {.n = burn_nominal[DENSITY] * (1 + point[DENSITY]),
                .f = burn_nominal[HELIUM] * (1 + point[HELIUM]),
                .T = burn_nominal[TEMPERATURE] * (1 + point[TEMPERATURE]),
                .tau = point[CONFINEMENT]};
    p.helium = p.n * p.f;
    p.fuel = p.n - 2 * p.helium - IMPURITY_CHARGE * IMPURITY;
    p.particles = p.n + p.fuel + p.helium + IMPURITY;
    p.radiators = p.fuel + 4 * p.helium + IMPURITY_CHARGE * IMPURITY_CHARGE * IMPURITY;
    p.reactivity = reactivity(p.T, slope);

    double fusions = p.fuel * p.fuel * p.reactivity / 4;
    p.fuel_gain = controls[FUELLING] - 2 * fusions - p.fuel / (FUEL_STAY * p.tau);
    p.helium_gain = controls[INJECTION] + fusions - p.helium / (HELIUM_STAY * p.tau);
    p.power = controls[HEATING] + ALPHA_ENERGY * fusions -
              BREMSSTRAHLUNG * p.n * p.radiators * sqrt(p.T) - 1.5 * p.particles * p.T / p.tau;

    p.dn = p.fuel_gain + 2 * p.helium_gain;
    p.df = (p.helium_gain - p.f * p.dn) / p.n;
    p.dT = (p.power / 1.5 - p.T * (2 * p.fuel_gain + 3 * p.helium_gain)) / p.particles;
    return p;
}

static void burn_rate(const double *point, const double *controls, double *rate, void *self)
{
    (void)self;
    plasma p = plasma_at(point, controls, NULL);
    rate[DENSITY] = p.dn / burn_nominal[DENSITY];
    rate[HELIUM] = p.df / burn_nominal[HELIUM];
    rate[TEMPERATURE] = p.dT / burn_nominal[TEMPERATURE];
}

/* plasma_at, backwards: by_x is the derivative of by_rate . rate by x. The method is optional, but
 * differences in its place would take twelve calls of burn_rate. */
static void burn_adjoint(const double *point, const double *controls, const double *by_rate,
                         double *by_state, double *by_controls, void *self)
{
    (void)self;
    double slope;
    plasma p = plasma_at(point, controls, &slope);

    /* u and v are by the numerators of df and dT. */
    double u = by_rate[HELIUM] / burn_nominal[HELIUM] / p.n;
    double v = by_rate[TEMPERATURE] / burn_nominal[TEMPERATURE] / p.particles;
    double by_dn = by_rate[DENSITY] / burn_nominal[DENSITY] - u * p.f;
    double by_fuel_gain = by_controls[FUELLING] = by_dn - 2 * v * p.T;
    double by_helium_gain = by_controls[INJECTION] = 2 * by_dn + u - 3 * v * p.T;
    double by_power = by_controls[HEATING] = v / 1.5;

    double by_fusions = by_helium_gain - 2 * by_fuel_gain + ALPHA_ENERGY * by_power;
    double by_radiation = -by_power * BREMSSTRAHLUNG * sqrt(p.T); /* by n times radiators */
    double by_particles = -v * (p.dT + p.T / p.tau);
    double by_fuel = by_fusions * p.fuel * p.reactivity / 2 - by_fuel_gain / (FUEL_STAY * p.tau) +
                     by_radiation * p.n + by_particles;
    double by_helium = 4 * by_radiation * p.n - by_helium_gain / (HELIUM_STAY * p.tau) +
                       by_particles - 2 * by_fuel;

    double by_n = by_radiation * p.radiators - u * p.df + by_particles + by_fuel + by_helium * p.f;
    double by_f = by_helium * p.n - u * p.dn;
    double by_T = by_fusions * p.fuel * p.fuel * p.reactivity / 4 * slope +
                  by_radiation * p.n * p.radiators / (2 * p.T) -
                  v * (2 * p.fuel_gain + 3 * p.helium_gain + p.particles / p.tau);
    by_state[DENSITY] = by_n * burn_nominal[DENSITY];
    by_state[HELIUM] = by_f * burn_nominal[HELIUM];
    by_state[TEMPERATURE] = by_T * burn_nominal[TEMPERATURE];
}

static bool burn_admits(const double *point, void *self)
{
    (void)self;
    return burn_nominal[TEMPERATURE] * (1 + point[TEMPERATURE]) > COLDEST;
}

void burn_equilibrium(double confinement, double *controls)
{
    const double point[POINT] = {[CONFINEMENT] = confinement}, none[CONTROLS] = {0};
    plasma p = plasma_at(point, none, NULL);
    controls[FUELLING] = -p.fuel_gain;
    controls[INJECTION] = -p.helium_gain;
    controls[HEATING] = -p.power;
}

static const nn_plant_ops burn_ops = {
    .rate = burn_rate, .adjoint = burn_adjoint, .admits = burn_admits};

/* 3 x 3 x 3 x 4 = 108 cells. Ignition would need a confinement time of 6.33 s. */
static const nn_range region[POINT] = {{-0.1, 0.1, 3}, {-0.1, 0.1, 3}, {-0.1, 0.1, 3}, {4, 5.2, 4}};
static const nn_range limits[CONTROLS] = {{.high = 0.15}, {.high = 0.02}, {.high = 6.25}};

const nn_plant burn_plant = {
    .ops = &burn_ops,
    .states = STATES,
    .parameters = POINT - STATES,
    .controls = CONTROLS,
    .region = region,
    .limits = limits,
    .work = {.scalar_flops = 80, .functions = 4},
};
