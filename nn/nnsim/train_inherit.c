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

/* What every process must know before the run. */
typedef struct {
    arch_type type;
    int rows, columns;
} machine_facts;

typedef struct {
    cli_train_job *job;
    nn_schema **schema;
    machine_facts machine;
} heritage;

static arch_status read_heritage(const heritage *found, machine_facts *machine)
{
    cli_train_job *job = found->job;
    nn_model_file *file;
    arch_status status = nn_model_file_open(job->net.init, &file);
    if (status != ARCH_OK)
        return status;
    *machine = (machine_facts){file->design.type, file->grid_rows, file->grid_columns};
    if (job->training.resume && !file->checkpoint)
        status = ARCH_FAIL(ARCH_EFORMAT, "%s is a model, not a checkpoint; --init starts from it",
                           job->net.init);
    else if (file->schema && job->data && !job->weights_only)
        status = inherit_schema(job, file, found->schema);
    nn_model_file_close(file);
    return status;
}

static arch_status share_heritage(arch_node *node, void *argument)
{
    heritage *found = argument;
    machine_facts machine = {0};
    arch_status status = arch_node_id(node) == 0 ? read_heritage(found, &machine) : ARCH_OK;
    if (status != ARCH_OK)
        return status;
    arch_broadcast(arch_world(node), &machine, sizeof machine, 0);
    found->machine = machine;
    return ARCH_OK;
}

/* Only the first rank need have the file, so a short run with a node on each rank comes first. */
arch_status cli_train_inherit(cli_train_job *job, arch_options *options, nn_schema **schema)
{
    heritage found = {.job = job, .schema = schema};
    arch_options first = {.rows = arch_rank_count(), .stats = ARCH_OFF};
    arch_status status = arch_run(&first, share_heritage, &found);
    if (!cli_given("--precision"))
        job->reading.type = found.machine.type;
    if (job->training.resume && !cli_given("--grid")) {
        options->rows = found.machine.rows;
        options->columns = found.machine.columns;
    }
    return status;
}
