#include "nn/report/plot.h"

#include "blas/file/file_impl.h"
#include "nn/base/text_impl.h"
#include "nn/report/report_impl.h"

#include <math.h>

/* The layout of one plot, in pixels. The legend stands to the right of the frame. */
enum {
    LEFT = 84,
    TOP = 40,
    WIDTH = 520,
    HEIGHT = 300,
    BOTTOM = 56,
    LEGEND = LEFT + WIDTH + 16,
    LEGEND_LINE = 20,
    SAMPLE = 28,
    LETTER = 8,
};

/* Okabe and Ito's colours, which readers with colour blindness can tell apart. */
static const char *const colors[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                     "#e69f00", "#56b4e9", "#000000"};

/* Paths relative to the marker's centre. */
static const char *const markers[] = {
    [NN_MARKER_CIRCLE] = "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z",
    [NN_MARKER_SQUARE] = "m-3-3h6v6h-6z",
    [NN_MARKER_TRIANGLE] = "m0-4.5l4 7h-8z",
    [NN_MARKER_DIAMOND] = "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z",
};

typedef struct {
    FILE *out;
    const nn_plot *plot;
    nn_ruler x, y;
} canvas;

/* Fetches point i of a series, and says whether it can be drawn. */
static bool point_at(const nn_plot *plot, const nn_series *series, size_t i, nn_point *p)
{
    *p = (nn_point){series->x ? series->x[i] : (double)i + 1, series->y[i]};
    return nn_axis_holds(&plot->x, p->x) && nn_axis_holds(&plot->y, p->y);
}

static canvas fit_canvas(FILE *out, const nn_plot *plot)
{
    nn_extent x = {0};
    nn_extent y = {0};
    for (size_t s = 0; s < plot->series_count; s++) {
        for (size_t i = 0; i < plot->series[s].count; i++) {
            nn_point p;
            if (point_at(plot, &plot->series[s], i, &p)) {
                nn_extent_add(&x, p.x);
                nn_extent_add(&y, p.y);
            }
        }
    }
    return (canvas){out, plot, nn_ruler_fit(&plot->x, &x), nn_ruler_fit(&plot->y, &y)};
}

/* Renderers drop paths that reach very far outside the frame. */
static double place(const nn_ruler *ruler, double value)
{
    return fmax(-1000, fmin(nn_ruler_place(ruler, value), 1000));
}

static double pixel_x(const canvas *c, double x)
{
    return LEFT + WIDTH * place(&c->x, x);
}

static double pixel_y(const canvas *c, double y)
{
    return TOP + HEIGHT * (1 - place(&c->y, y));
}

static void draw_axes(const canvas *c)
{
    for (size_t i = 0; i < c->x.tick_count; i++) {
        double x = pixel_x(c, c->x.ticks[i]);
        nn_svg_line(c->out, "#ddd", (nn_point){x, TOP}, (nn_point){x, TOP + HEIGHT});
        nn_svg_text(c->out, (nn_point){x, TOP + HEIGHT + 18}, "text-anchor=\"middle\"",
                    nn_text_number(c->x.ticks[i], -c->x.digits).text);
    }
    for (size_t i = 0; i < c->y.tick_count; i++) {
        double y = pixel_y(c, c->y.ticks[i]);
        nn_svg_line(c->out, "#ddd", (nn_point){LEFT, y}, (nn_point){LEFT + WIDTH, y});
        nn_svg_text(c->out, (nn_point){LEFT - 6, y + 4}, "text-anchor=\"end\"",
                    nn_text_number(c->y.ticks[i], -c->y.digits).text);
    }
    fprintf(c->out, "<path fill=\"none\" stroke=\"#444\" d=\"M%d %dh%dv%dh%dz\"/>\n", LEFT, TOP,
            WIDTH, HEIGHT, -WIDTH);

    nn_point middle = {LEFT + WIDTH / 2.0, TOP + HEIGHT / 2.0};
    nn_svg_text(c->out, (nn_point){middle.x, TOP - 14}, "text-anchor=\"middle\" font-size=\"15\"",
                c->plot->title);
    nn_svg_text(c->out, (nn_point){middle.x, TOP + HEIGHT + 40}, "text-anchor=\"middle\"",
                c->plot->x.label);
    nn_svg_text(c->out, (nn_point){-middle.y, 18},
                "text-anchor=\"middle\" transform=\"rotate(-90)\"", c->plot->y.label);
}

static const char *color_of(const nn_plot *plot, const nn_series *series)
{
    size_t index = series->color ? series->color - 1 : (size_t)(series - plot->series);
    return colors[index % (sizeof colors / sizeof *colors)];
}

static void begin_line(const canvas *c, const nn_series *series)
{
    fprintf(c->out, "<path fill=\"none\" stroke=\"%s\"%s d=\"", color_of(c->plot, series),
            series->line == NN_LINE_DASHED ? " stroke-dasharray=\"6 5\"" : "");
}

static void draw_line(const canvas *c, const nn_series *series)
{
    begin_line(c, series);
    bool pen_down = false;
    nn_point last = {0};
    for (size_t i = 0; i < series->count; i++) {
        nn_point p;
        if (!point_at(c->plot, series, i, &p)) {
            pen_down = false;
            continue;
        }
        p = (nn_point){pixel_x(c, p.x), pixel_y(c, p.y)};
        if (pen_down && hypot(p.x - last.x, p.y - last.y) < 0.25)
            continue; /* an invisible step would only swell the file */
        nn_svg_step(c->out, pen_down ? 'L' : 'M', p);
        fputs(pen_down ? "\n" : "h0\n", c->out); /* h0 makes a lone point a dot */
        pen_down = true;
        last = p;
    }
    fputs("\"/>\n", c->out);
}

