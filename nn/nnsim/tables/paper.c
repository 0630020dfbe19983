/* The figures of J.-M. Adamo and D. Anguita, ICSI TR-94-046 (1994). They are for showing and for
 * fitting; no modelled time reads them. */
#include "nn/nnsim/tables/tables_impl.h"

/* Where the paper gives two figures, for two sizes or tasks, each has a row. */
const cli_system cli_survey[] = {
    {"CNS-1 (1024)", "", "on-line", 166000, true, true},
    {"CNS-1 (128)", "", "on-line", 22000, true, true},
    {"Adaptive Solutions CNAPS (512)", "1900-500-12", "on-line", 2379, false, true},
    {"Sony GCN-860 (128)", "256-80-32, 5120", "", 1000, true, false},
    {"Sandy/8 (256)", "peak", "on-line", 567, true, false},
    {"TMC CM-2 (64k)", "128-128-128, 65536", "batch", 350, false, false},
    {"HNC SNAP (64)", "512-512-512", "", 302, false, false},
    {"MUSIC (60)", "", "on-line", 247, false, false},
    {"MANTRA I (1600)", "", "on-line", 133, true, true},
    {"Sandy/8 (256)", "NETtalk", "on-line", 118, false, false},
    {"RAP (40)", "640-640-640", "on-line", 102, false, false},
    {"SPERT", "512-512-512", "on-line", 100, true, true},
    {"HNC SNAP (16)", "512-512-512", "", 80.4, false, false},
    {"TMC CM-5 (512)", "256-256-131072, 111", "on-line", 76, false, false},
    {"Fujitsu VP-2400/10", "NETtalk", "on-line", 60, false, false},
    {"A.C.A. (4225)", "NETtalk", "on-line", 51.4, true, true},
    {"Cray Y-MP (2)", "256-256-131072, 111", "on-line", 40, false, false},
    {"TMC CM-2 (64k)", "256-128-256, 64", "block", 40, true, false},
    {"Cray X-MP (4)", "256-256-131072, 111", "on-line", 18, false, false},
    {"IBM 6000/550", "500-500-1, 1000", "batch", 17.6, false, false},
    {"Intel iPSC/860 (32)", "NETtalk", "block", 11, false, false},
    {"Cray 2 (4)", "256-256-131072, 111", "on-line", 10, false, false},
    {"DEC Alpha", "", "on-line", 3.2, false, false},
    {"TMC CM-2 (4k)", "256-128-256, 64", "block", 2.5, false, false},
    {"Sun SparcStation 10", "", "on-line", 1.1, false, false},
    {"Inmos T800 (16)", "192 units, 128", "block", 0.7, false, false},
    {"PC486", "", "on-line", 0.47, false, false},
    {"MasPar MP-1", "", "", 0.3, false, false},
    {0},
};

enum { WIDTHS = 7, PATTERNS = 8, APPLICATIONS = 3, ASSUMED_PATTERNS = 4096 };

static const cli_sizes paper_widths = {WIDTHS, {32, 64, 128, 256, 512, 1024, 2048}};
static const cli_sizes paper_patterns = {PATTERNS,
                                         {512, 1024, 2048, 4096, 8192, 16384, 32768, 65536}};

/* Tables 2 and 3, with 0 for a gap. The fit uses every other row of the first, and every other
 * width of the second. */
static const double batch_mcups[PATTERNS][WIDTHS] = {
    {3.98, 9.90, 21.02, 43.26, 78.38, 123.4, 177.4},
    {5.40, 12.07, 26.29, 48.01, 88.01, 147.4, 212.8},
    {6.44, 13.13, 28.17, 56.39, 94.16, 161.5, 245.7},
    {7.18, 13.96, 29.36, 57.50, 107.3, 167.4},
    {7.59, 14.38, 30.01, 58.35, 106.5},
    {7.76, 14.53, 30.11, 57.45},
    {7.93, 14.65, 29.32},
    {7.95, 14.49},
};
static const double online_mcups[WIDTHS] = {0.1, 0.36, 1.15, 2.57, 3.95, 4.75};

