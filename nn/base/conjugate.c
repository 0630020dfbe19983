#include "nn/base/base_impl.h"

typedef struct {
    nn_search_space *space;
    double length; /* of d */
} line;

typedef struct {
    double step, error;
} trial;

static trial try_step(const line *along, double step)
{
    along->space->move(along->space, step / along->length);
    return (trial){step, along->space->error(along->space)};
}

/* The best trial, between a shorter and a longer one that are no better. Until there is such a
 * longer one, its error is NaN. Comparisons are so written that a NaN never wins. */
typedef struct {
    trial shorter, best, longer;
} bracket;

static void lengthen(const line *along, double longest, bracket *b)
{
    while (2 * b->best.step <= longest) {
        trial next = try_step(along, 2 * b->best.step);
        if (!(next.error < b->best.error)) {
            b->longer = next;
            return;
        }
        b->shorter = b->best;
        b->best = next;
    }
}

static void shorten(const line *along, int halvings, bracket *b)
{
    for (int i = 0; i < halvings && !(b->best.error < b->shorter.error); i++) {
        b->longer = b->best;
        b->best = try_step(along, b->best.step / 2);
    }
}

static trial interpolate(const line *along, const bracket *b)
{
    double left = b->best.step - b->shorter.step, right = b->longer.step - b->best.step;
    double fall = (b->shorter.error - b->best.error) * right;
    double rise = (b->longer.error - b->best.error) * left;
    double vertex = b->best.step + (fall * right - rise * left) / (2 * (fall + rise));
    if (!isfinite(vertex))
        return b->best;
    trial next = try_step(along, vertex);
    return next.error < b->best.error ? next : b->best;
}

/* Returns a step that lowers the error, or 0. */
static double search_line(const line *along, const nn_line_search *search, double error,
                          double step)
{
    bracket b = {.shorter = {0, error}, .best = try_step(along, step), .longer = {0, NAN}};
    if (b.best.error < error)
        lengthen(along, search->longest_step, &b);
    else
        shorten(along, search->halvings, &b);
    if (!(b.best.error < error))
        return 0;
    return search->interpolate ? interpolate(along, &b).step : b.best.step;
}

/* Polak and Ribiere's weight of the old direction: never negative, and 0 unless that leads down. */
static double conjugacy(nn_gradient_products dots, double pp)
{
    double beta = pp > 0 ? (dots.gg - dots.gp) / pp : 0;
    return beta > 0 && beta * dots.gd < dots.gg ? beta : 0;
}

nn_search_result nn_conjugate_iterate(nn_conjugate *method, const nn_line_search *search,
                                      nn_search_space *space, double error)
{
    nn_gradient_products dots = space->compare(space);
    if (!isfinite(error) || !isfinite(dots.gg))
        return NN_SEARCH_BROKEN;

    bool fresh = method->pp == 0;
    line along = {space, sqrt(space->turn(space, conjugacy(dots, method->pp)))};
    double step = along.length > 0 ? search_line(&along, search, error, method->step) : 0;
    space->move(space, step > 0 ? step / along.length : 0);
    if (step > 0) {
        *method = (nn_conjugate){step, dots.gg};
        return NN_SEARCH_MOVED;
    }
    *method = (nn_conjugate){search->first_step, 0};
    return fresh ? NN_SEARCH_STALLED : NN_SEARCH_FAILED;
}