static void draw_marker(const canvas *c, const nn_series *series, nn_point p)
{
    fprintf(c->out, "<path fill=\"%s\" d=\"", color_of(c->plot, series));
    nn_svg_step(c->out, 'M', p);
    fprintf(c->out, "%s\"/>\n", markers[series->marker]);
}

static void draw_series(const canvas *c, const nn_series *series)
{
    if (series->line != NN_LINE_NONE)
        draw_line(c, series);
    for (size_t i = 0; series->marker && i < series->count; i++) {
        nn_point p;
        if (point_at(c->plot, series, i, &p))
            draw_marker(c, series, (nn_point){pixel_x(c, p.x), pixel_y(c, p.y)});
    }
}

static void draw_legend(const canvas *c)
{
    double y = TOP + LEGEND_LINE / 2.0;
    for (size_t s = 0; s < c->plot->series_count; s++) {
        const nn_series *series = &c->plot->series[s];
        if (!series->name)
            continue;
        if (series->line != NN_LINE_NONE) {
            begin_line(c, series);
            nn_svg_step(c->out, 'M', (nn_point){LEGEND, y});
            fprintf(c->out, "h%d\"/>\n", SAMPLE);
        }
        if (series->marker)
            draw_marker(c, series, (nn_point){LEGEND + SAMPLE / 2.0, y});
        nn_svg_text(c->out, (nn_point){LEGEND + SAMPLE + 6, y + 4}, "text-anchor=\"start\"",
                    series->name);
        y += LEGEND_LINE;
    }
}

/* The room that a plot takes with its legend. */
static nn_point size_of(const nn_plot *plot)
{
    nn_point size = {LEGEND + LETTER, TOP};
    for (size_t s = 0; s < plot->series_count; s++) {
        const char *name = plot->series[s].name;
        if (name) {
            size.x = fmax(size.x, LEGEND + SAMPLE + LETTER * ((double)nn_text_width(name) + 2));
            size.y += LEGEND_LINE;
        }
    }
    size.y = fmax(size.y, TOP + HEIGHT + BOTTOM);
    return size;
}

static void draw_plot(FILE *out, const nn_plot *plot, double top)
{
    canvas c = fit_canvas(out, plot);
    fprintf(out, "<g transform=\"translate(0 %ld)\">\n", lround(top));
    draw_axes(&c);
    fputs("<g stroke-width=\"1.8\" stroke-linejoin=\"round\" stroke-linecap=\"round\">\n"
          "<g clip-path=\"url(#frame)\">\n",
          out);
    for (size_t s = 0; s < plot->series_count; s++)
        draw_series(&c, &plot->series[s]);
    fputs("</g>\n", out);
    draw_legend(&c);
    fputs("</g>\n</g>\n", out);
}

static void draw_document(FILE *out, const nn_plot *plots, size_t count)
{
    nn_point size = {0};
    for (size_t i = 0; i < count; i++) {
        nn_point part = size_of(&plots[i]);
        size = (nn_point){fmax(size.x, part.x), size.y + part.y};
    }
    nn_svg_begin(out, size);
    fprintf(
        out,
        "<clipPath id=\"frame\"><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/></clipPath>\n",
        LEFT - 5, TOP - 5, WIDTH + 10, HEIGHT + 10);
    double top = 0;
    for (size_t i = 0; i < count; i++) {
        draw_plot(out, &plots[i], top);
        top += size_of(&plots[i]).y;
    }
    fputs("</svg>\n", out);
}

static arch_status check_axis(const nn_axis *axis)
{
    if (axis->log_base == 1)
        return ARCH_FAIL(ARCH_EINVAL, "a logarithmic axis cannot have base 1");
    if (axis->min < axis->max &&
        !(nn_axis_holds(axis, axis->min) && nn_axis_holds(axis, axis->max)))
        return ARCH_FAIL(ARCH_EINVAL, "a %s axis cannot run from %g to %g",
                         axis->log_base ? "logarithmic" : "linear", axis->min, axis->max);
    return ARCH_OK;
}

static arch_status check_plot(const nn_plot *plot)
{
    for (size_t s = 0; s < plot->series_count; s++) {
        if (plot->series[s].count && !plot->series[s].y)
            return ARCH_FAIL(ARCH_EINVAL, "series %zu of a plot has no y values", s + 1);
        if ((size_t)plot->series[s].marker >= sizeof markers / sizeof *markers)
            return ARCH_FAIL(ARCH_EINVAL, "series %zu of a plot has an unknown marker", s + 1);
    }
    ARCH_TRY(check_axis(&plot->x));
    return check_axis(&plot->y);
}

arch_status nn_plot_save(const nn_plot *plots, size_t count, const char *path)
{
    if (count == 0)
        return ARCH_FAIL(ARCH_EINVAL, "there is no plot to draw in %s", path);
    for (size_t i = 0; i < count; i++)
        ARCH_TRY(check_plot(&plots[i]));
    arch_outfile file;
    ARCH_TRY(arch_outfile_open(&file, path));
    draw_document(file.stream, plots, count);
    return arch_outfile_commit(&file);
}
