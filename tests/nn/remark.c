#include "nn/nn.h"
#include "tests/nn/data_support.h"

#include <stdio.h>
#include <string.h>

static const char stray[] = "a,b,y\n1,1,x\n2,oops,z\n3,3,x\n4,4,z\n";

static bool is_about_the_stray_word(void)
{
    nn_remedy remedy = nn_error_remedy();
    const char *words = arch_error_cause() + nn_error_cause_length();
    return remedy.kind == NN_REMEDY_MISSING_OR_COLUMN && remedy.value == 2 &&
           strncmp(words, "; ", 2) == 0 &&
           strcmp(words + 2, nn_remedy_wording(remedy, NULL).text) == 0;
}

static arch_status load_stray(arch_node *node, void *path)
{
    nn_dataset *data;
    arch_status status = nn_dataset_load(node, path, NULL, &data);
    EXPECT(is_about_the_stray_word());
    arch_barrier(arch_world(node));
    return arch_node_id(node) == arch_node_count(node) - 1 ? status : ARCH_OK;
}

TEST(a_remedy_reaches_every_node_and_the_caller_of_the_run)
{
    void *path = (void *)test_write_text("stray.csv", stray);
    if (test_run_fails(TEST_GRID(2, 3), load_stray, path, ARCH_EFORMAT, "'oops'",
                       ".ignore = \"2\""))
        ck_assert(is_about_the_stray_word());
}

TEST(a_remedy_reaches_the_caller_of_a_fit_and_lasts_until_the_next_failure)
{
    ASSERT_STATUS(nn_fit_file(test_write_text("stray.csv", stray), NULL, NULL), ARCH_EFORMAT,
                  "'oops'");
    ck_assert(is_about_the_stray_word());
    arch_error_set(ARCH_EIO, "another");
    ck_assert_int_eq(nn_error_remedy().kind, NN_REMEDY_NONE);
    ck_assert_int_eq(nn_error_cause_length(), strlen("another"));
}

static arch_status load_with_id(arch_node *node, void *path)
{
    nn_dataset *data;
    EXPECT_OK(nn_dataset_load(node, path, NULL, &data));
    const nn_remark *note = nn_dataset_remark(data, 0), *warning = nn_dataset_remark(data, 1);
    EXPECT(note && warning && !nn_dataset_remark(data, 2));
    EXPECT(note->severity == NN_NOTE && note->remedy.kind == NN_REMEDY_NONE);
    EXPECT(warning->severity == NN_WARNING && warning->remedy.kind == NN_REMEDY_IGNORE_COLUMN);
    EXPECT_EQ(warning->remedy.value, 2);
    EXPECT(strcmp(warning->cause, "column 2 (id) looks like an ID") == 0);
    EXPECT(strstr(nn_dataset_remarks(data), "\nwarning: column 2 (id) looks like an ID; to leave "
                                            "it out, set .ignore = \"2\"\n"));
    EXPECT(strstr(nn_dataset_summary(data), "40 rows") && !strstr(nn_dataset_summary(data), "ID"));
    nn_dataset_destroy(data);
    return ARCH_OK;
}

TEST(every_node_has_the_remarks_of_a_dataset_as_data)
{
    char text[1024] = "x,id,y\n?,0,a\n";
    for (int i = 1; i < 40; i++)
        snprintf(text + strlen(text), 20, "%d,%d,%c\n", i % 3, i, "ab"[i % 2]);
    test_run_on(2, 3, load_with_id, (void *)test_write_text("ids.csv", text));
}

TEST(a_front_end_words_the_remedies_that_it_knows_and_the_library_all)
{
    const char *const own[NN_REMEDY_KINDS] = {[NN_REMEDY_SKIP] = "pass skip=# here"};
    ck_assert_str_eq(nn_remedy_wording((nn_remedy){NN_REMEDY_SKIP, 12}, own).text,
                     "pass skip=12 here");
    for (nn_remedy remedy = {0}; remedy.kind < NN_REMEDY_KINDS; remedy.kind++) {
        nn_wording words = nn_remedy_wording(remedy, own);
        ck_assert_int_eq(*words.text != '\0', remedy.kind != NN_REMEDY_NONE);
        ck_assert_ptr_null(strstr(words.text, "--"));
    }
}
