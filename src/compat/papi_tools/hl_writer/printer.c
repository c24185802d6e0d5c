#include "compat/papi_tools/hl_writer/printer.h"

#include <math.h>
#include <string.h>

#include "base/escape.h"

static void begin_member(struct printer *printer, const char *key)
{
    fprintf(printer->out, "%s\n%*s", printer->has_member ? "," : "", 4 * printer->depth, "");
    write_json_string(printer->out, key);
    fputs(": ", printer->out);
    printer->has_member = true;
}

void printer_open(struct printer *printer, const char *key)
{
    if (printer->depth > 0)
        begin_member(printer, key);
    fputc('{', printer->out);
    printer->depth++;
    printer->has_member = false;
}

void printer_close(struct printer *printer)
{
    printer->depth--;
    if (printer->has_member)
        fprintf(printer->out, "\n%*s", 4 * printer->depth, "");
    fputc('}', printer->out);
    printer->has_member = true;
}

void printer_text(struct printer *printer, const char *key, const char *text)
{
    begin_member(printer, key);
    write_json_string(printer->out, text);
}

void printer_whole(struct printer *printer, const char *key, long double number)
{
    if (!isfinite(number)) {
        printer_text(printer, key, "n/a");
        return;
    }
    begin_member(printer, key);
    fprintf(printer->out, "%.0Lf", number);
}

void printer_decimal(struct printer *printer, const char *key, long double number)
{
    char text[64];

    if (!isfinite(number)) {
        printer_text(printer, key, "n/a");
        return;
    }
    snprintf(text, sizeof text, "%.2Lf", number);
    begin_member(printer, key);
    fprintf(printer->out, "%.*s", (int)strlen(text) - (text[strlen(text) - 1] == '0'), text);
}
