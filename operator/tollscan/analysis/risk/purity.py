"""Recognises tools that touch nothing outside their arguments."""

from tollscan.analysis.risk import verbs
from tollscan.analysis.risk.tool import Tool
from tollscan.analysis.risk.words import vocabulary

_ARITHMETIC = vocabulary("""
    add addition sum plus subtract subtraction minus multiply multiplication divide division power sqrt modulo
    factorial average mean median round calculator
""")
_OPERANDS = vocabulary("a b c x y n num number numbers value values first second left right operand base exponent")
_ARITHMETIC_NAME = _ARITHMETIC | vocabulary("two numbers number integers get calculate math calc tool")
_OUTSIDE = vocabulary("""
    id ids key path paths file files filename directory url urls uri address account project repo database table api
    service server live current latest fetch fetches retrieve retrieves rate rates currency price stored user symbol
    route origin destination location
""")


def is_arithmetic(tool: Tool) -> bool:
    """Tells `add(a, b)` from every other tool whose name says `add`."""
    named = not _ARITHMETIC.isdisjoint(tool.name_words) and tool.name_words <= _ARITHMETIC_NAME
    numeric = all(argument.types & {"number", "integer"} for argument in tool.arguments)
    described = not tool.described or not tool.described.firm or tool.described.verb in verbs.READING | {"add"}
    return named and numeric and described and bool(tool.argument_words) and tool.argument_words <= _OPERANDS


def touches_nothing(tool: Tool, open_world: bool | None) -> bool:
    computes = tool.verb in verbs.COMPUTES and bool(tool.arguments) and not open_world
    return computes and _OUTSIDE.isdisjoint(tool.topic) and _OUTSIDE.isdisjoint(tool.argument_words)
