/* Numbers as text, whatever the host's locale. */
#ifndef SCALEPLAN_TEXT_NUMBER_H
#define SCALEPLAN_TEXT_NUMBER_H

#include <stdbool.h>

/* Returned by value, so that txt_format_number(x).text can be an argument. */
typedef struct txt_digits {
    char text[48];
} txt_digits;

/* A finite decimal number, perhaps with spaces around it. False for NULL and for all else. */
bool txt_parse_number(const char *text, double *number);
/* The shortest text that reads back as `number`, as JSON has it; "null" if that is not finite. */
txt_digits txt_format_number(double number);
/* With exactly that many decimals, at most 9. */
txt_digits txt_format_fixed(double number, int decimals);
/* With at most that many. */
txt_digits txt_format_rounded(double number, int decimals);
/* With two decimals, or more where that leaves under two digits: "12.50", "0.0042". */
txt_digits txt_format_money(double money);
/* An amount for people: "0.5", or for bytes of memory and storage "16Gi". */
txt_digits txt_format_amount(const char *resource, double amount);

#endif
