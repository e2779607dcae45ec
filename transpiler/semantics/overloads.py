"""Resolves overloads as Clang does: the best one is no worse than any other in every argument."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache

from . import builtins, types
from .symbols import Builtin
from .types import Image, Pointer, Scalar, Signature, Type, Vector


class _ConversionRank(IntEnum):
    EXACT = 0
    PROMOTION = 1
    CONVERSION = 2
    BROADCAST = 3
    INCOMPATIBLE_POINTER = 4


@lru_cache(maxsize=8192)
def resolve_builtin(name: str, arguments: tuple[Type, ...]) -> Builtin | None:
    """Return the overload of the built-in `name` for the types in `arguments`, or None if none is viable."""
    candidates = builtins.get_overloads(name)
    choice = select_overload([candidate.type for candidate in candidates], arguments)
    if choice is None:
        return None
    index, is_ambiguous = choice
    return replace(candidates[index], is_ambiguous=True) if is_ambiguous else candidates[index]


def select_overload(candidates: Sequence[Signature], arguments: Sequence[Type]) -> tuple[int, bool] | None:
    """Return the index of the best of `candidates` for `arguments` and whether it is ambiguous, or None if
    none is viable.
    """
    viable = {
        i: ranks for i, c in enumerate(candidates) if (ranks := _rank_arguments(c, arguments)) is not None
    }
    viable = {
        i: ranks for i, ranks in viable.items() if _ConversionRank.INCOMPATIBLE_POINTER not in ranks
    } or viable
    if not viable:
        return None
    best_ranks = tuple(map(min, zip(*viable.values(), strict=True)))
    best = [index for index, ranks in viable.items() if ranks == best_ranks]
    if len(best) == 1:
        return best[0], False
    return min(
        viable, key=lambda i: (_score_ambiguous_candidate(candidates[i], arguments), sum(viable[i]))
    ), True


def _score_ambiguous_candidate(candidate: Signature, arguments: Sequence[Type]) -> tuple[int, int, int]:
    """Return a sort key that is least for the `candidate` that the usual arithmetic conversions of
    `arguments` select.
    """
    argument_elements = [element for argument in arguments if (element := types.get_element_type(argument))]
    broadcasts = narrowings = new_float_types = 0
    for argument, parameter in zip(arguments, candidate.parameters, strict=False):
        source, target = types.get_element_type(argument), types.get_element_type(parameter)
        if source and target:
            source = types.get_fixed_width_type(source)
            broadcasts += isinstance(parameter, Vector) and isinstance(argument, Scalar)
            narrowings += source is not target and types.get_common_type(source, target) is not target
            new_float_types += target in (types.HALF, types.DOUBLE) and target not in argument_elements
    return broadcasts, new_float_types, narrowings


def _rank_arguments(candidate: Signature, arguments: Sequence[Type]) -> tuple[_ConversionRank, ...] | None:
    """Return the conversion rank of each of `arguments`, or None if `candidate` is not viable."""
    parameter_count = len(candidate.parameters)
    if len(arguments) < parameter_count or (len(arguments) > parameter_count and not candidate.variadic):
        return None
    ranks = []
    for argument, parameter in zip(arguments, candidate.parameters, strict=False):
        rank = _rank_conversion(argument, parameter)
        if rank is None:
            return None
        ranks.append(rank)
    return tuple(ranks)


def _rank_conversion(argument: Type, parameter: Type) -> _ConversionRank | None:
    """Return the rank of converting `argument` to `parameter`, or None if there is no such conversion."""
    if argument is parameter:
        return _ConversionRank.EXACT
    match argument, parameter:
        case Scalar() as source, Scalar() as target:
            if types.get_fixed_width_type(source) is types.get_fixed_width_type(target):
                return _ConversionRank.EXACT
            widened = types.DOUBLE if source is types.FLOAT else types.promote_integer(source)
            return _ConversionRank.PROMOTION if target is widened else _ConversionRank.CONVERSION
        case Scalar(), Vector():
            return _ConversionRank.BROADCAST
        case Scalar() as source, _:
            return (
                None
                if source.is_float or isinstance(parameter, (types.Record, Image))
                else _ConversionRank.INCOMPATIBLE_POINTER
            )
        case Pointer() as argument_pointer, Pointer() as parameter_pointer:
            return _rank_pointer_conversion(argument_pointer, parameter_pointer)
        case Image() as image, Image() as parameter_image:
            return _ConversionRank.EXACT if parameter_image.shape in ("", image.shape) else None
    return _ConversionRank.EXACT if argument == parameter or argument is types.UNKNOWN else None


def _rank_pointer_conversion(argument: Pointer, parameter: Pointer) -> _ConversionRank:
    source, target = (
        types.get_fixed_width_type(t) if isinstance(t, Scalar) else t
        for t in (argument.target, parameter.target)
    )
    if parameter.space not in (argument.space, types.Space.UNSPECIFIED, types.Space.GENERIC):
        return _ConversionRank.INCOMPATIBLE_POINTER
    if source == target:
        return _ConversionRank.EXACT if parameter.space is argument.space else _ConversionRank.PROMOTION
    return (
        _ConversionRank.CONVERSION if types.VOID in (source, target) else _ConversionRank.INCOMPATIBLE_POINTER
    )
