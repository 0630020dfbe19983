/* The pieces of SVG that all charts are made of. */
#include "nn/report/report_impl.h"

#include "nn/base/text_impl.h"

#include <math.h>

void nn_svg_begin(FILE *out, nn_point size)
{
    long width = lround(size.x), height = lround(size.y);
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%ld\" height=\"%ld\" "
            "viewBox=\"0 0 %ld %ld\" font-family=\"sans-serif\" font-size=\"13\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            width, height, width, height);
}

void nn_svg_step(FILE *out, char command, nn_point p)
{
    fprintf(out, "%c%s %s", command, nn_text_number(p.x, 1).text, nn_text_number(p.y, 1).text);
}

void nn_svg_text(FILE *out, nn_point p, const char *attributes, const char *text)
{
    if (!text)
        return;
    fprintf(out, "<text x=\"%ld\" y=\"%ld\" %s>", lround(p.x), lround(p.y), attributes);
    nn_text_put_xml(out, text);
    fputs("</text>\n", out);
}

void nn_svg_line(FILE *out, const char *color, nn_point from, nn_point to)
{
    fprintf(out, "<path stroke=\"%s\" d=\"", color);
    nn_svg_step(out, 'M', from);
    nn_svg_step(out, 'L', to);
    fputs("\"/>\n", out);
}
