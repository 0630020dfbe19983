/* Reading the spellings that files hold. */
#ifndef NN_FILE_NAMES_IMPL_H
#define NN_FILE_NAMES_IMPL_H

#include <string.h>

/* The index of name in a list that ends in NULL, or -1. */
static inline int nn_name_find(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

#endif
