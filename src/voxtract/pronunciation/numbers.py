"""The ways in which digits are read aloud, by the rules of the Unicode CLDR."""

import functools
import re
from typing import Any

_LONGEST = 15  # digits: a longer number is read one digit at a time
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_NUMBER = r"\d{1,3}(?:,\d{3})+|\d+"


def english_readings(text: str) -> list[str]:
    """Of 1905, 21st, 3.5, 1,200, 80s, 3:30, $5 or 10%; nothing for other text."""
    if match := re.fullmatch(rf"({_NUMBER})(\.\d+)?", text):
        wholes = _whole(match[1].replace(",", ""))
        return [f"{wholes[0]} point {_digits(match[2][1:])}"] if match[2] else wholes
    if match := re.fullmatch(r"(\d{1,9})(st|nd|rd|th)", text):
        return [_in_english(int(match[1]), "ORDINAL")]
    if match := re.fullmatch(r"(\d+)'?s", text):
        return [re.sub("y$", "ie", each) + "s" for each in _whole(match[1])]
    if match := re.fullmatch(r"(\d\d?):(\d\d)", text):
        hour, minutes = _whole(str(int(match[1])))[0], _whole(match[2])[0]
        return [hour, f"{hour} o'clock"] if match[2] == "00" else [f"{hour} {minutes}"]
    if match := re.fullmatch(r"([$£€])([\d,]+)(?:\.(\d\d))?", text):
        unit = _CURRENCIES[match[1]] + "s" * (match[2] != "1")
        cents = _whole(match[3])[0] if match[3] and int(match[3]) else ""
        amounts = english_readings(match[2])
        return [f"{each} {unit} {cents}" for each in amounts] + [f"{each} {cents}" for each in amounts if cents]
    return []


def readings(digits: str, language: str) -> list[str]:
    """Of a whole number in that language, in each gender; nothing where the CLDR has no rules."""
    engine = _engine(language)
    if engine is None or len(digits) > _LONGEST:
        return []
    found = engine.format_number(int(digits))
    return list(dict.fromkeys((found.text, *found.text_by_ruleset.values())))


def _whole(digits: str) -> list[str]:
    if len(digits) > _LONGEST or (len(digits) > 1 and digits[0] == "0"):
        return [_digits(digits, "oh"), _digits(digits)]
    plain = _in_english(int(digits), "CARDINAL")
    with_and = re.sub(r"(hundred|thousand) (?=[\w-]+$)(?!thousand|\w+illion)", r"\1 and ", plain)
    ways = [plain, with_and, *(re.sub(r"^one (?=\w)", "a ", each) for each in (plain, with_and))]
    if len(digits) == 4:
        ways.insert(0, _in_english(int(digits), "YEAR"))
    if len(digits) > 2:
        ways.append(_digits(digits, "oh"))
    return list(dict.fromkeys(ways + ["oh"] * (digits == "0")))


def _digits(digits: str, zero: str = "zero") -> str:
    return " ".join(_in_english(int(digit), "CARDINAL") if int(digit) else zero for digit in digits)


def _in_english(number: int, purpose: str) -> str:
    from unicode_rbnf import FormatPurpose

    return _engine("en").format_number(number, FormatPurpose[purpose]).text


@functools.cache
def _engine(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    code = language.split("-")[0]
    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None
