/* Evaluates as it parses, by recursive descent. */
#include "k8s/plain/cel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <scaleplan/scaleplan.h>

enum {
    MAX_DEPTH = 32,
    MAX_TEXT = 128, /* Kubernetes allows a string attribute 64 bytes */
    MAX_STARS = 3   /* bounds the backtracking of a pattern */
};

typedef struct value {
    enum {
        MISSING,
        FLAG,
        NUMBER,
        TEXT
    } type;
    double number;
    char text[MAX_TEXT];
} value;

typedef struct parser {
    const char *at, *driver;
    const cJSON *device;
    int depth;
    bool undecided;
} parser;

static value flag(bool truth) {
    return (value){.type = FLAG, .number = truth};
}

static value give_up(parser *in) {
    in->undecided = true;
    in->at = "";
    return (value){0};
}

static value text_of(parser *in, const char *text, size_t size) {
    value made = {.type = TEXT};
    if (size >= MAX_TEXT)
        return give_up(in);
    memcpy(made.text, text, size);
    return made;
}

static size_t word_size(const char *text) {
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

static bool take(parser *in, const char *token) {
    in->at += strspn(in->at, " \t\r\n");
    size_t size = strlen(token);
    if (strncmp(in->at, token, size) != 0 ||
        (word_size(token + size - 1) && word_size(in->at + size)))
        return false;
    in->at += size;
    return true;
}

static void expect(parser *in, const char *token) {
    if (!take(in, token))
        give_up(in);
}

static value read_string(parser *in) {
    const char *quote = take(in, "'") ? "'\\" : take(in, "\"") ? "\"\\" : NULL;
    size_t size = quote ? strcspn(in->at, quote) : 0;
    if (!quote || in->at[size] != *quote)
        return give_up(in);
    in->at += size + 1;
    return text_of(in, in->at - size - 1, size);
}

/* .name or ['name'] */
static value read_key(parser *in) {
    if (take(in, ".")) {
        size_t size = word_size(in->at);
        in->at += size;
        return text_of(in, in->at - size, size);
    }
    expect(in, "[");
    value key = read_string(in);
    expect(in, "]");
    return key;
}

static value quantity_of(const char *text) {
    value made = {.type = NUMBER};
    return text && scaleplan_quantity_parse(text, &made.number, NULL) == SCALEPLAN_OK ? made
                                                                                      : (value){0};
}

/* A name with no domain is of the driver's. */
static value read_field(parser *in, const char *section) {
    value domain = read_key(in), name = read_key(in);
    char qualified[2 * MAX_TEXT];
    snprintf(qualified, sizeof qualified, "%s/%s", domain.text, name.text);
    const cJSON *map = txt_get(in->device, section), *field = txt_get(map, qualified);
    if (!field && strcmp(domain.text, in->driver) == 0)
        field = txt_get(map, name.text);
    const char *text = txt_text(txt_get(field, "string"));
    bool truth;
    if (text)
        return text_of(in, text, strlen(text));
    if (txt_flag(txt_get(field, "bool"), &truth))
        return flag(truth);
    if (txt_get(field, "version"))
        return give_up(in);
    return quantity_of(txt_text(txt_get(field, txt_get(field, "int") ? "int" : "value")));
}

static value read_or(parser *in);

static value read_primary(parser *in) {
    if (take(in, "(")) {
        value inner = read_or(in);
        expect(in, ")");
        return inner;
    }
    if (take(in, "device.driver"))
        return text_of(in, in->driver, strlen(in->driver));
    if (take(in, "device.attributes"))
        return read_field(in, "attributes");
    if (take(in, "device.capacity"))
        return read_field(in, "capacity");
    if (take(in, "quantity(")) {
        value amount = read_string(in);
        expect(in, ")");
        return quantity_of(amount.text);
    }
    if (take(in, "true"))
        return flag(true);
    if (take(in, "false"))
        return flag(false);
    if (*in->at < '0' || *in->at > '9')
        return read_string(in);
    char *end;
    value number = {.type = NUMBER, .number = (double)strtoull(in->at, &end, 10)};
    in->at = end;
    return number;
}

static bool matches_here(const char *pattern, const char *text) {
    if (!*pattern || strcmp(pattern, "$") == 0)
        return !*pattern || !*text;
    bool repeats = pattern[1] == '*';
    for (; repeats && !matches_here(pattern + 2, text); text++)
        if (!*text || (*pattern != '.' && *pattern != *text))
            return false;
    return repeats ||
           (*text && (*pattern == '.' || *pattern == *text) && matches_here(pattern + 1, text + 1));
}

static value match(parser *in, const char *text, const char *pattern) {
    size_t stars = 0;
    for (const char *at = pattern; *at; at++)
        stars += *at == '*';
    if (stars > MAX_STARS || strpbrk(pattern, "[](){}|+?"))
        return give_up(in);
    if (*pattern == '^')
        return flag(matches_here(pattern + 1, text));
    while (*text && !matches_here(pattern, text))
        text++;
    return flag(matches_here(pattern, text));
}

static value call_on_text(parser *in, const char *method, const char *text, const char *other) {
    size_t size = strlen(text), other_size = strlen(other);
    if (strcmp(method, "matches") == 0)
        return match(in, text, other);
    if (strcmp(method, "contains") == 0)
        return flag(strstr(text, other));
    if (strcmp(method, "startsWith") == 0)
        return flag(strncmp(text, other, other_size) == 0);
    if (strcmp(method, "endsWith") == 0)
        return flag(size >= other_size && strcmp(text + size - other_size, other) == 0);
    return give_up(in);
}

static value call_on_number(parser *in, const char *method, double number, double other) {
    if (strcmp(method, "compareTo") == 0)
        return (value){.type = NUMBER, .number = (number > other) - (number < other)};
    if (strcmp(method, "isGreaterThan") == 0)
        return flag(number > other);
    return strcmp(method, "isLessThan") == 0 ? flag(number < other) : give_up(in);
}

static value read_call(parser *in, value self) {
    if (take(in, "lowerAscii()")) {
        for (char *at = self.text; *at; at++)
            if (*at >= 'A' && *at <= 'Z')
                *at += 'a' - 'A';
        return self;
    }
    size_t size = word_size(in->at);
    in->at += size;
    value method = text_of(in, in->at - size, size);
    expect(in, "(");
    value other = read_or(in);
    expect(in, ")");
    value result = other.type == TEXT ? call_on_text(in, method.text, self.text, other.text)
                                      : call_on_number(in, method.text, self.number, other.number);
    return self.type == other.type && self.type != MISSING ? result : (value){0};
}

static value read_unary(parser *in) {
    bool negates = false;
    while (take(in, "!"))
        negates = !negates;
    value result = read_primary(in);
    while (take(in, "."))
        result = read_call(in, result);
    if (!negates)
        return result;
    return result.type == FLAG ? flag(result.number == 0) : (value){0};
}

static int compare(const value *one, const value *other) {
    return one->type == TEXT ? strcmp(one->text, other->text)
                             : (one->number > other->number) - (one->number < other->number);
}

static value read_membership(parser *in, const value *wanted) {
    bool found = false;
    expect(in, "[");
    do {
        value entry = read_unary(in);
        found |= entry.type == wanted->type && compare(wanted, &entry) == 0;
    } while (take(in, ","));
    expect(in, "]");
    return wanted->type == MISSING ? *wanted : flag(found);
}

static value read_comparison(parser *in) {
    static const struct {
        const char *token;
        bool if_less, if_equal, if_greater;
    } tests[] = {{"==", false, true, false}, {"!=", true, false, true}, {"<=", true, true, false},
                 {">=", false, true, true},  {"<", true, false, false}, {">", false, false, true}};
    value left = read_unary(in);
    if (take(in, "in"))
        return read_membership(in, &left);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        if (!take(in, tests[i].token))
            continue;
        value right = read_unary(in);
        if (left.type == MISSING || left.type != right.type)
            return (value){0};
        int order = compare(&left, &right);
        return flag(order < 0 ? tests[i].if_less : order ? tests[i].if_greater : tests[i].if_equal);
    }
    return left;
}

/* An operand that settles the result does so even if the other is missing. */
static value join(value left, value right, bool settles) {
    if ((left.type == FLAG && left.number == settles) ||
        (right.type == FLAG && right.number == settles))
        return flag(settles);
    return left.type == FLAG && right.type == FLAG ? flag(!settles) : (value){0};
}

static value read_and(parser *in) {
    value result = read_comparison(in);
    while (take(in, "&&"))
        result = join(result, read_comparison(in), false);
    return result;
}

static value read_or(parser *in) {
    if (in->depth == MAX_DEPTH)
        return give_up(in);
    in->depth++;
    value result = read_and(in);
    while (take(in, "||"))
        result = join(result, read_and(in), true);
    in->depth--;
    return result;
}

plain_verdict plain_test_device(const char *expression, const char *driver, const cJSON *device) {
    parser in = {.at = expression, .driver = driver, .device = device};
    value result = read_or(&in);
    if (in.undecided || in.at[strspn(in.at, " \t\r\n")])
        return PLAIN_UNDECIDED;
    return result.type == FLAG && result.number != 0 ? PLAIN_PASSES : PLAIN_FAILS;
}
