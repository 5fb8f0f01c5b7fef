"""The small language of conditions and constraints. Text is parsed and checked, and never run as Python."""

from dsmga.space.language.expression import Expression, Values
from dsmga.space.language.operands import choice_operand, operand

__all__ = ["Expression", "Values", "choice_operand", "operand"]
