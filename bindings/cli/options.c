#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

enum {
    MAX_OPTIONS = 48,
    FIRST_LONG = 256,
    PARSED = -1
};

/* The command's own options, and then those of its inputs; NULL past the last. */
static const cli_option *option_at(const cli_command *command, int index) {
    for (const cli_option *option = command->options; option && option->name; option++)
        if (index-- == 0)
            return option;
    for (const cli_option *option = cli_input_options; command->loads && option->name; option++)
        if (index-- == 0)
            return option;
    return NULL;
}

static const char *list_outputs(const cli_command *command, char *list, size_t size) {
    *list = '\0';
    for (const char *const *output = command->outputs; *output; output++)
        snprintf(list + strlen(list), size - strlen(list), "%s%s",
                 output == command->outputs ? ""
                 : output[1]                ? ", "
                                            : " or ",
                 *output);
    return list;
}

static void print_option(const char *dashes, const cli_option *option) {
    int width = printf("  %s%s %s", dashes, option->name, option->value ? option->value : "");
    printf("%*s%s\n", width < 27 ? 28 - width : 1, "", option->help);
}

static int print_help(const cli_command *command) {
    char outputs[96];
    printf("Usage: scaleplan %s [OPTION...] %s\n\n%s.\n\nOptions:\n", command->name,
           command->operands, command->summary);
    print_option("-o, --",
                 &(cli_option){"output", "FORMAT", list_outputs(command, outputs, sizeof outputs)});
    for (int i = 0; option_at(command, i); i++) {
        if (option_at(command, i) == cli_input_options)
            puts("\nInput options:");
        print_option("--", option_at(command, i));
    }
    puts("\nExit status: 0; 1 if a check finds a fault; 2 for bad input or usage.");
    return CLI_OK;
}

static int choose_output(const cli_command *command, const char *name, cli_arguments *arguments) {
    for (const char *const *output = command->outputs; *output; output++) {
        if (strcasecmp(*output, name) == 0) {
            arguments->output = *output;
            return PARSED;
        }
    }
    char outputs[96];
    return cli_complain("-o takes %s, not \"%s\". To write a file, use > FILE.",
                        list_outputs(command, outputs, sizeof outputs), name);
}

static int refuse_option(const cli_command *command, const char *word) {
    if (optopt >= FIRST_LONG)
        return cli_complain("--%s takes no value.", option_at(command, optopt - FIRST_LONG)->name);
    char name[64] = {'-', (char)optopt};
    if (!optopt)
        snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    for (int i = 0; !optopt && option_at(command, i); i++)
        if (scaleplan_spelling_distance(name + 2, option_at(command, i)->name) != SIZE_MAX)
            return cli_complain("unknown option %s. Did you mean --%s?", name,
                                option_at(command, i)->name);
    return cli_complain("unknown option %s. `scaleplan %s --help` lists the options.", name,
                        command->name);
}

/* Returns PARSED, or else the exit status. */
static int parse(const cli_command *command, int count, char **words, cli_arguments *arguments) {
    struct option known[MAX_OPTIONS + 3] = {{"help", no_argument, NULL, 'h'},
                                            {"output", required_argument, NULL, 'o'}};
    for (int i = 0; i < MAX_OPTIONS && option_at(command, i); i++)
        known[i + 2] = (struct option){option_at(command, i)->name,
                                       option_at(command, i)->value != NULL, NULL, FIRST_LONG + i};
    int status = PARSED;
    for (int key;
         status == PARSED && (key = getopt_long(count, words, ":ho:", known, NULL)) != -1;) {
        if (key == 'h')
            status = print_help(command);
        else if (key == 'o')
            status = choose_output(command, optarg ? optarg : "", arguments);
        else if (key == ':')
            status = cli_complain("%s needs a value.", words[optind - 1]);
        else if (key == '?')
            status = refuse_option(command, words[optind - 1]);
        else
            arguments->given[arguments->given_count++] =
                (struct cli_given){known[key - FIRST_LONG + 2].name, optarg ? optarg : ""};
    }
    arguments->files = words + optind;
    arguments->file_count = count - optind;
    if (status == PARSED && arguments->file_count < command->least_files)
        return cli_complain("too few arguments. Usage: scaleplan %s [OPTION...] %s", command->name,
                            command->operands);
    int pipes = 0;
    for (int i = 0; i < arguments->file_count; i++)
        pipes += strcmp(arguments->files[i], "-") == 0;
    if (status == PARSED && pipes > 1)
        return cli_complain("standard input can be read only once. Give - for one file at most.");
    return status;
}

int cli_run(const cli_command *command, int count, char **words) {
    cli_arguments arguments = {.output = command->outputs[0]};
    arguments.given = calloc((size_t)count, sizeof *arguments.given);
    if (!arguments.given)
        return cli_complain("out of memory.");
    int status = parse(command, count, words, &arguments);
    if (status == PARSED)
        status = command->run(&arguments);
    free(arguments.given);
    return status;
}

const char *cli_value(const cli_arguments *arguments, const char *name) {
    for (int i = arguments->given_count; i-- > 0;)
        if (strcmp(arguments->given[i].name, name) == 0)
            return arguments->given[i].value;
    return NULL;
}

int cli_values(const cli_arguments *arguments, const char *name, char **lines) {
    *lines = NULL;
    if (!cli_value(arguments, name))
        return CLI_OK;
    size_t size = 1;
    for (int i = 0; i < arguments->given_count; i++)
        size += strlen(arguments->given[i].value) + 1;
    char *end = *lines = malloc(size);
    if (!end)
        return cli_complain("out of memory.");
    for (int i = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].name, name) == 0)
            end = stpcpy(stpcpy(end, arguments->given[i].value), "\n");
    end[-1] = '\0';
    return CLI_OK;
}

int cli_seconds(const cli_arguments *arguments, const char *name, double *seconds) {
    const char *text = cli_value(arguments, name);
    if (!text)
        return CLI_OK;
    char *end = NULL;
    *seconds = strtod(text, &end);
    if (end == text || *end || !isfinite(*seconds) || *seconds < 0)
        return cli_complain("--%s takes seconds, such as 0.5 or 30, not \"%s\".", name, text);
    return CLI_OK;
}

bool cli_output_is(const cli_arguments *arguments, const char *output) {
    return strcmp(arguments->output, output) == 0;
}
