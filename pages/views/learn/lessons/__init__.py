"""The lessons, in the order that they are taught."""

from pages.views.learn.lesson import Lesson
from pages.views.learn.lessons.atomics import Atomics
from pages.views.learn.lessons.buffering import Buffering
from pages.views.learn.lessons.cores import Cores
from pages.views.learn.lessons.cube import Cube
from pages.views.learn.lessons.hans import Hans
from pages.views.learn.lessons.pipes import Pipes
from pages.views.learn.lessons.race import Race
from pages.views.learn.lessons.tails import Tails
from pages.views.learn.lessons.tiling import Tiling

_TAUGHT = (Pipes(), Tiling(), Buffering(), Tails(), Cores(), Race(), Atomics(), Cube(), Hans())

LESSONS: dict[str, Lesson] = {lesson.name: lesson for lesson in _TAUGHT}
