"""What the build files of a folder and of its repository tell the kernel's compiler."""

import json
import re
from pathlib import Path

from npuscope.recipes.folder.files import Files, build_commands, socs_of, text_of
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip


def auto_sync(files: Files, operator: str, chip: Chip) -> bool:
    """On, unless the folder's build files or its repository's options turn it off for this chip."""
    socs = set(socs_of(chip))
    turning_off = r"\([^()]*(?:AUTO_SYNC\s+false|--cce-auto-sync=off)[^()]*\)"
    for command in re.findall(turning_off, build_commands(files.root), re.IGNORECASE):
        units = re.search(r"COMPUTE_UNITS?((?:\s+\"?(?:[Aa]scend|[a-z])\w+\"?)+)", command)
        if not units or socs & set(re.findall(r"\w+", units[1].lower())):
            return False
    options = (top / "scripts/kernel/binary_config/ascendc_config.json" for top in files.repository())
    return not any(_turns_auto_sync_off(path, operator, socs) for path in options if path.is_file())


def _turns_auto_sync_off(options: Path, operator: str, socs: set[str]) -> bool:
    """An entry holds for its `compute_units`, and has one `auto_sync` for all of them or one for each."""
    try:
        for entry in json.loads(text_of(options)):
            if entry["name"] == operator:
                setting = entry.get("auto_sync")
                for soc in socs.intersection(entry.get("compute_units", socs)):
                    if (setting.get(soc) if isinstance(setting, dict) else setting) is False:
                        return True
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(
            tr("{options} is not a JSON list of operators' options: {error}.", options=options, error=error)
        ) from None
    return False
