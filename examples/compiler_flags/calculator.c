/* A desk calculator with variables: reads lines such as "r = 2.5" or "3.14159 * r ^ 2". */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAMES = 64, MAX_NAME = 16 };

struct binding {
    char name[MAX_NAME];
    double value;
};

struct parser {
    const char *at;
    const char *error;
    struct binding bindings[MAX_NAMES];
    int count;
};

static double expression(struct parser *p, int lowest);

static double fail(struct parser *p, const char *error) {
    if (!p->error) p->error = error;
    return 0;
}

static int peek(struct parser *p) {
    while (isspace((unsigned char)*p->at)) p->at++;
    return (unsigned char)*p->at;
}

static int accept(struct parser *p, int wanted) {
    if (peek(p) != wanted) return 0;
    p->at++;
    return 1;
}

static double variable(struct parser *p) {
    char name[MAX_NAME] = {0};
    for (int length = 0; isalnum((unsigned char)*p->at); length++) {
        if (length == MAX_NAME - 1) return fail(p, "the name is too long");
        name[length] = *p->at++;
    }
    int assigned = accept(p, '=');
    double value = assigned ? expression(p, 1) : 0;
    int index = 0;
    while (index < p->count && strcmp(p->bindings[index].name, name)) index++;
    if (!assigned) return index < p->count ? p->bindings[index].value : fail(p, "unknown name");
    if (index == MAX_NAMES) return fail(p, "too many names");
    if (p->error) return 0;
    if (index == p->count) memcpy(p->bindings[p->count++].name, name, MAX_NAME);
    return p->bindings[index].value = value;
}

static double operand(struct parser *p) {
    if (accept(p, '-')) return -expression(p, 3);
    if (accept(p, '(')) {
        double value = expression(p, 1);
        return accept(p, ')') ? value : fail(p, "a bracket is open");
    }
    if (isalpha(peek(p))) return variable(p);
    char *end;
    double value = strtod(p->at, &end);
    if (end == p->at) return fail(p, "a number is missing");
    p->at = end;
    return value;
}

static double power(struct parser *p, double base, double exponent) {
    if (!(exponent > -1e6 && exponent < 1e6) || exponent != (long)exponent)
        return fail(p, "the exponent must be a small whole number");
    double result = 1;
    for (long rest = labs((long)exponent); rest; rest /= 2, base *= base)
        if (rest % 2) result *= base;
    return exponent < 0 ? 1 / result : result;
}

static int precedence(int symbol) {
    switch (symbol) {
    case '+': case '-': return 1;
    case '*': case '/': return 2;
    case '^': return 3;
    default: return 0;
    }
}

static double expression(struct parser *p, int lowest) {
    double left = operand(p);
    while (!p->error && precedence(peek(p)) >= lowest) {
        int symbol = *p->at++;
        double right = expression(p, precedence(symbol) + (symbol != '^'));
        switch (symbol) {
        case '+': left += right; break;
        case '-': left -= right; break;
        case '*': left *= right; break;
        case '/': left = right ? left / right : fail(p, "division by zero"); break;
        default: left = power(p, left, right);
        }
    }
    return left;
}

int main(void) {
    static struct parser parser;
    char line[256];
    int status = 0;
    for (int number = 1; fgets(line, sizeof line, stdin); number++) {
        parser.at = line;
        parser.error = NULL;
        if (!peek(&parser)) continue;
        double value = expression(&parser, 1);
        if (peek(&parser)) fail(&parser, "text is left over");
        if (parser.error) {
            fprintf(stderr, "line %d: %s\n", number, parser.error);
            status = 1;
        } else {
            printf("%.12g\n", value);
        }
    }
    return status;
}
