/* Model files as others write them, and damaged ones. */
#include "nn/model/model_impl.h"

#include "nn/base/text_impl.h"
#include "tests/support/test.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* In header, ' stands for ". Leaves off the last cut bytes. */
static const char *write_file(const char *header, const void *data, size_t size, size_t cut)
{
    char bytes[2048] = {0};
    uint64_t length = strlen(header);
    memcpy(bytes, &length, sizeof length);
    for (size_t i = 0; i < length; i++)
        bytes[sizeof length + i] = header[i] == '\'' ? '"' : header[i];
    if (data)
        memcpy(bytes + sizeof length + length, data, size);
    return test_write_file("model", bytes, sizeof length + length + size - cut);
}

#define TENSOR(name, dtype, shape, offsets) \
    "'" name "':{'dtype':'" dtype "','shape':[" shape "],'data_offsets':[" offsets "]}"
#define LAYER TENSOR("0.weight", "F32", "2,1", "0,8")
#define METADATA(version, loss, grid)                                        \
    "'__metadata__':{'arch.version':'" version "','arch.activation':'tanh'," \
    "'arch.output_activation':'linear','arch.loss':'" loss                   \
    "','arch.layout':'spread','arch.grid':'" grid "'}"

static arch_status read_parameters(nn_model_file *file, arch_type type, void *parameters)
{
    nn_design design = file->design;
    design.type = type;
    for (nn_part part = {0}; nn_design_next_part(&design, &part);)
        ARCH_TRY(nn_model_file_read(
            file, &part, (char *)parameters + nn_part_start(&part) * arch_type_size(type)));
    return ARCH_OK;
}

TEST(layers_are_found_in_any_order_and_precision_and_without_biases)
{
    const struct {
        double weights8[2];
        float bias10;
        uint16_t weights10[2], weight2[1], bias8[2];
    } data = {{0.1, -7}, 2.5F, {0xc100, 0x0001}, {0x3fc0}, {0x3c00, 0x7bff}};
    static const char header[] = "{"                       //
        TENSOR("net.10.bias", "F32", "1", "16,20") ","     //
        TENSOR("net.10.weight", "F16", "1,2", "20,24") "," //
        TENSOR("net.2.weight", "BF16", "1,1", "24,26") "," //
        TENSOR("net.8.bias", "F16", "2", "26,30") ","      //
        TENSOR("net.8.weight", "F64", "2,1", "0,16") "}";
    const double expected[] = {1.5, 0, 0.1, -7, 1, 65504, -2.5, 0x1p-24, 2.5};

    nn_model_file *file;
    double parameters[COUNT_OF(expected)];
    ASSERT_OK(nn_model_file_open(write_file(header, &data, 30, 0), NULL, &file));
    ck_assert(file->version == 0 && file->design.layers == 3 && file->design.widths[2] == 2);
    ck_assert_uint_eq(nn_design_parameters(&file->design), COUNT_OF(expected));
    ASSERT_OK(read_parameters(file, ARCH_DOUBLE, parameters));
    ck_assert_mem_eq(parameters, expected, sizeof expected);
    nn_model_file_close(file);
}

typedef struct {
    const char *name;
    size_t inputs, outputs;
} named_layer;

/* The names of the layers as they run, or the message. */
static const char *order_of(const named_layer *layers, const char *given)
{
    static nn_buffer text;
    size_t size = text.size = 0;
    for (const named_layer *l = layers; l->name; size += 2 * l->inputs * l->outputs, l++)
        nn_buffer_add(&text, "%s" TENSOR("%s.weight", "F16", "%zu,%zu", "%zu,%zu"),
                      l == layers ? "{" : ",", l->name, l->outputs, l->inputs, size,
                      size + 2 * l->inputs * l->outputs);
    nn_buffer_add(&text, "}");
    nn_model_file *file;
    if (nn_model_file_open(write_file(text.text, NULL, size, 0), given, &file) != ARCH_OK)
        return arch_error_message();
    text.size = 0;
    for (size_t l = 0; l < file->design.layers; l++) {
        const char *name = file->weights[l]->name;
        nn_buffer_add(&text, "%s%.*s", l ? " " : "", (int)(strlen(name) - strlen(".weight")), name);
    }
    nn_model_file_close(file);
    return text.text;
}

