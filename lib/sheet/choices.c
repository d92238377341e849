/* --column NAME=HEADING: the user says what a column holds. */
#include <string.h>
#include <strings.h>

#include "sheet/table.h"

static bool copy_trimmed(char *to, size_t room, const char *from, const char *end) {
    while (from < end && *from == ' ')
        from++;
    while (from < end && end[-1] == ' ')
        end--;
    size_t size = (size_t)(end - from);
    if (!size || size >= room)
        return false;
    memcpy(to, from, size);
    to[size] = '\0';
    return true;
}

/* A heading may hold a comma, so one ends it only before another NAME=. */
static const char *end_of_choice(const char *at) {
    for (at += strcspn(at, ",\n"); *at == ','; at += 1 + strcspn(at + 1, ",\n")) {
        const char *name = at + 1 + strspn(at + 1, " ");
        if (name[strcspn(name, "=, \n")] == '=')
            break;
    }
    return at;
}

bool sheet_next_choice(const char **choices, sheet_choice *choice) {
    const char *line = *choices;
    if (!line || !*line)
        return false;
    const char *end = end_of_choice(line), *equals = line + strcspn(line, "=\n");
    *choices = end + (*end != '\0');
    if (equals >= end || !copy_trimmed(choice->name, sizeof choice->name, line, equals) ||
        !copy_trimmed(choice->heading, sizeof choice->heading, equals + 1, end))
        *choice = (sheet_choice){"", ""};
    return true;
}

bool sheet_check_choices(const char *choices, txt_fault *fault) {
    sheet_choice choice;
    for (const char *line = choices; sheet_next_choice(&choices, &choice); line = choices)
        if (!*choice.name)
            return txt_fail(
                fault, SCALEPLAN_ERROR_INVALID, 0,
                "--column: '%.*s' is not NAME=HEADING. Write it as 'price=Hourly rate'.",
                (int)(strcspn(line, "\n") < 80 ? strcspn(line, "\n") : 80), line);
    return true;
}

size_t sheet_column_headed(const sheet_row *header, const char *heading) {
    for (size_t column = 0; column < header->count; column++)
        if (strcasecmp(sheet_cell(header, column), heading) == 0)
            return column;
    return SIZE_MAX;
}

static void put_heading(sheet_row *header, size_t column, const char *heading, bool chosen) {
    header->starts[column] = header->text.size;
    header->chosen[column] = chosen;
    txt_append(&header->text, heading, strlen(heading) + 1);
}

bool sheet_apply_choices(const char *choices, const sheet_row *row, sheet_row *header) {
    txt_truncate(&header->text, 0);
    for (size_t column = 0; column < row->count; column++)
        put_heading(header, column, sheet_cell(row, column), false);
    for (sheet_choice choice; sheet_next_choice(&choices, &choice);) {
        size_t column = sheet_column_headed(row, choice.heading);
        /* A column with no heading is passed over by every reader. */
        if (column != SIZE_MAX)
            put_heading(header, column, strcmp(choice.name, "ignore") == 0 ? "" : choice.name,
                        true);
    }
    header->count = header->text.failed ? 0 : row->count;
    return !header->text.failed;
}
