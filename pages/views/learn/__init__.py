"""The parts of the Learn page: lessons, their kernels, the diagram of a core, and the glossary."""
