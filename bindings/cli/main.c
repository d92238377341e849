#include <errno.h>
#include <string.h>

#include "cli.h"

static const cli_command *const commands[] = {
    &cli_plan, &cli_why, &cli_lint, &cli_verify, &cli_convert, &cli_simulate, &cli_schema, NULL,
};

static void print_help(FILE *stream) {
    fputs("Usage: scaleplan COMMAND [OPTION...] FILE...\n\n"
          "Plans the cheapest way to scale a cluster for the work that waits.\n\nCommands:\n",
          stream);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\nA FILE is a problem in JSON or YAML, Kubernetes manifests, the output of `ray status "
          "-v`\n"
          "or a CSV price list. A folder is its YAML and JSON files; - is standard input.\n"
          "`scaleplan COMMAND --help` lists a command's options; --version prints the version.\n\n"
          "Examples:\n"
          "  scaleplan plan cluster.yaml\n"
          "  scaleplan plan cluster.yaml --demand GPU=1,accelerator_type=A10G,count=3\n"
          "  kubectl get nodes,pods,daemonsets -A -o json | scaleplan plan -\n"
          "  kubectl scaleplan why shop/web\n",
          stream);
}

static const cli_command *find_command(const char *name) {
    const cli_command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static int refuse_command(const char *name) {
    if (strcmp(name, "savings") == 0)
        return cli_complain("savings is a command of `kubectl scaleplan`. With files, use "
                            "`scaleplan plan FILE... --from-empty`.");
    for (const cli_command *const *command = commands; *command; command++)
        if (scaleplan_spelling_distance(name, (*command)->name) != SIZE_MAX)
            return cli_complain("unknown command \"%s\". Did you mean %s?", name, (*command)->name);
    return cli_complain("unknown command \"%s\". Begin with one, as in `scaleplan plan FILE`; "
                        "--help lists them.",
                        name);
}

static int dispatch(int count, char **words) {
    if (count < 2) {
        print_help(stderr);
        return CLI_BAD_INPUT;
    }
    const char *first = words[1];
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0 ||
        strcmp(first, "version") == 0) {
        printf("scaleplan %s\n", scaleplan_version());
        return CLI_OK;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        if (count > 2 && find_command(words[2]))
            return cli_run(find_command(words[2]), 2, (char *[]){words[2], "--help", NULL});
        print_help(stdout);
        return CLI_OK;
    }
    const cli_command *command = find_command(first);
    return command ? cli_run(command, count - 1, words + 1) : refuse_command(first);
}

int main(int count, char **words) {
    cli_pool_json();
    int status = dispatch(count, words);
    /* A plan cut short by a full disk must not pass for a whole one. */
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_complain("the output cannot be written: %s.", strerror(errno));
    return status;
}
