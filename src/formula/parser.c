#include "formula/parser.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/text.h"
#include "base/util.h"

enum {
    NESTING_MAX = 64,
    STEP_TEXT_MAX = 32
};

/* Doubles hold every integer up to this one. */
static const double WHOLE_MAX = 0x1p53;

struct parser {
    struct formula_builder *builder;
    const char *at;
    int nesting;
};

PRINTF_LIKE(2, 3) static int reject(struct formula_builder *builder, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(builder->error, sizeof builder->error, format, arguments);
    va_end(arguments);
    return TALLY_EINVAL;
}

int formula_emit(struct formula_builder *builder, struct formula_step step)
{
    if (builder->step_count == FORMULA_STEPS_MAX)
        return reject(builder, "its formula has more than %d steps", FORMULA_STEPS_MAX);
    builder->steps[builder->step_count++] = step;
    return 0;
}

static char peek(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t");
    return *parser->at;
}

static int fail_expected(const struct parser *parser, const char *what)
{
    if (!*parser->at)
        return reject(parser->builder, "its formula ends where %s should be", what);
    return reject(parser->builder, "its formula has '%.20s' where %s should be", parser->at, what);
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static int parse_name(struct parser *parser)
{
    char name[FORMULA_NAME_MAX + 1];
    size_t length = strcspn(++parser->at, "}");

    if (!parser->at[length] || length > FORMULA_NAME_MAX)
        return fail_expected(parser, "an event's name and }");
    text_copy(name, length + 1, parser->at);
    parser->at += length + 1;
    return parser->builder->emit_operand(parser->builder, name, 0);
}

static int parse_operand(struct parser *parser)
{
    char first = peek(parser);
    char *end;

    if (first == '{')
        return parse_name(parser);
    if (text_upper(first) == 'N' && is_digit(parser->at[1])) {
        size_t index = strtoul(parser->at + 1, &end, 10);

        parser->at = end;
        return parser->builder->emit_operand(parser->builder, NULL, index);
    }
    if (!is_digit(first))
        return fail_expected(parser, "an event or a number");

    double number = text_to_double(parser->at, &end);
    if (number > WHOLE_MAX)
        return fail_expected(parser, "a number below 2^53");
    parser->at = end;
    return formula_emit(parser->builder,
                        (struct formula_step){ .kind = STEP_NUMBER, .number = number });
}

/* The operators of each level of precedence, loosest first. */
static const char *const operators[] = { "+-", "*/" };

static int parse_level(struct parser *parser, size_t level);

static const struct function {
    const char *name;
    char kind;
} functions[] = { { "max", STEP_MAX }, { "partial", STEP_PARTIAL } };

static const struct function *take_function(struct parser *parser)
{
    peek(parser);
    for (size_t i = 0; i < LENGTH(functions); i++) {
        const char *rest = text_after(parser->at, functions[i].name);

        if (rest) {
            parser->at = rest;
            return &functions[i];
        }
    }
    return NULL;
}

static int parse_second_argument(struct parser *parser, const struct function *function)
{
    if (peek(parser) != ',')
        return fail_expected(parser, "an operator or a comma");
    parser->at++;

    int result = parse_level(parser, 0);
    return result < 0
               ? result
               : formula_emit(parser->builder, (struct formula_step){ .kind = function->kind });
}

static int parse_primary(struct parser *parser)
{
    const struct function *function = take_function(parser);

    if (peek(parser) != '(')
        return function ? fail_expected(parser, "(") : parse_operand(parser);
    if (++parser->nesting > NESTING_MAX)
        return reject(parser->builder, "its formula has brackets more than %d deep", NESTING_MAX);
    parser->at++;

    int result = parse_level(parser, 0);
    if (result == 0 && function)
        result = parse_second_argument(parser, function);
    if (result < 0)
        return result;
    if (peek(parser) != ')')
        return fail_expected(parser, "an operator or )");
    parser->at++;
    parser->nesting--;
    return 0;
}

static int parse_level(struct parser *parser, size_t level)
{
    if (level == LENGTH(operators))
        return parse_primary(parser);

    int result = parse_level(parser, level + 1);
    while (result == 0 && peek(parser) && strchr(operators[level], *parser->at)) {
        struct formula_step step = { .kind = *parser->at++ };

        result = parse_level(parser, level + 1);
        if (result == 0)
            result = formula_emit(parser->builder, step);
    }
    return result;
}

static char take_operator(struct parser *parser)
{
    if (strchr("+-*/", *parser->at))
        return *parser->at++;

    const struct function *function = take_function(parser);
    return (char)(function ? function->kind : 0);
}

static int parse_postfix(struct parser *parser)
{
    int depth = 0;

    while (peek(parser)) {
        struct formula_step step = { 0 };

        if (depth >= 2)
            step.kind = take_operator(parser);

        bool is_operator = step.kind != '\0';
        int result = is_operator ? formula_emit(parser->builder, step) : parse_operand(parser);

        if (result < 0)
            return result;
        depth += is_operator ? -1 : 1;
        if (peek(parser) == '|')
            parser->at++;
        else if (*parser->at)
            return fail_expected(parser, "|");
    }
    return depth == 1 ? 0 : fail_expected(parser, "an operator");
}

int formula_parse(struct formula_builder *builder, const char *text)
{
    struct parser parser = { .builder = builder, .at = text };

    if (strchr(text, '|'))
        return parse_postfix(&parser);

    int result = parse_level(&parser, 0);
    return result == 0 && peek(&parser) ? fail_expected(&parser, "an operator") : result;
}

static bool is_whole(const struct formula_step *step)
{
    return step->kind != '/' && step->number == (double)(int64_t)step->number;
}

static void write_step(char *text, const struct formula_step *step)
{
    if (step->kind == STEP_TERM)
        snprintf(text, STEP_TEXT_MAX, "N%d", step->term);
    else if (step->kind == STEP_MAX || step->kind == STEP_PARTIAL)
        snprintf(text, STEP_TEXT_MAX, "%s", functions[step->kind == STEP_PARTIAL].name);
    else if (step->kind != STEP_NUMBER)
        snprintf(text, STEP_TEXT_MAX, "%c", step->kind);
    else if (is_whole(step))
        snprintf(text, STEP_TEXT_MAX, "%lld", (long long)step->number);
    else
        text_from_double(text, STEP_TEXT_MAX, step->number);
    text_copy(text + strlen(text), sizeof "|", "|");
}

struct formula *formula_finish(const struct formula_builder *builder)
{
    size_t count = builder->step_count;
    struct formula *formula =
        malloc(sizeof *formula + count * (sizeof *builder->steps + STEP_TEXT_MAX) + 1);

    if (!formula)
        return NULL;

    struct formula_step *steps = (struct formula_step *)(formula + 1);
    char *text = (char *)(steps + count);

    *formula = (struct formula){ count, true, text, steps };
    for (size_t i = 0; i < count; i++) {
        steps[i] = builder->steps[i];
        formula->is_whole &= is_whole(&steps[i]);
        write_step(text, &steps[i]);
        text += strlen(text);
    }
    return formula;
}

struct compilation {
    struct formula_builder builder;
    formula_term_lookup *lookup;
    void *context;
};

static int emit_looked_up(struct formula_builder *builder, const char *name, size_t index)
{
    struct compilation *compilation = (struct compilation *)builder;
    int term = compilation->lookup(name, index, compilation->context);

    if (term < 0 || term > UCHAR_MAX)
        return reject(builder, "the formula has a term for which there is no count");
    return formula_emit(builder,
                        (struct formula_step){ .kind = STEP_TERM, .term = (unsigned char)term });
}

int formula_compile(struct formula **formula, const char *text, formula_term_lookup *lookup,
                    void *context, char error[FORMULA_ERROR_MAX])
{
    struct compilation compilation = { { .emit_operand = emit_looked_up }, lookup, context };
    int result = formula_parse(&compilation.builder, text);

    *formula = result < 0 ? NULL : formula_finish(&compilation.builder);
    if (error && !*formula)
        text_copy(error, FORMULA_ERROR_MAX,
                  result < 0 ? compilation.builder.error : "out of memory");
    if (result < 0)
        return result;
    return *formula ? 0 : TALLY_ENOMEM;
}
