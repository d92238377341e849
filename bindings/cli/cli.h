/* The command line. Each command is a file that defines a cli_command, which main.c lists. */
#ifndef SCALEPLAN_CLI_H
#define SCALEPLAN_CLI_H

#include <stdio.h>

#include <scaleplan/io.h>

/* Exit statuses. */
enum {
    CLI_OK = 0,
    CLI_FAULT_FOUND = 1,
    CLI_BAD_INPUT = 2
};

typedef struct cli_option {
    const char *name;  /* without its dashes; NULL ends a list */
    const char *value; /* what --help calls its value; NULL if it takes none */
    const char *help;
} cli_option;

typedef struct cli_arguments {
    char **files;
    int file_count;
    const char *output; /* one of the command's outputs */
    struct cli_given {
        const char *name, *value;
    } * given; /* the other options, in the order typed */
    int given_count;
} cli_arguments;

typedef struct cli_command {
    const char *name, *operands, *summary;
    int least_files;
    const char *const *outputs; /* what -o takes, the default first; ends in NULL */
    const cli_option *options;  /* its own; may be NULL */
    bool loads;                 /* it also takes cli_input_options, for cli_load */
    int (*run)(const cli_arguments *arguments);
} cli_command;

extern const cli_command cli_convert, cli_lint, cli_plan, cli_schema, cli_simulate, cli_verify,
    cli_why;
extern const cli_option cli_input_options[];

/* options.c */

/* Parses the command's arguments, and runs it. */
int cli_run(const cli_command *command, int count, char **words);
/* The option's last value, "" if it takes none, or NULL if it was not given. */
const char *cli_value(const cli_arguments *arguments, const char *name);
/* All its values, a line each, for free; NULL if it was not given. */
int cli_values(const cli_arguments *arguments, const char *name, char **lines);
/* Leaves *seconds alone if the option was not given. */
int cli_seconds(const cli_arguments *arguments, const char *name, double *seconds);
bool cli_output_is(const cli_arguments *arguments, const char *output);

/* without.c */

typedef struct cli_loss {
    size_t nodes;
    double price;
} cli_loss;

typedef struct cli_today {
    double price, waiting; /* of the nodes; copies of work that have none */
} cli_today;

/* Replaces the problem by what is left of it after each --without, and adds to `loss`. */
int cli_lose_nodes(const cli_arguments *arguments, scaleplan_problem **problem, cli_loss *loss);
/* For after --from-empty, which forgets what is unavailable today. */
void cli_keep_types_lost(const cli_arguments *arguments, scaleplan_problem *problem);
/* Warns where the plan launches a type that might have been lost too. A failure sticks to it. */
void cli_warn_of_loss(const cli_arguments *arguments, const scaleplan_problem *problem,
                      scaleplan_plan *plan);
/* Says whether the cluster would survive it, and at what price. */
void cli_print_loss(const cli_loss *loss, const scaleplan_plan *plan);

/* load.c */

/* Loads the first `file_count` files with the input options. Free both results in any case. */
int cli_load(const cli_arguments *arguments, int file_count, scaleplan_loader **loader,
             scaleplan_problem **problem);
/* The same, for a command that says what --without took away. */
int cli_load_with_loss(const cli_arguments *arguments, int file_count, scaleplan_loader **loader,
                       scaleplan_problem **problem, cli_loss *loss);
/* For a command that prints no plan: says on standard error how the files were read. */
int cli_print_input_warnings(scaleplan_loader *loader);
/* The time of this run in seconds since 1970: --now, or else the clock's. */
int cli_now(const cli_arguments *arguments, double *now_s);

/* output.c. Each returns an exit status. */

/* Says what is wrong on standard error. */
int cli_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Takes the error of a call that may have failed: cli_check(call(..., &error), &error). */
int cli_check(scaleplan_status status, scaleplan_error **error);
/* A price with two decimals, or as many as leave it two digits. */
typedef struct cli_price {
    char text[48];
} cli_price;
cli_price cli_format_price(double price);
/* Prints and frees the text, which may be NULL. */
void cli_print(FILE *stream, char *text);
int cli_print_json(const scaleplan_record *root);
int cli_print_report(FILE *stream, const scaleplan_report *report);

/* patch.c */

/* Prints the patch, and on standard error all that it cannot say: warnings and unmet work. */
int cli_print_patch(scaleplan_loader *loader, const scaleplan_problem *problem,
                    const scaleplan_plan *plan);

/* from_empty.c */

/* Replaces the problem by that of a fresh start, and gives the price of its former nodes. */
int cli_unpack(const cli_arguments *arguments, scaleplan_problem **problem, cli_today *today);
/* Makes that price the plan's cost.before, and in text output leads with the comparison. */
void cli_compare_with_today(const cli_arguments *arguments, scaleplan_plan *plan, cli_today today);

/* pool.c */

/* Gives cJSON a faster allocator. Call it before anything is read. */
void cli_pool_json(void);

/* solve.c */

/* Solves within --time-limit, shows progress on a terminal, prints --stats, and adds the inputs'
 * warnings and wording. Free the plan in any case. */
int cli_make_plan(const cli_arguments *arguments, scaleplan_loader *loader,
                  const scaleplan_problem *problem, scaleplan_plan **plan);

#endif