/* Table 4. The paper gives no pattern counts; these are the ones of "make bench". */
static const struct {
    const char *name;
    cli_sizes layers;
    size_t patterns;
    double mcups;
} applications[APPLICATIONS] = {
    {"NETtalk", {3, {203, 80, 26}}, 5120, 18.33},
    {"Data compression", {3, {512, 64, 512}}, ASSUMED_PATTERNS, 36.87},
    {"Speech recognition", {3, {234, 1024, 61}}, ASSUMED_PATTERNS, 72.42},
};

static int index_of(const cli_sizes *sizes, size_t size)
{
    for (size_t i = 0; i < sizes->count; i++)
        if (sizes->at[i] == size)
            return (int)i;
    return -1;
}

static const cli_sizes *given_or(const cli_sizes *given, const cli_sizes *otherwise)
{
    return given->count ? given : otherwise;
}

/* Until there is an array, a cell is only counted. */
static void add(cli_cells *cells, cli_cell cell)
{
    cell.fitted = cell.fitted && cell.paper > 0;
    cell.paper = cell.paper > 0 ? cell.paper : NAN;
    cell.model = NAN;
    if (cells->at)
        cells->at[cells->count] = cell;
    cells->count++;
}

static void add_survey(cli_cells *cells)
{
    for (int online = 0; online < 2; online++)
        add(cells, (cli_cell){CLI_SURVEY, applications[0].name, applications[0].layers,
                              applications[0].patterns, .online = online});
}

static void add_batch(cli_cells *cells, const cli_selection *s)
{
    const cli_sizes *widths = given_or(&s->widths, &paper_widths);
    const cli_sizes *patterns = given_or(&s->patterns, &paper_patterns);
    for (size_t p = 0; p < patterns->count; p++) {
        for (size_t w = 0; w < widths->count; w++) {
            size_t n = widths->at[w];
            int row = index_of(&paper_patterns, patterns->at[p]);
            int column = index_of(&paper_widths, n);
            double paper = row >= 0 && column >= 0 ? batch_mcups[row][column] : 0;
            if (paper > 0 || s->gaps || s->widths.count || s->patterns.count)
                add(cells,
                    (cli_cell){CLI_BATCH, .layers = {3, {n, n, n}}, .patterns = patterns->at[p],
                               .fitted = row % 2 == 0, .paper = paper});
        }
    }
}

static void add_online(cli_cells *cells, const cli_selection *s)
{
    const cli_sizes *widths = given_or(&s->widths, &paper_widths);
    for (size_t w = 0; w < widths->count; w++) {
        size_t n = widths->at[w];
        int column = index_of(&paper_widths, n);
        double paper = column >= 0 ? online_mcups[column] : 0;
        if (paper > 0 || s->gaps || s->widths.count)
            add(cells,
                (cli_cell){CLI_ONLINE, .layers = {3, {n, n, n}}, .patterns = ASSUMED_PATTERNS,
                           .online = true, .fitted = column % 2 == 0, .paper = paper});
    }
}

static void add_application(cli_cells *cells, const cli_selection *s, cli_cell cell)
{
    const cli_sizes assumed = {1, {cell.patterns}};
    const cli_sizes *patterns = given_or(&s->patterns, &assumed);
    for (size_t p = 0; p < patterns->count; p++) {
        cell.patterns = patterns->at[p];
        add(cells, cell);
    }
}

static void add_all(cli_cells *cells, const cli_selection *s)
{
    if (s->tables[CLI_SURVEY])
        add_survey(cells);
    if (s->tables[CLI_BATCH])
        add_batch(cells, s);
    if (s->tables[CLI_ONLINE])
        add_online(cells, s);
    for (int i = 0; s->tables[CLI_APPLICATIONS] && i < APPLICATIONS; i++)
        add_application(cells, s,
                        (cli_cell){CLI_APPLICATIONS, applications[i].name, applications[i].layers,
                                   applications[i].patterns, .paper = applications[i].mcups});
    if (s->layers.count)
        add_application(
            cells, s,
            (cli_cell){CLI_APPLICATIONS, "Your net", s->layers, .patterns = ASSUMED_PATTERNS});
}

arch_status cli_cells_create(const cli_selection *selection, cli_cells *cells)
{
    cli_cells counted = {0};
    add_all(&counted, selection);
    *cells = (cli_cells){.at = arch_alloc(NULL, counted.count, sizeof(cli_cell))};
    if (!cells->at)
        return ARCH_ENOMEM;
    add_all(cells, selection);
    return ARCH_OK;
}
