"""Reads from an example's README how it is built and run, for which chips, and in which scenarios."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from string import Template

from npuscope.machine.isa import Arch
from npuscope.search.conformance.trials import Script

ARCH_OPTION = "CMAKE_ASC_ARCHITECTURES"
ARCH_NAMES = {Arch.A2: "dav-2201", Arch.A5: "dav-3510"}
_PRODUCTS = {Arch.A2: r"Atlas ?A[23]", Arch.A5: r"Ascend ?950"}
_MOST_SCENARIOS = 64

Command = tuple[str, ...]


def archs_named(readme: str, build_file: str) -> list[Arch]:
    """By the rows of its table of products, or else by what either file tells the compiler."""
    rows = "\n".join(re.findall(r"^\s*\|\s*(?:Atlas|Ascend).*\|.*CANN.*$", readme, re.MULTILINE))
    if rows:
        return [arch for arch, product in _PRODUCTS.items() if re.search(product, rows)]
    return [arch for arch, name in ARCH_NAMES.items() if name in readme + build_file]


def scripts(readme: str, arch: Arch) -> dict[str, Script]:
    """By the variant's name. A block of code that builds and runs gives one for each listed scenario."""
    found: dict[Script, str] = {}
    for block in readme.split("```")[1::2]:
        commands = list(_commands(block))
        if re.search("RUN_MODE(?!=npu)", block) or not any(command[0] == "cmake" for command in commands):
            continue
        for setting in _scenarios(readme, block):
            script = _script(commands, setting, arch)
            if any(command[0].startswith("./") for command in script.commands):
                switches = [option[2:] for option in script.options if option.endswith("=ON")]
                found.setdefault(script, ",".join([*map("=".join, setting.items()), *switches]))
    variants: dict[str, Script] = {}
    for script, name in found.items():
        variants.setdefault(name, script)
    return variants


def foretells(readme: str, fault: str) -> bool:
    """Whether the output that it shows has this very assertion failing, as where it is about assertions."""
    shown = re.findall(r"\[ASSERT\].*Assertion `(.+)' failed", readme)
    return any(f"`{condition}`" in fault for condition in shown)


def _commands(block: str) -> Iterator[Command]:
    for line in block.replace("\\\n", " ").splitlines():
        for part in re.split(r";|&&", re.sub(r"(^|\s)#.*", "", line)):
            with suppress(ValueError):
                if words := tuple(shlex.split(part.strip().removeprefix("export "))):
                    yield words


def _scenarios(readme: str, block: str) -> list[dict[str, str]]:
    """The first variable of the block for which a table of options lists whole numbers."""
    for name, cell in re.findall(r"^\s*\|\s*`?([A-Z][A-Z_]+)`?\s*\|([^|\n]*)\|", readme, re.MULTILINE):
        numbers = [
            number
            for low, high in re.findall(
                r"(?<![\w-])(\d{1,3})(?:\s*[-~]\s*(\d{1,3}))?\b", cell.replace("`", "")
            )
            for number in range(int(low), int(high or low) + 1)
        ]
        if 1 < len(numbers) <= _MOST_SCENARIOS and re.search(rf"(\b|-D){name}=", block):
            return [{name: str(number)} for number in numbers]
    return [{}]


def _in_scenario(word: str, setting: Mapping[str, str]) -> str:
    """A script's `--scenarioNum=1` follows SCENARIO_NUM, where the README spells out only one of them."""
    option = word.partition("=")[0]
    named = (
        value
        for name, value in setting.items()
        if name.replace("_", "") == re.sub("[-_]", "", option).upper()
    )
    return next((f"{option}={value}" for value in named if option.startswith("-") and "=" in word), word)


def _script(commands: list[Command], setting: Mapping[str, str], arch: Arch) -> Script:
    variables: dict[str, str] = {}
    options: dict[str, str] = {}
    steps: list[Command] = []
    for command in commands:
        words = [Template(word).safe_substitute(variables | dict(setting)) for word in command]
        words = [re.sub(r"dav-\d{4}", ARCH_NAMES[arch], word) for word in words]
        if all(re.match(r"\w+=", word) for word in words):
            variables |= dict(word.split("=", 1) for word in words)
        elif words[0] == "cmake":
            options |= dict(re.findall(r"^-D(\w+)=(.*)$", "\n".join(words), re.MULTILINE))
        elif re.fullmatch(r"python3?|\./[\w-]+", words[0]):
            steps.append(tuple(_in_scenario(word, setting) for word in words))
    options |= {name: value for name, value in setting.items() if name in options}
    options[ARCH_OPTION] = ARCH_NAMES[arch]
    return Script(tuple(f"-D{name}={value}" for name, value in sorted(options.items())), tuple(steps))
