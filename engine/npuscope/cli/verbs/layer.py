"""`npuscope layer`."""

import argparse
import sys

from npuscope.cli.options import overwriting
from npuscope.cli.options.sequence import ALL, run_and_report
from npuscope.recipes.layer import decoder_layer
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import replacing


def main(arguments: argparse.Namespace) -> int:
    layer = decoder_layer(arguments.model, arguments.batch, arguments.length, dtype=arguments.dtype)
    if arguments.write is None:
        return run_and_report(layer, arguments, arguments.chip or [ALL])
    for option in ("chip", "l2", "startup", "save", "trace", "json"):
        if getattr(arguments, option):
            raise InputError(f"--write runs nothing. Give --{option} to npuscope sequence, with that file.")
    # It is there to be edited, so even one that this command wrote may be the user's work.
    overwriting.spare_others(arguments.write, arguments.force, "this very layer", lambda _: False)
    with replacing(arguments.write) as file:
        file.write(layer.text.encode())
    print(f"Wrote {arguments.write}. Run it with npuscope sequence.", file=sys.stderr)
    return 0
