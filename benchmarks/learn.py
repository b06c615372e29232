"""How long each lesson takes to open, and to answer its control, on the server's side."""

import sys
import time

from harness import Report, bincount_seconds

from npuscope.support.resources import app_root

sys.path.extend([str(app_root()), str(app_root() / "tests")])

from app_driver import open_in_apptest
from pages.views.learn.lessons import LESSONS

OPEN_MS, CONTROL_MS = 1000, 300


def main() -> int:
    report, baseline = Report(), bincount_seconds()
    # These load the engine, the checker and the charts.
    for page in ("timeline", "checks"):
        open_in_apptest(page, op="add", shape=4096)
    for name, lesson in LESSONS.items():
        began = time.perf_counter()
        app = open_in_apptest("learn", **{"learn.lesson": name, "learn.guess": lesson.options[0]})
        opening, answers = time.perf_counter() - began, []
        for value in reversed(lesson.values):
            began = time.perf_counter()
            app.button_group(key="setting-learn.value").set_value(value).run()
            answers.append(time.perf_counter() - began)
        for what, seconds, target in [
            ("first visit", opening, OPEN_MS),
            ("control", max(answers), CONTROL_MS),
        ]:
            report.at_most(
                f"{name}: {what}", 1000 * seconds, target, "ms", f"{seconds / baseline:.1f}× bincount"
            )
    return report.status


if __name__ == "__main__":
    sys.exit(main())
