/* Writing a model file. */
#include "nn/model/model_impl.h"

nn_tensor_header *nn_model_header_create(const nn_model_info *info, const char *schema)
{
    const nn_design *design = &info->design;
    char grid[32];
    snprintf(grid, sizeof grid, "%dx%d", info->grid_rows, info->grid_columns);
    const char *const entries[][2] = {
        {"format", "pt"},
        {NN_KEY_ACTIVATION, nn_activation_names[design->activation]},
        {NN_KEY_OUTPUT_ACTIVATION, nn_activation_names[design->output_activation]},
        {NN_KEY_LOSS, nn_loss_names[design->loss]},
        {NN_KEY_LAYOUT, nn_layout_names[info->layout]},
        {NN_KEY_GRID, grid},
        {NN_KEY_SCHEMA, schema},
    };
    nn_tensor_header *header = nn_tensor_header_create(NN_FORMAT_MODEL);
    for (size_t i = 0; i < sizeof entries / sizeof entries[0]; i++)
        nn_tensor_header_add_metadata(header, entries[i][0], entries[i][1]);
    if (design->members)
        nn_tensor_header_add_metadata(header, NN_KEY_MEMBERS,
                                      nn_text_number((double)design->members, 0).text);
    return header;
}

void nn_model_header_add_plane(nn_tensor_header *header, const nn_design *design,
                               const char *prefix)
{
    nn_dtype dtype = nn_precision_of(design->type)->dtype;
    for (nn_design_tensor t = {0}; nn_design_next_tensor(design, &t);)
        nn_tensor_header_add_tensor(header, nn_design_tensor_name(&t, prefix).text, dtype, t.units,
                                    t.rank == 1 ? 0 : t.columns);
}

arch_status nn_model_write_part(const nn_part *part, void *values, void *file)
{
    return arch_outfile_write(file, values, part->count * arch_type_size(part->tensor.type));
}

static arch_status write_model(const nn_model *model, arch_outfile *file)
{
    char *schema;
    ARCH_TRY(nn_schema_to_json(model->info.schema, &schema));
    nn_tensor_header *header = nn_model_header_create(&model->info, schema);
    free(schema);
    nn_model_header_add_plane(header, &model->info.design, "");
    ARCH_TRY(nn_tensor_header_write(header, file));
    return nn_model_drain(model, nn_model_write_part, file);
}

arch_status nn_model_save(const nn_model *model, const char *path)
{
    if (!model || !path)
        return ARCH_FAIL(ARCH_EINVAL, "saving needs a model and a path");
    arch_outfile file;
    ARCH_TRY(arch_outfile_open(&file, path));
    arch_status status = write_model(model, &file);
    if (status == ARCH_OK)
        status = arch_outfile_commit(&file);
    arch_outfile_discard(&file);
    return status;
}

arch_status nn_model_save_memory(const nn_model *model, char **bytes, size_t *size)
{
    *bytes = NULL;
    if (!model)
        return ARCH_FAIL(ARCH_EINVAL, "saving needs a model");
    char name[] = "the model";
    arch_outfile file = {.stream = open_memstream(bytes, size), .name = name};
    if (!file.stream)
        return NN_OUT_OF_MEMORY();
    arch_status status = write_model(model, &file);
    if ((fclose(file.stream) != 0 || !*bytes) && status == ARCH_OK)
        status = NN_OUT_OF_MEMORY();
    if (status != ARCH_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}