TEST_ALONE(numbers_or_shapes_or_the_user_settle_the_order_of_layers)
{
    static const struct {
        named_layer layers[5];
        const char *given, *result;
    } cases[] = {
        {{{"fc10", 2, 2}, {"fc9", 2, 2}, {"fc008", 2, 2}}, NULL, "fc008 fc9 fc10"},
        {{{"hidden", 3, 4}, {"input", 2, 3}, {"output", 4, 1}}, NULL, "input hidden output"},
        {{{"h.1", 3, 3}, {"h.0", 3, 3}, {"a", 3, 1}, {"z", 2, 3}}, NULL, "z h.0 h.1 a"},
        {{{"fc1", 2, 3}, {"fc2", 4, 1}, {"mid", 3, 4}}, NULL, "fc1 mid fc2"},
        {{{"encoder", 4, 2}, {"decoder", 2, 4}}, NULL, "more than one order: decoder, encoder"},
        {{{"enc.0", 4, 3}, {"enc.2", 3, 2}, {"dec.0", 2, 3}, {"dec.2", 3, 4}}, NULL, "more than"},
        {{{"enc1", 4, 3}, {"enc2", 3, 2}, {"dec2", 2, 3}, {"dec1", 3, 4}}, NULL, "more than"},
        {{{"0", 1, 2}, {"2", 3, 1}}, NULL, "2.weight takes 3 inputs"},
        {{{"encoder", 4, 2}, {"decoder", 2, 4}}, "encoder, decoder.weight", "encoder decoder"},
        {{{"a", 2, 2}, {"b", 2, 1}}, "a,a,b", "a a b"},
        {{{"a", 2, 2}, {"b", 2, 1}}, "a", "leaves out b.weight"},
        {{{"a", 2, 2}, {"b", 2, 1}}, "a,c", "no layer 'c', but a, b"},
        {{{"a", 2, 2}, {"b", 2, 1}}, "b,a", "a.weight takes 2 inputs"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *got = order_of(cases[i].layers, cases[i].given);
        ck_assert_msg(strstr(got, cases[i].result), "case %zu gave %s", i, got);
    }
}

/* Tries every order of the layers that are not used yet, and spells the last that chains. */
static size_t count_chains(const named_layer *layers, unsigned used, size_t width, char *spelled,
                           size_t depth)
{
    size_t chains = 0, count = 0;
    for (; layers[count].name; count++) {
        if (used >> count & 1 || (used && layers[count].inputs != width))
            continue;
        size_t found =
            count_chains(layers, used | 1U << count, layers[count].outputs, spelled, depth + 1);
        if (found)
            spelled[2 * depth] = *layers[count].name;
        chains += found;
    }
    return depth == count ? 1 : chains;
}

TEST_ALONE(shapes_settle_the_order_just_if_they_chain_in_one_way)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f"};
    test_random random = {17};
    for (int trial = 0; trial < 600; trial++) {
        named_layer layers[COUNT_OF(names) + 1] = {{0}};
        size_t count = 2 + test_random_below(&random, COUNT_OF(names) - 1), width = 1;
        size_t turn = test_random_below(&random, count);
        for (size_t l = 0; l < count; l++) {
            size_t inputs =
                test_random_below(&random, 12) ? width : 1 + test_random_below(&random, 5);
            width = 1 + test_random_below(&random, 5);
            layers[l] = (named_layer){names[(count + turn - l) % count], inputs, width};
        }
        char spelled[] = "           ";
        spelled[2 * count - 1] = '\0';
        size_t chains = count_chains(layers, 0, 0, spelled, 0);
        const char *want = chains == 1 ? spelled : chains ? "more than one order" : "inputs, but";
        const char *got = order_of(layers, NULL);
        ck_assert_msg(strstr(got, want), "trial %d gave %s for %s", trial, got, want);
    }
}

#define TIED(metadata)                                                                    \
    "{'__metadata__':{" metadata "}," TENSOR("0.weight", "F32", "1,1", "0,4") "," TENSOR( \
        "0.bias", "F32", "1", "4,8") "," TENSOR("4.weight", "F32", "1,1", "8,12") "}"

TEST_ALONE(a_tied_layer_runs_in_each_of_its_places)
{
    static const struct {
        const char *header;
        double output; /* for the input 1, where layer 0 is 2x + 1 and layer 4 is 10x */
    } cases[] = {
        {TIED("'format':'pt','class_weight':'balanced','best':'0.weight'"), 30},
        {TIED("'2.weight':'0.weight','2.bias':'0.bias'"), 70},
        {TIED("'6.weight':'0.weight'"), 60},
        {TIED("'4.bias':'0.bias'"), 31},
    };
    const float data[] = {2, 1, 10};
    const nn_model_options options = {.activation = NN_LINEAR};
    nn_model *model;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double output;
        ASSERT_OK(nn_model_load(write_file(cases[i].header, data, 12, 0), &options, &model));
        ASSERT_OK(nn_model_predict_numbers(model, 1, &(double){1}, &output, NULL));
        ck_assert_double_eq(output, cases[i].output);
        nn_model_destroy(model);
    }
    const char *path = write_file(TIED("'2.weight':'1.weight'"), data, 12, 0);
    ASSERT_STATUS(nn_model_load(path, &options, &model), ARCH_EFORMAT, "ties 2.weight to 1.weight");
}

