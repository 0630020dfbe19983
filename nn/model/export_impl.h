/* The fixed parts of an exported model, in the order of the file. In them, $ stands for the prefix
 * and @ for the prefix in capitals. */
#ifndef NN_MODEL_EXPORT_IMPL_H
#define NN_MODEL_EXPORT_IMPL_H

/* The rest of the opening comment, and what callers need once the sizes are declared. */
extern const char nn_export_usage[], nn_export_declarations[];

/* The types of the tables. */
extern const char nn_export_types[];

/* The code that follows the tables. */
extern const char nn_export_network[], nn_export_text[];

#endif
