// Marks a message of ours, which frontends/words.py puts into the reader's language wherever it comes out.
// Literals for up to four {fields} follow the message, in order: a #Name, or a "%s" if it is a format.
#pragma once

#define NPUSCOPE_TR(...) NPUSCOPE_MESSAGE(__VA_ARGS__, "", "", "", "", )
#define NPUSCOPE_MESSAGE(message, a, b, c, d, ...) "@tr{" message "@tr," a "@tr," b "@tr," c "@tr," d "@tr}"
