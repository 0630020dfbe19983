/* A radial-basis net as a safetensors file. */
#include "nn/control/control_impl.h"

#include "nn/file/file_impl.h"

arch_status nn_rbf_save(const nn_rbf *net, const char *path)
{
    ARCH_REQUIRE(net);
    ARCH_REQUIRE(path);
    arch_outfile file;
    ARCH_TRY(arch_outfile_open(&file, path));

    size_t n = net->units;
    nn_tensor_header *header = nn_tensor_header_create(NN_FORMAT_RBF);
    nn_tensor_header_add_tensor(header, "weight", NN_F64, net->outputs, n);
    nn_tensor_header_add_tensor(header, "bias", NN_F64, net->outputs, 0);
    nn_tensor_header_add_tensor(header, "centers", NN_F64, n, net->inputs);
    nn_tensor_header_add_tensor(header, "width", NN_F64, 1, 0);
    arch_status status = nn_tensor_header_write(header, &file);
    if (status != ARCH_OK) {
        arch_outfile_discard(&file);
        return status;
    }

    for (size_t o = 0; o < net->outputs; o++)
        arch_outfile_write(&file, net->weights + o * (n + 1), n * sizeof(double));
    for (size_t o = 0; o < net->outputs; o++)
        arch_outfile_write(&file, net->weights + o * (n + 1) + n, sizeof(double));
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < net->inputs; i++)
            arch_outfile_write(&file, net->centers + i * n + j, sizeof(double));
    arch_outfile_write(&file, &net->width, sizeof net->width);
    return arch_outfile_commit(&file);
}

static arch_status read_tensor(nn_tensor_file *file, const char *name, size_t rows, size_t columns,
                               double *values)
{
    const char *path = nn_tensor_file_path(file);
    const nn_tensor *tensor = nn_tensor_file_find(file, name);
    if (!tensor)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is not a radial-basis net: it has no tensor \"%s\"",
                         path, name);
    if (tensor->shape[0] != rows || tensor->shape[1] != columns)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: \"%s\" is %zu x %zu, but the net needs %zu x %zu", path,
                         name, tensor->shape[0], tensor->shape[1], rows, columns);
    ARCH_TRY(nn_tensor_file_read(file, tensor, 0, rows * columns, ARCH_DOUBLE, values));
    for (size_t i = 0; i < rows * columns; i++)
        if (!isfinite(values[i]))
            return ARCH_FAIL(ARCH_EFORMAT, "%s: element %zu of \"%s\" is not finite", path, i,
                             name);
    return ARCH_OK;
}

/* To single precision only, in which another program may have saved the file again. */
static bool are_close(double a, double b)
{
    return fabs(a - b) <= 1e-6 * fabs(b);
}

static arch_status check_units(const nn_rbf *net, nn_tensor_file *file, double *values)
{
    const char *path = nn_tensor_file_path(file);
    ARCH_TRY(read_tensor(file, "centers", net->units, net->inputs, values));
    for (size_t j = 0; j < net->units; j++)
        for (size_t i = 0; i < net->inputs; i++)
            if (!are_close(values[j * net->inputs + i], net->centers[i * net->units + j]))
                return ARCH_FAIL(ARCH_EFORMAT, "%s: center %zu is not the net's", path, j);
    ARCH_TRY(read_tensor(file, "width", 1, 1, values));
    if (!are_close(values[0], net->width))
        return ARCH_FAIL(ARCH_EFORMAT, "%s has units of width %g, but the net's are %g wide", path,
                         values[0], net->width);
    return ARCH_OK;
}

static arch_status read_weights(nn_rbf *net, nn_tensor_file *file, double *values)
{
    size_t n = net->units;
    double *biases = values + net->outputs * n;
    ARCH_TRY(check_units(net, file, values));
    ARCH_TRY(read_tensor(file, "weight", net->outputs, n, values));
    ARCH_TRY(read_tensor(file, "bias", net->outputs, 1, biases));
    for (size_t o = 0; o < net->outputs; o++) {
        memcpy(net->weights + o * (n + 1), values + o * n, n * sizeof *values);
        net->weights[o * (n + 1) + n] = biases[o];
    }
    return ARCH_OK;
}

arch_status nn_rbf_read(nn_rbf *net, const char *path)
{
    ARCH_REQUIRE(net);
    ARCH_REQUIRE(path);
    nn_tensor_file *file;
    ARCH_TRY(nn_tensor_file_open(path, &file));
    size_t rows = net->inputs > net->outputs ? net->inputs : net->outputs;
    double *values = arch_alloc(arch_self(), rows, (net->units + 1) * sizeof *values);
    arch_status status = values ? read_weights(net, file, values) : ARCH_ENOMEM;
    arch_free(values);
    nn_tensor_file_close(file);
    return status;
}
