"""What HANS makes of a whole model, and whether it is worth turning on."""

from npuscope.hans.survey import Survey, survey_model
from npuscope.hans.verdict import Verdict

__all__ = ["Survey", "Verdict", "survey_model"]
