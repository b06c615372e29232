"""The parts of the Learn page: lessons, their kernels and words, the diagram of a core, and the glossary."""
