/* The class Neural_net of J.-M. Adamo and D. Anguita (ICSI TR-94-045, appendices 3 to 5, and
 * TR-94-046), on the spread BLAS. The names are the listing's, and each call of back_prop has the
 * listing's operator beside it.
 *
 * As printed, the listing notes e_old only after a rejected step, and so never rejects one; and it
 * sets the momentum again before the step that was to go without. Both are put right here. */
#include "flags.h"

#include <blas/spread.h>
#include <math.h>

static const program self = {
    "neural_net",
    "Usage: neural_net [INPUT_FILE TARGET_FILE] [flags]\n"
    "\n"
    "Trains the net of Adamo and Anguita's listing by Vogl's method, and gives its\n"
    "speed: measured or, under ARCH_MODEL, modelled. Each file has a row for each\n"
    "pattern, as numbers in plain text, .npy or .mtx. Without files, the patterns\n"
    "are generated.\n"
    "\n"
    "Flags:\n"
    "  --layers N,N,...  the widths (default: 128,256,128)\n"
    "  --patterns N      to generate (default: 1024)\n"
    "  --iterations N    default: 100\n"
    "  -h, --help        show this help\n"
    "  --version         show the version\n"
    "\n"
    "Examples:\n"
    "  neural_net input.data target.data\n"
    "  ARCH_MODEL=cm5 neural_net --layers 512,512,512 --patterns 2048 --iterations 2\n"};

static const double ALPHA = 0.9, ETA = 0.75, ACCELERATION = 1.05, DECELERATION = 0.7;
static const double SATURATION = 2.94, RESIZE = 0.9;
static const spread_op plain = SPREAD_PLAIN, transposed = SPREAD_TRANSPOSED;

enum { MOST_LEVELS = 16 };

typedef struct {
    size_t L, N[MOST_LEVELS]; /* the levels, with the inputs, and their widths */
    size_t patterns, iterations;
    const char *in_file, *t_file;
} task;

typedef struct {
    arch_node *node;
    task task;
    spread_matrix *S[MOST_LEVELS], *W[MOST_LEVELS], *D[MOST_LEVELS], *DW[2][MOST_LEVELS];
    spread_vector *B[MOST_LEVELS], *DB[2][MOST_LEVELS];
    spread_matrix *TG, *aux;
    int SWITCH;
    double eta, alpha, e_new, e_old;
} neural_net;

/* ---- The user's methods ---- */

static bool keep_on_learning(const neural_net *net, size_t iter)
{
    return iter < net->task.iterations;
}

/* The end of the run frees all matrices. */
static spread_matrix *new_matrix(const neural_net *net, size_t rows, size_t columns)
{
    spread_matrix *a;
    if (spread_matrix_create(net->node, ARCH_FLOAT, rows, columns, NULL, &a) != ARCH_OK)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    spread_sequential_to_parallel_space(a);
    return a;
}

static spread_vector *new_vector(const neural_net *net, size_t size)
{
    spread_vector *x;
    if (spread_vector_create(net->node, ARCH_FLOAT, size, &x) != ARCH_OK)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    spread_sequential_to_parallel_space(x);
    return x;
}

static void initialize(spread_matrix *a, uint64_t seed, size_t range)
{
    spread_fill_random(a, seed, -SATURATION / (double)range, SATURATION / (double)range);
}

/* Counts the numbers of a text, and stores them unless values is NULL. */
static arch_status read_numbers(const char *path, float *values, size_t most, size_t *count)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return ARCH_FAIL(ARCH_EIO, "cannot open %s: %s", path, strerror(errno));
    char word[64], *end = "";
    for (*count = 0; !*end && *count < most && fscanf(file, " %63[^, \t\r\n] ,", word) == 1;) {
        float value = strtof(word, &end);
        if (values)
            values[*count] = value;
        ++*count;
    }
    bool is_whole = !*end && (values || feof(file));
    fclose(file);
    return is_whole ? ARCH_OK : ARCH_FAIL(ARCH_EFORMAT, "%s holds other things than numbers", path);
}

static arch_status load_text(const neural_net *net, const char *path, size_t width,
                             spread_matrix **a)
{
    arch_team *world = arch_world(net->node);
    size_t count = 0;
    float *values = NULL;
    arch_status status = ARCH_OK;
    if (arch_node_id(net->node) == 0 && !(status = read_numbers(path, NULL, SIZE_MAX, &count))) {
        values = arch_alloc(net->node, count, sizeof *values);
        status = values ? read_numbers(path, values, count, &count) : ARCH_ENOMEM;
    }
    if ((status = arch_agree(world, status)) != ARCH_OK)
        return status;
    arch_broadcast(world, &count, sizeof count, 0);
    if (count % width != 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has %zu numbers, which make no rows of %zu", path, count,
                         width);
    *a = new_matrix(net, count / width, width);
    spread_matrix_scatter(*a, 0, values, width);
    return ARCH_OK;
}

