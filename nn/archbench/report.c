/* The tables that archbench prints. */
#include "nn/archbench/archbench_impl.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

double bench_comparable_seconds(const bench_job *job, int dimension, int method, int i)
{
    if (strcmp(job->modelled_on, "ipsc2") != 0)
        return 0;
    return bench_paper_seconds(job->test, &(bench_case){dimension, method, job->lengths[i]});
}

static void print_csv(const bench_job *job)
{
    printf("test,kind,dimension,method,bytes,seconds,paper_seconds\n");
    for (int d = job->first_dimension; d <= job->last_dimension; d++) {
        for (int method = 0; job->test->methods[method]; method++) {
            for (int i = 0; i < job->length_count; i++) {
                printf("%s,%s,%d,%s,%zu,%.6g,", job->test->name,
                       job->modelled_on[0] ? "modelled" : "measured", d, job->test->methods[method],
                       job->lengths[i], job->seconds[d][method][i]);
                if (bench_comparable_seconds(job, d, method, i) > 0)
                    printf("%.6g", bench_comparable_seconds(job, d, method, i));
                printf("\n");
            }
        }
    }
}

static void print_cell(const bench_job *job, int dimension, int method, int i)
{
    double seconds = job->seconds[dimension][method][i];
    double paper = bench_comparable_seconds(job, dimension, method, i);
    if (paper > 0)
        printf(" %11.1f %+4.0f%%", 1e6 * seconds, 100 * (seconds / paper - 1));
    else
        printf(" %17.3f", 1e6 * seconds);
}

bench_line bench_fit_line(const bench_job *job, const double *seconds)
{
    double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < job->length_count; i++) {
        double length = (double)job->lengths[i], time = seconds[i];
        if (length > BENCH_SHORT_BYTES && time > 0) {
            n++;
            x += length, y += time;
            xx += length * length, xy += length * time, yy += time * time;
        }
    }
    double variance = n * xx - x * x;
    double covariance = n * xy - x * y;
    if (variance <= 0)
        return (bench_line){NAN, NAN, NAN};
    double sigma = covariance / variance;
    return (bench_line){(y - sigma * x) / n, sigma, covariance / sqrt(variance * (n * yy - y * y))};
}

static void print_fit(const bench_job *job, int hops)
{
    bench_line line = bench_fit_line(job, job->seconds[hops][0]);
    if (isnan(line.beta))
        printf("%8d  needs two lengths above %d bytes\n", hops, BENCH_SHORT_BYTES);
    else
        printf("%8d %17.3f %17.4g %17.6f\n", hops, 1e6 * line.beta, 1e6 * line.sigma,
               line.correlation);
}

static void print_echo(const bench_job *job)
{
    printf("\n%8s", "bytes");
    for (int hops = job->first_dimension; hops <= job->last_dimension; hops++)
        printf(" %12d hop%s", hops, hops > 1 ? "s" : " ");
    for (int i = 0; i < job->length_count; i++) {
        printf("\n%8zu", job->lengths[i]);
        for (int hops = job->first_dimension; hops <= job->last_dimension; hops++)
            print_cell(job, hops, 0, i);
    }
    printf("\n\nT = beta + sigma L, above %d bytes\n%8s %17s %17s %17s\n", BENCH_SHORT_BYTES,
           "hops", "beta (us)", "sigma (us/byte)", "correlation");
    for (int hops = job->first_dimension; hops <= job->last_dimension; hops++)
        print_fit(job, hops);
}

static void print_cube(const bench_job *job, int dimension)
{
    printf("\n%d-cube\n%8s", dimension, "bytes");
    for (int method = 0; job->test->methods[method]; method++)
        printf(" %17s", job->test->methods[method]);
    for (int i = 0; i < job->length_count; i++) {
        printf("\n%8zu", job->lengths[i]);
        for (int method = 0; job->test->methods[method]; method++)
            print_cell(job, dimension, method, i);
    }
    printf("\n");
}

void bench_report(const bench_job *job)
{
    if (job->csv) {
        print_csv(job);
        return;
    }
    printf("%s, in microseconds, ", job->test->title);
    if (job->modelled_on[0])
        printf("modelled on %s\n", job->modelled_on);
    else
        printf("measured (ranks: %d, workers on the first: %d)\n", job->ranks, job->workers);
    if (strcmp(job->modelled_on, "ipsc2") == 0)
        printf("Percentages are differences from the paper's figures, where it has them.\n");
    if (job->test == &bench_echo)
        print_echo(job);
    else
        for (int d = job->first_dimension; d <= job->last_dimension; d++)
            print_cube(job, d);
}
