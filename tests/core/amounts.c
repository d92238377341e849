#include "base/amount.h"
#include "base/phrase.h"

#include <criterion/criterion.h>

#include <string.h>

static void expect_parsed(const char *text, const char *exact) {
    sp_wide amount = -1;
    char buffer[SCALEPLAN_QUANTITY_SIZE];
    cr_assert_null(sp_amount_parse(text, &amount), "%s", text);
    cr_expect_str_eq(sp_amount_format(amount, buffer), exact, "%s reads as %s", text, buffer);
}

Test(amounts, every_four_digit_fraction_is_exact) {
    for (int whole = 0; whole < 3000; whole += 997)
        for (int k = 0; k < SP_UNIT; k++) {
            sp_wide amount = (sp_wide)whole * SP_UNIT + k;
            cr_assert(sp_amount_from_number((double)amount / SP_UNIT) == amount, "%d %d", whole, k);
        }
}

Test(amounts, further_digits_are_dropped_but_never_to_zero) {
    cr_expect(sp_amount_from_number(0.33339) == 3333);
    cr_expect(sp_amount_from_number(1e-300) == 1);
    cr_expect(sp_amount_from_number(0) == 0);
    expect_parsed("0.33339", "0.3333");
    expect_parsed("1n", "0.0001");
    expect_parsed("1e-99999999", "0.0001");
}

Test(amounts, large_ones_survive_the_way_back) {
    cr_expect_eq(sp_amount_to_number(sp_amount_from_number(4e14)), 4e14);
    cr_expect_eq(sp_amount_to_number(sp_amount_from_number(1e24)), 1e24);
    cr_expect_eq(sp_price_to_number(sp_price_from_number(0.000000123)), 0.000000123);
    cr_expect_eq(sp_price_to_number(3 * sp_price_from_number(0.1)), 0.3);
}

Test(amounts, quantities_are_read_as_kubernetes_does) {
    const char *const pairs[][2] = {{"500m", "0.5"},
                                    {"16Gi", "17179869184"},
                                    {"1.5Ki", "1536"},
                                    {"1k", "1000"},
                                    {"1e3", "1000"},
                                    {"1E3", "1000"},
                                    {"1E", "1000000000000000000"},
                                    {"1Ei", "1152921504606846976"},
                                    {"+.5", "0.5"},
                                    {"5.", "5"},
                                    {"-0", "0"},
                                    {"25e-1", "2.5"},
                                    {"1e+2", "100"},
                                    {"200u", "0.0002"},
                                    {"007", "7"},
                                    {"0e99", "0"},
                                    {"1.00000000000000000000000009", "1"},
                                    {"1e99999999", "1000000000000000000000000000000"}};
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++)
        expect_parsed(pairs[i][0], pairs[i][1]);
}

Test(amounts, a_bad_quantity_is_told_what_is_wrong) {
    const char *const pairs[][2] = {
        {"", "not a quantity"}, {".", "not a quantity"}, {"Gi", "not a quantity"},
        {"1,5", "comma"},       {"16GB", "unit"},        {"16 Gi", "unit"},
        {"1 ", "unit"},         {"1K", "unit"},          {"1e", "unit"},
        {"1e3x", "unit"},       {"1.2.3", "unit"},       {"-1", "negative"}};
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++) {
        sp_wide amount = 0;
        const char *fault = sp_amount_parse(pairs[i][0], &amount);
        cr_expect(fault && strstr(fault, pairs[i][1]), "\"%s\": %s", pairs[i][0], fault);
    }
}

Test(amounts, formatting) {
    char buffer[SCALEPLAN_QUANTITY_SIZE];
    cr_expect_str_eq(sp_amount_format(-10500, buffer), "-1.05");
    cr_expect_str_eq(sp_number(0.1 + 0.2).text, "0.3");
    cr_expect_str_eq(sp_number(9e15).text, "9000000000000000");
    cr_expect_str_eq(sp_number(-1.5e30).text, "-1.5e+30");
}