static arch_status data_file(const neural_net *net, const char *path, size_t width,
                             spread_matrix **a)
{
    const char *ending = strrchr(path, '.');
    if (!ending || (strcmp(ending, ".npy") != 0 && strcmp(ending, ".mtx") != 0))
        return load_text(net, path, width, a);
    arch_status status = spread_matrix_load(net->node, path, ARCH_FLOAT, NULL, a);
    if (status != ARCH_OK)
        return status;
    spread_sequential_to_parallel_space(*a);
    if (spread_matrix_columns(*a) == width)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT, "%s has rows of %zu, but the layer has %zu units", path,
                     spread_matrix_columns(*a), width);
}

static arch_status read_patterns(neural_net *net)
{
    task *t = &net->task;
    arch_status status = data_file(net, t->in_file, t->N[0], &net->S[0]);
    if (status != ARCH_OK || (status = data_file(net, t->t_file, t->N[t->L - 1], &net->TG)))
        return status;
    t->patterns = spread_matrix_rows(net->S[0]);
    if (t->patterns > 0 && spread_matrix_rows(net->TG) == t->patterns)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT, "%s has %zu patterns, and %s has %zu", t->in_file, t->patterns,
                     t->t_file, spread_matrix_rows(net->TG));
}

/* The targets are what one random layer makes of the inputs, so there is something to learn. */
static void generate_patterns(neural_net *net)
{
    const task *t = &net->task;
    spread_matrix *teacher = new_matrix(net, t->N[0], t->N[t->L - 1]);
    net->S[0] = new_matrix(net, t->patterns, t->N[0]);
    net->TG = new_matrix(net, t->patterns, t->N[t->L - 1]);
    spread_fill_random(net->S[0], 1, -1, 1);
    spread_fill_random(teacher, 2, -1, 1);
    spread_gemm(net->TG, 0, NULL, 3 / sqrt((double)t->N[0]), plain, net->S[0], plain, teacher);
    spread_tanh(net->TG, net->TG);
    spread_scale(net->TG, RESIZE, net->TG);
}

/* ---- The constructor, once S[0] and TG are there ---- */

static void construct(neural_net *net)
{
    const size_t *N = net->task.N, patterns = net->task.patterns;
    size_t widest = 0;
    for (size_t i = 0; i < net->task.L - 1; i++) {
        widest = N[i + 1] > widest ? N[i + 1] : widest;
        net->S[i + 1] = new_matrix(net, patterns, N[i + 1]);
        net->D[i] = new_matrix(net, patterns, N[i + 1]);
        initialize(net->W[i] = new_matrix(net, N[i], N[i + 1]), 2 * i + 3, N[i + 1]);
        initialize(net->B[i] = new_vector(net, N[i + 1]), 2 * i + 4, N[i + 1]);
        for (int copy = 0; copy < 2; copy++) {
            net->DW[copy][i] = new_matrix(net, N[i], N[i + 1]);
            net->DB[copy][i] = new_vector(net, N[i + 1]);
        }
    }
    net->aux = new_matrix(net, patterns, widest);
    spread_matrix_off(net->aux);
    net->eta = ETA;
    net->alpha = ALPHA;
    net->e_old = 1e6;
}

/* ---- back_prop ---- */

/* clang-format off */
static void forward(neural_net *net)
{
    size_t L = net->task.L, terms = net->task.patterns * net->task.N[L - 1];
    spread_matrix **S = net->S, **W = net->W, **B = net->B, **D = net->D;
    for (size_t i = 1; i < L; i++) {
        spread_expand(S[i], SPREAD_VERTICAL, B[i - 1]);          /* Vector_to_Matrix_Vexpansion */
        spread_gemm(S[i], 1, S[i], 1, plain, S[i - 1], plain, W[i - 1]); /* u_D_plus_v_A_mult_B */
        spread_tanh(S[i], S[i]);                                 /* TANH */
    }
    spread_add(D[L - 2], 1, net->TG, -1, S[L - 1]);              /* A_minus_B */
    net->e_new = spread_sum_squares(D[L - 2]) / (double)terms;   /* glob_norm */
}

static void backward(neural_net *net)
{
    size_t L = net->task.L, terms = net->task.patterns * net->task.N[L - 1];
    spread_matrix **S = net->S, **W = net->W, **D = net->D, *aux = net->aux;
    spread_multiply(S[L - 1], S[L - 1], S[L - 1]);               /* A_ewmult_B */
    spread_shift(S[L - 1], 1, -1, S[L - 1]);                     /* u_minus_A */
    spread_multiply(D[L - 2], D[L - 2], S[L - 1]);               /* A_ewmult_B */
    spread_scale(D[L - 2], 2 / (double)terms, D[L - 2]);         /* u_A */
    for (size_t i = L - 2; i > 0; i--) {
        spread_gemm(D[i - 1], 0, NULL, 1, plain, D[i], transposed, W[i]); /* A_mult_tB */
        spread_matrix_on(aux, net->task.patterns, net->task.N[i]); /* on */
        spread_multiply(aux, S[i], S[i]);                        /* A_ewmult_B */
        spread_shift(aux, 1, -1, aux);                           /* u_minus_A */
        spread_multiply(D[i - 1], D[i - 1], aux);                /* A_ewmult_B */
        spread_matrix_off(aux);                                  /* off */
    }
}

