/* The sieve of Eratosthenes as a pipeline of processes that runs across the nodes. Each filter
 * keeps the first number that reaches it, a prime, and passes on what that does not divide. The
 * last one closes its input, and the closing travels back up the pipeline and stops it. */
#include <arch/arch.h>
#include <stdio.h>

enum { PRIMES = 200 };

typedef ARCH_CHANNEL(int32_t) numbers;

typedef struct {
    numbers in, out; /* the last filter has no out */
    int32_t *prime;
} filter;

static arch_status generator_body(arch_process *process, void *self)
{
    (void)process;
    numbers *out = self;
    for (int32_t n = 2; ARCH_CHANNEL_SEND(*out, &n, 1) == ARCH_OK;)
        n++;
    return ARCH_OK;
}

static arch_status filter_body(arch_process *process, void *self)
{
    (void)process;
    filter *f = self;
    arch_status status = ARCH_CHANNEL_RECEIVE(f->in, f->prime, 1);
    for (int32_t n; f->out.channel && ARCH_CHANNEL_RECEIVE(f->in, &n, 1) == ARCH_OK;) {
        arch_charge(arch_self(), &(arch_work){.scalar_flops = 1});
        if (n % *f->prime != 0 && ARCH_CHANNEL_SEND(f->out, &n, 1) == ARCH_ECLOSED)
            break;
    }
    arch_channel_close(f->in.channel);
    return status;
}

static const arch_process_ops generator_ops = {.name = "generator", .body = generator_body};
static const arch_process_ops filter_ops = {.name = "filter", .body = filter_body};

/* Runs this node's stretch of the pipeline, which finds count primes from number first on. */
static arch_status run_filters(arch_node *node, int32_t *primes, int first, int count)
{
    int id = arch_node_id(node);
    filter filters[PRIMES] = {0};
    for (int i = 0; i < count; i++) {
        filters[i].prime = &primes[first + i];
        if (i == 0 && id > 0)
            ARCH_CHANNEL_OPEN(node, id - 1, 0, int32_t, &filters[i].in);
        else
            ARCH_CHANNEL_CREATE(node, int32_t, &filters[i].in);
        if (i > 0)
            filters[i - 1].out = filters[i].in;
    }
    if (first + count < PRIMES)
        ARCH_CHANNEL_OPEN(node, id + 1, 0, int32_t, &filters[count - 1].out);

    arch_part parts[] = {
        {.ops = &filter_ops, .self = filters, .copies = (size_t)count, .stride = sizeof(filter)},
        {.ops = &generator_ops, .self = &filters[0].in},
    };
    return arch_par(node, parts, id == 0 ? 2 : 1);
}

static int32_t prime_after(int32_t n)
{
    for (int32_t divisor = 2; divisor * divisor <= n + 1; divisor++)
        if ((n + 1) % divisor == 0)
            return prime_after(n + 1);
    return n + 1;
}

static arch_status sieve(arch_node *node, void *arg)
{
    (void)arg;
    int32_t primes[PRIMES] = {0};
    int each = (PRIMES + arch_node_count(node) - 1) / arch_node_count(node);
    int first = arch_node_id(node) * each, count = PRIMES - first < each ? PRIMES - first : each;
    if (count > 0 && run_filters(node, primes, first, count) != ARCH_OK)
        return arch_error_status();

    arch_reduce(arch_world(node), primes, primes, PRIMES, arch_sum(ARCH_INT32), 0);
    if (arch_node_id(node) > 0)
        return ARCH_OK;
    for (int i = 0; i < PRIMES; i++)
        if (primes[i] != prime_after(i ? primes[i - 1] : 1))
            return ARCH_FAIL(ARCH_EFAIL, "prime number %d is not %d", i + 1, primes[i]);
    arch_print(node, "The first %d primes end with %d.", PRIMES, primes[PRIMES - 1]);
    return ARCH_OK;
}

int main(void)
{
    arch_status status = arch_run(NULL, sieve, NULL);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "sieve: %s\n", arch_error_message());
    return status != ARCH_OK;
}
