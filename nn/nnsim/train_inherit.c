/* nnsim train: what a job takes from the file of --init or --resume. Weights suit only the columns
 * and the scaling that they were trained on, and a resumed run gives the same bits only on the same
 * grid. */
#include "nn/nnsim/train_impl.h"

#include "nn/model/model_impl.h"
#include "nn/nnsim/console_impl.h"

#include <stdlib.h>
#include <string.h>

/* Whether a list of columns holds this one by its name or number. Ranges are not looked into. */
static bool lists(const char *list, const nn_column *column)
{
    while (list && *list) {
        size_t length = strcspn(list, ",");
        char *end;
        if (strtoull(list, &end, 10) == column->position + 1 && end == list + length)
            return true;
        if (column->name && strlen(column->name) == length &&
            strncmp(column->name, list, length) == 0)
            return true;
        list += length + (list[length] != '\0');
    }
    return false;
}

/* Repeating the flags of the first training is fine, but another wish must not go unheard. */
static const char *contradicting_flag(const nn_dataset_options *asked, const nn_schema *schema)
{
    if (asked->task != NN_TASK_AUTO && asked->task != nn_schema_task(schema))
        return "--task";
    const nn_column *input;
    for (size_t i = 0; (input = nn_schema_input_column(schema, i)); i++) {
        if (lists(asked->target, input))
            return "--target";
        if (lists(asked->ignore, input))
            return "--ignore";
        if (input->categories)
            continue;
        if (lists(asked->categorical, input))
            return "--categorical";
        if (asked->scale == NN_SCALE_NONE && (input->mean != 0 || input->scale != 1))
            return "--scale";
    }
    return NULL;
}

static arch_status inherit_schema(cli_train_job *job, const nn_model_file *file, nn_schema **schema)
{
    arch_status status = nn_model_read_schema(file, schema);
    if (status != ARCH_OK)
        return status;
    const char *flag = contradicting_flag(&job->reading, *schema);
    if (flag)
        return ARCH_FAIL(ARCH_EINVAL, "%s differs from how %s was trained%s", flag, job->net.init,
                         job->training.resume ? "" : "; --weights-only takes just its weights");
    if (!job->training.resume)
        cli_note("note: columns, labels and scaling are those of %s", job->net.init);
    job->reading.schema = *schema;
    return ARCH_OK;
}

arch_status cli_train_inherit(cli_train_job *job, arch_options *options, nn_schema **schema)
{
    nn_model_file *file;
    arch_status status = nn_model_file_open(job->net.init, &file);
    if (status != ARCH_OK)
        return status;
    if (!cli_given("--precision"))
        job->reading.type = file->design.type;
    if (job->training.resume && !cli_given("--grid")) {
        options->rows = file->grid_rows;
        options->columns = file->grid_columns;
    }
    if (job->training.resume && !file->checkpoint)
        status = ARCH_FAIL(ARCH_EFORMAT, "%s is a model, not a checkpoint; --init starts from it",
                           job->net.init);
    else if (file->schema && job->data && !job->weights_only)
        status = inherit_schema(job, file, schema);
    nn_model_file_close(file);
    return status;
}
