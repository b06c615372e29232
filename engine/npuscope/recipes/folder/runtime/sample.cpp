// What the library's tilings need when a sample's own `main` calls them, in place of main.cpp.
#include <cstdarg>

#include "definition.h"
#include "helpers.h"

namespace npuscope_host {

Chip chip = {NpuArch(NPUSCOPE_ARCH), NPUSCOPE_FIGURES};
Node node;

void log_error(const char* file, int line, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%d: ", file, line), vprintf(format, arguments), printf("\n");
    va_end(arguments);
}

void missing(const char* symbol) { throw std::logic_error(symbol); }

}  // namespace npuscope_host
