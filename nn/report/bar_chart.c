#include "nn/report/report_impl.h"

#include "blas/file/file_impl.h"
#include "nn/base/text_impl.h"

#include <math.h>

/* The layout, in pixels. The names stand to the left of the frame. */
enum { TOP = 40, WIDTH = 520, BOTTOM = 56, MARGIN = 32, LINE = 22, BAR = 14, LETTER = 8 };

typedef struct {
    FILE *out;
    const nn_bar_chart *chart;
    nn_ruler ruler;
    double left, bottom; /* of the frame */
} canvas;

static double spread_of(const nn_bar *bar)
{
    return bar->spread > 0 && isfinite(fabs(bar->value) + bar->spread) ? bar->spread : 0;
}

static canvas fit_canvas(FILE *out, const nn_bar_chart *chart)
{
    nn_extent extent = {0};
    nn_extent_add(&extent, 0);
    double letters = 0;
    for (const nn_bar *bar = chart->bars; bar < chart->bars + chart->count; bar++) {
        if (bar->name)
            letters = fmax(letters, (double)nn_text_width(nn_excerpt_of(bar->name).text));
        if (isfinite(bar->value)) {
            nn_extent_add(&extent, bar->value - spread_of(bar));
            nn_extent_add(&extent, bar->value + spread_of(bar));
        }
    }
    return (canvas){out, chart, nn_ruler_fit(&(nn_axis){0}, &extent), MARGIN + LETTER * letters,
                    TOP + LINE * (double)chart->count};
}

static nn_point point_at(const canvas *c, double value, double y)
{
    return (nn_point){c->left + WIDTH * nn_ruler_place(&c->ruler, value), y};
}

static void draw_axis(const canvas *c)
{
    for (size_t i = 0; i < c->ruler.tick_count; i++) {
        double tick = c->ruler.ticks[i];
        nn_svg_line(c->out, "#ddd", point_at(c, tick, TOP), point_at(c, tick, c->bottom));
        nn_svg_text(c->out, point_at(c, tick, c->bottom + 18), "text-anchor=\"middle\"",
                    nn_text_number(tick, -c->ruler.digits).text);
    }
    nn_svg_line(c->out, "#444", point_at(c, 0, TOP), point_at(c, 0, c->bottom));
    double middle = c->left + WIDTH / 2.0;
    nn_svg_text(c->out, (nn_point){middle, TOP - 14}, "text-anchor=\"middle\" font-size=\"15\"",
                c->chart->title);
    nn_svg_text(c->out, (nn_point){middle, c->bottom + 40}, "text-anchor=\"middle\"",
                c->chart->label);
}

static void draw_bar(const canvas *c, const nn_bar *bar, double y)
{
    if (bar->name)
        nn_svg_text(c->out, (nn_point){c->left - 6, y + 4}, "text-anchor=\"end\"",
                    nn_excerpt_of(bar->name).text);
    if (!isfinite(bar->value))
        return;
    fputs("<path fill=\"#56b4e9\" d=\"", c->out);
    nn_svg_step(c->out, 'M', point_at(c, 0, y - BAR / 2.0));
    nn_svg_step(c->out, 'L', point_at(c, bar->value, y - BAR / 2.0));
    nn_svg_step(c->out, 'L', point_at(c, bar->value, y + BAR / 2.0));
    nn_svg_step(c->out, 'L', point_at(c, 0, y + BAR / 2.0));
    fputs("z\"/>\n", c->out);
    double spread = spread_of(bar);
    if (spread > 0)
        nn_svg_line(c->out, "#000", point_at(c, bar->value - spread, y),
                    point_at(c, bar->value + spread, y));
}

arch_status nn_bar_chart_save(const nn_bar_chart *chart, const char *path)
{
    if (chart->count == 0 || !chart->bars)
        return ARCH_FAIL(ARCH_EINVAL, "there is no bar to draw in %s", path);
    arch_outfile file;
    ARCH_TRY(arch_outfile_open(&file, path));
    canvas c = fit_canvas(file.stream, chart);
    nn_svg_begin(c.out, (nn_point){c.left + WIDTH + MARGIN, c.bottom + BOTTOM});
    draw_axis(&c);
    for (size_t i = 0; i < chart->count; i++)
        draw_bar(&c, &chart->bars[i], TOP + LINE * ((double)i + 0.5));
    fputs("</svg>\n", c.out);
    return arch_outfile_commit(&file);
}