static const struct {
    const char *header, *message;
} damaged[] = {
    {"[1,2]", "not a safetensors file"},
    {"{" LAYER, "damaged header"},
    {"{" LAYER "," LAYER "}", "damaged header"},
    {"{}", "no matrix"},
    {"{'0.weight':7}", "damaged entry"},
    {"{" TENSOR("0.weight", "F32", "2,1", "8,0") "}", "damaged entry"},
    {"{" TENSOR("0.weight", "I64", "2,1", "0,16") "}", "I64"},
    {"{" TENSOR("0.weight", "F32", "2,1,1", "0,8") "}", "3 dimensions"},
    {"{" TENSOR("0.weight", "F32", "2,2", "0,8") "}", "does not fit its 8 bytes"},
    {"{" TENSOR("0.weight", "F32", "4611686018427387904,4", "0,0") "}", "does not fit"},
    {"{" TENSOR("0.weight", "F32", "-2,-1", "0,8") "}", "does not fit"},
    {"{" TENSOR("0.weight", "F32", "0,3", "0,0") "}", "empty"},
    {"{" TENSOR("0.weight", "F32", "100000,100000", "0,40000000000") "}", "cut off"},
    {"{" LAYER "," TENSOR("2.weight", "F32", "1,2", "0,8") "}", "overlap"},
    {"{" LAYER "," TENSOR("2.weight", "F32", "1,3", "8,20") "}", "takes 3 inputs"},
    {"{" LAYER "," TENSOR("0.bias", "F32", "3", "8,20") "}", "3 elements for 2 units"},
    {"{" LAYER "," TENSOR("1.running_mean", "F32", "2", "8,16") "}", "1.running_mean"},
    {"{" LAYER "," METADATA("one", "mse", "4x8") "}", "format version"},
    {"{" LAYER "," METADATA("1", "hinge", "4x8") "}", "hinge"},
    {"{" LAYER "," METADATA("1", "mse", "4by8") "}", "arch.grid"},
    {"{" LAYER "," METADATA("1", "cross-entropy", "4x8") "}", "cross-entropy needs"},
};

TEST_OVER(a_damaged_file_is_refused_with_its_name_and_the_cause, COUNT_OF(damaged))
{
    nn_model_file *file;
    const char *path = write_file(damaged[_i].header, NULL, 20, 0);
    ASSERT_STATUS(nn_model_file_open(path, NULL, &file), ARCH_EFORMAT, path, damaged[_i].message);
    ck_assert_ptr_null(file);
}

TEST(a_header_beyond_the_limit_names_the_limit)
{
    nn_model_file *file;
    const char *path = test_write_file("vast", "\1\0\0\x20\0\0\0\0{}", 10);
    ASSERT_STATUS(nn_model_file_open(path, NULL, &file), ARCH_EFORMAT, path,
                  "536870913 bytes, over the limit of 512 MiB");
    path = test_write_text("text", "12345678{}");
    ASSERT_STATUS(nn_model_file_open(path, NULL, &file), ARCH_EFORMAT, "not a safetensors file");
}

TEST(a_newer_format_is_refused_by_its_version)
{
    nn_model_file *file;
    const char *path = write_file("{" LAYER "," METADATA("99", "new", "4x8") "}", NULL, 8, 0);
    ASSERT_STATUS(nn_model_file_open(path, NULL, &file), ARCH_EUNSUPPORTED, "format version 99");
}

TEST_ALONE(a_file_cut_off_anywhere_says_so)
{
    static const char header[] = "{" LAYER "}";
    nn_model_file *file;
    for (size_t cut = 1; cut < 8 + sizeof header + 8; cut++)
        ASSERT_STATUS(nn_model_file_open(write_file(header, NULL, 8, cut), NULL, &file),
                      ARCH_EFORMAT, "cut off");
}

TEST(a_weight_that_is_not_finite_is_refused)
{
    const float data[] = {1, NAN};
    float parameters[4];
    nn_model_file *file;
    ASSERT_OK(nn_model_file_open(write_file("{" LAYER "}", data, sizeof data, 0), NULL, &file));
    ASSERT_STATUS(read_parameters(file, ARCH_FLOAT, parameters), ARCH_EFORMAT, "1 of 0.weight");
    nn_model_file_close(file);
}

TEST_ALONE(a_file_from_elsewhere_is_checked_and_can_be_saved_as_ours)
{
    const float data[] = {2, -3};
    const char *path = write_file("{" TENSOR("fc.weight", "F32", "1,2", "0,8") "}", data, 8, 0);
    nn_model *model;
    ASSERT_STATUS(nn_model_load(path, &(nn_model_options){.output_activation = NN_SOFTMAX}, &model),
                  ARCH_EINVAL, "two outputs");
    ASSERT_OK(nn_model_load(path, &(nn_model_options){.output_activation = NN_RELU}, &model));
    ASSERT_OK(nn_model_save(model, test_path("ours")));
    nn_model_destroy(model);

    double outputs[2];
    ASSERT_OK(nn_model_load(test_path("ours"), NULL, &model));
    ASSERT_OK(nn_model_predict_numbers(model, 2, (const double[]){5, 1, 1, 5}, outputs, NULL));
    ck_assert(outputs[0] == 7 && outputs[1] == 0);
    nn_model_destroy(model);
}
