/* Polak-Ribiere conjugate gradients, with a line search that doubles or halves its step.
 *
 * The method sees only scalars. The vectors belong to a search space, whose methods are collective
 * and give every node the same answers, so all nodes take the same decisions and share the work of
 * each trial. A space keeps the weights w, their gradient g, the gradient before it p, the
 * direction d, and the origin o of the line; p and d start as zeros. */
#ifndef NN_OPTIMIZER_CONJUGATE_IMPL_H
#define NN_OPTIMIZER_CONJUGATE_IMPL_H

#include <stdbool.h>

typedef struct {
    double gg, gp, gd;
} nn_gradient_products;

typedef struct nn_search_space nn_search_space;
struct nn_search_space {
    /* Returns g.g, g.p and g.d. */
    nn_gradient_products (*compare)(nn_search_space *space);
    /* Sets d = beta d - g, p = g and o = w, and returns d.d. */
    double (*turn)(nn_search_space *space, double beta);
    /* Sets w = o + t d. */
    void (*move)(nn_search_space *space, double t);
    /* Returns the error at w. */
    double (*error)(nn_search_space *space);
};

/* Steps are distances between weights. */
typedef struct {
    double first_step, longest_step;
    int halvings;     /* before a search gives up */
    bool interpolate; /* also try the vertex of the parabola through the best three trials */
} nn_line_search;

/* All that the method remembers. It starts as {first_step, 0}. */
typedef struct {
    double step; /* the last one taken */
    double pp;   /* p.p, or 0 to start afresh along -g */
} nn_conjugate;

typedef enum {
    NN_SEARCH_MOVED,
    NN_SEARCH_FAILED,  /* w is as it was; the next search goes along -g */
    NN_SEARCH_STALLED, /* the same, though this one went along -g with a fresh step */
    NN_SEARCH_BROKEN   /* the error or the gradient is not finite */
} nn_search_result;

/* Does one iteration from w, where the space has just found this error and g. */
nn_search_result nn_conjugate_iterate(nn_conjugate *method, const nn_line_search *search,
                                      nn_search_space *space, double error);

#endif