static void take_step(neural_net *net)
{
    spread_matrix **S = net->S, **W = net->W, **B = net->B, **D = net->D;
    spread_matrix **DW_old = net->DW[net->SWITCH], **DW = net->DW[!net->SWITCH];
    spread_vector **DB_old = net->DB[net->SWITCH], **DB = net->DB[!net->SWITCH];
    for (size_t i = 0; i < net->task.L - 1; i++) {
        spread_gemm(DW[i], net->alpha, DW_old[i], net->eta,      /* u_D_plus_v_tA_mult_B */
                    transposed, S[i], plain, D[i]);
        spread_reduce(DB[i], SPREAD_VERTICAL, D[i]);             /* Matrix_to_Vector_Vreduction */
        spread_add(DB[i], net->alpha, DB_old[i], net->eta, DB[i]); /* u_A_plus_v_B */
        spread_add(W[i], 1, W[i], 1, DW[i]);                     /* A_plus_B */
        spread_add(B[i], 1, B[i], 1, DB[i]);                     /* A_plus_B */
    }
    net->SWITCH = !net->SWITCH;
}

static void take_step_back(neural_net *net)
{
    spread_matrix **W = net->W, **B = net->B;
    for (size_t i = 0; i < net->task.L - 1; i++) {
        spread_add(W[i], 1, W[i], -1, net->DW[net->SWITCH][i]);  /* A_minus_B */
        spread_add(B[i], 1, B[i], -1, net->DB[net->SWITCH][i]);  /* A_minus_B */
    }
}
/* clang-format on */

/* Returns whether it took a step, and not one back. */
static bool iterate(neural_net *net)
{
    forward(net);
    if (!(net->e_new < net->e_old)) {
        net->eta *= DECELERATION;
        net->alpha = 0;
        take_step_back(net);
        net->e_old = INFINITY; /* the next error is that of the weights that it went back to */
        return false;
    }
    net->eta *= isinf(net->e_old) ? 1 : ACCELERATION;
    backward(net);
    take_step(net);
    net->alpha = ALPHA;
    net->e_old = net->e_new;
    return true;
}

/* MCUPS count the iterations that took a step, since the others have no backward pass. */
static arch_status back_prop(neural_net *net)
{
    const task *t = &net->task;
    double weights = 0, steps = 0, seconds = 0, first = 0, least = INFINITY;
    for (size_t i = 0; i < t->L - 1; i++)
        weights += (double)t->N[i] * (double)t->N[i + 1];

    double before = arch_team_time(arch_world(net->node));
    for (size_t iter = 0; keep_on_learning(net, iter); iter++) {
        arch_progress("iteration %zu of %zu", iter + 1, t->iterations);
        bool stepped = iterate(net);
        double now = arch_team_time(arch_world(net->node));
        steps += stepped;
        seconds += stepped ? now - before : 0;
        before = now;
        first = iter == 0 ? net->e_new : first;
        least = fmin(least, net->e_new);
    }

    if (steps == 0)
        return ARCH_FAIL(ARCH_ENUMERIC, "the error is %g from the start", first);
    const arch_model *model = arch_node_model(net->node);
    if (arch_node_id(net->node) != 0)
        return ARCH_OK;
    arch_print(net->node, "%zu patterns, %zu iterations: the error fell from %.4g to %.4g",
               t->patterns, t->iterations, first, least);
    arch_print(net->node, "%.2f MCUPS on %dx%d nodes, %s%s",
               weights * (double)t->patterns * steps / seconds / 1e6, arch_grid_rows(net->node),
               arch_grid_columns(net->node), model ? "modelled on " : "measured",
               model ? model->name : "");
    return ARCH_OK;
}

static arch_status body(arch_node *node, void *arg)
{
    neural_net net = {node, .task = *(const task *)arg};
    arch_progress("preparing the patterns");
    if (!net.task.in_file)
        generate_patterns(&net);
    else if (read_patterns(&net) != ARCH_OK)
        return arch_error_status();
    construct(&net);
    return back_prop(&net);
}

int main(int argc, char **argv)
{
    (void)argc;
    task t = {3, {128, 256, 128}, .patterns = 1024, .iterations = 100};
    const flag flags[] = {
        {"INPUT_FILE", .text = &t.in_file, .optional = true},
        {"TARGET_FILE", .text = &t.t_file, .optional = true},
        {"--layers", .number = t.N, .least = 1, .most = 1 << 24, .count = &t.L,
         .room = MOST_LEVELS},
        {"--patterns", .number = &t.patterns, .least = 1, .most = INT32_MAX},
        {"--iterations", .number = &t.iterations, .least = 1, .most = INT32_MAX},
        {0},
    };
    flags_parse(&self, flags, argv);
    if (t.L < 2 || (t.in_file && !t.t_file)) {
        arch_error_set(ARCH_EINVAL,
                       t.L < 2 ? "--layers needs two widths" : "TARGET_FILE is missing");
        flags_refuse(&self);
    }
    arch_status status = arch_run(NULL, body, &t);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "neural_net: %s\n", arch_error_cause());
    return status != ARCH_OK;
}
