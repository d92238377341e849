#include "io/view/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text/escape.h"

/* One long name pushes only its own row aside. */
enum {
    MAX_COLUMNS = 8,
    MAX_WIDTH = 64,
    MAX_RESOURCES = 6
};

void view_cell(txt_buffer *rows, const char *text) {
    txt_put_terminal(rows, text);
    txt_put(rows, "\t");
}

static void measure(const char *rows, size_t widths[MAX_COLUMNS]) {
    for (size_t column = 0; *rows;) {
        size_t size = strcspn(rows, "\t\n"), width = txt_width(rows, size);
        if (rows[size] == '\t' && width <= MAX_WIDTH && width > widths[column])
            widths[column] = width;
        column = rows[size] == '\t' ? (column + 1) % MAX_COLUMNS : 0;
        rows += size + (rows[size] != '\0');
    }
}

void view_section(txt_buffer *page, const char *title, txt_buffer *rows) {
    page->failed |= rows->failed;
    if (rows->size)
        txt_printf(page, "%s%s\n", page->size ? "\n" : "", title);
    size_t widths[MAX_COLUMNS] = {0}, padding = 2, column = 0;
    measure(txt_string(rows), widths);
    for (const char *at = txt_string(rows); *at;) {
        size_t size = strcspn(at, "\t\n"), width = txt_width(at, size);
        if (size) {
            txt_printf(page, "%*s", (int)padding, "");
            txt_append(page, at, size);
            padding = 0;
        }
        if (at[size] == '\t') {
            padding += width > widths[column] ? 2 : widths[column] ? widths[column] - width + 2 : 0;
            column = (column + 1) % MAX_COLUMNS;
        } else {
            txt_put(page, "\n");
            padding = 2;
            column = 0;
        }
        at += size + (at[size] != '\0');
    }
    txt_buffer_free(rows);
}

void view_more(txt_buffer *rows, size_t count, const char *where) {
    if (count > VIEW_MAX_ROWS)
        txt_printf(rows, "and %zu more, which %s lists\n", count - VIEW_MAX_ROWS, where);
}

void view_count(txt_buffer *text, double count, const char *noun) {
    txt_printf(text, "%s %s%s", txt_format_number(count).text, noun, count == 1 ? "" : "s");
}

txt_digits view_money(double price) {
    txt_digits digits = txt_format_rounded(price, 4);
    const char *point = strchr(digits.text, '.');
    bool needs_four = fabs(price) >= 0.001 && fabs(price) < 100 && point && strlen(point) > 3;
    return needs_four ? digits : txt_format_money(price);
}

txt_digits view_monthly(double price) {
    return txt_format_money(price * 730);
}

txt_digits view_duration(double seconds) {
    double unit = seconds < 120 ? 1 : seconds < 7200 ? 60 : 3600;
    txt_digits digits = txt_format_rounded(seconds / unit, 1);
    size_t size = strlen(digits.text);
    snprintf(digits.text + size, sizeof digits.text - size, " %s",
             unit == 1    ? "s"
             : unit == 60 ? "min"
                          : "h");
    return digits;
}

typedef struct amount {
    const char *name;
    double value;
} amount;

static int compare_names(const void *left, const void *right) {
    return strcmp(((const amount *)left)->name, ((const amount *)right)->name);
}

static void put_accelerators(txt_buffer *text, const scaleplan_record *record, const char *before) {
    const char *name = scaleplan_record_text(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    txt_put(text, name ? before : "");
    txt_put_terminal(text, name);
    for (size_t i = 0;
         (name = scaleplan_record_text_at(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE, i)); i++) {
        txt_put(text, i ? " or " : before);
        txt_put_terminal(text, name);
    }
}

/* By name, so that one shape always reads the same. */
void view_resources(txt_buffer *text, const scaleplan_record *record) {
    size_t listed = scaleplan_record_count(record, SCALEPLAN_FIELD_RESOURCES), count = 0;
    amount *amounts = calloc(listed + 1, sizeof *amounts);
    if (!amounts) {
        text->failed = true;
        return;
    }
    for (size_t i = 0; i < listed; i++) {
        amounts[count] = (amount){scaleplan_record_key_at(record, SCALEPLAN_FIELD_RESOURCES, i),
                                  scaleplan_record_amount_at(record, SCALEPLAN_FIELD_RESOURCES, i)};
        count += amounts[count].value > 0;
    }
    qsort(amounts, count, sizeof *amounts, compare_names);
    for (size_t i = 0; i < count && i < MAX_RESOURCES; i++) {
        txt_put(text, i ? ", " : "");
        txt_put_terminal(text, amounts[i].name);
        txt_printf(text, " %s", txt_format_amount(amounts[i].name, amounts[i].value).text);
    }
    if (count > MAX_RESOURCES)
        txt_printf(text, ", %zu more", count - MAX_RESOURCES);
    txt_put(text, count ? "" : "no resources");
    put_accelerators(text, record, ", ");
    free(amounts);
}

/* A hint may hold corrected text, on lines of its own. */
static void put_hint(txt_buffer *text, const char *hint) {
    txt_buffer line = {0};
    while (hint && *hint) {
        size_t size = strcspn(hint, "\n");
        txt_truncate(&line, 0);
        txt_append(&line, hint, size);
        txt_put(text, "    ");
        txt_put_terminal(text, txt_string(&line));
        txt_put(text, "\n");
        hint += size + (hint[size] != '\0');
    }
    text->failed |= line.failed;
    txt_buffer_free(&line);
}

void view_finding(txt_buffer *text, const scaleplan_record *finding) {
    if (scaleplan_record_has(finding, SCALEPLAN_FIELD_FILE)) {
        txt_put_terminal(text, scaleplan_record_text(finding, SCALEPLAN_FIELD_FILE));
        double line = scaleplan_record_number(finding, SCALEPLAN_FIELD_LINE);
        if (line > 0)
            txt_printf(text, ":%s", txt_format_number(line).text);
        txt_put(text, ": ");
    }
    txt_printf(text, "%s: ", scaleplan_record_text(finding, SCALEPLAN_FIELD_SEVERITY));
    txt_put_terminal(text, scaleplan_record_text(finding, SCALEPLAN_FIELD_MESSAGE));
    txt_put(text, " [");
    txt_put_terminal(text, scaleplan_record_text(finding, SCALEPLAN_FIELD_CODE));
    txt_put(text, "]\n");
    put_hint(text, scaleplan_record_text(finding, SCALEPLAN_FIELD_HINT));
}
