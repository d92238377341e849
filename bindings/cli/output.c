#include <math.h>
#include <stdarg.h>

#include "cli.h"

int cli_complain(const char *format, ...) {
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Arguments and the core's messages may hold what a terminal would obey. */
    for (unsigned char *at = (unsigned char *)message; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
    fprintf(stderr, "scaleplan: %s\n", message);
    return CLI_BAD_INPUT;
}

int cli_check(scaleplan_status status, scaleplan_error **error) {
    if (status == SCALEPLAN_OK)
        return CLI_OK;
    cli_complain("%s", scaleplan_error_message(*error));
    scaleplan_error_free(*error);
    *error = NULL;
    return CLI_BAD_INPUT;
}

cli_price cli_format_price(double price) {
    cli_price digits;
    int decimals = price > 0 && price < 0.1 ? 1 - (int)floor(log10(price)) : 2;
    snprintf(digits.text, sizeof digits.text, "%.*f", decimals, price);
    return digits;
}

void cli_print(FILE *stream, char *text) {
    if (text)
        fputs(text, stream);
    scaleplan_text_free(text);
}

int cli_print_json(const scaleplan_record *root) {
    scaleplan_error *error = NULL;
    char *json = NULL;
    int status = cli_check(scaleplan_json_write(root, &json, &error), &error);
    cli_print(stdout, json);
    return status;
}

int cli_print_report(FILE *stream, const scaleplan_report *report) {
    scaleplan_error *error = NULL;
    char *text = NULL;
    int status = cli_check(scaleplan_text_report(report, &text, &error), &error);
    cli_print(stream, text);
    return status;
}
