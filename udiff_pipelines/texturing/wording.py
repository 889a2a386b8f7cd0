"""What a prompt says outright about its look: the colours, prints and materials that it names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .colours import BASIC, MODIFIERS, NAMED, colour
from .look import Look

MAX_CHARACTERS = 2000  # The rest of a longer prompt is ignored, as it is by the encoder.

GARMENTS = (
    "dress|gown|frock|sundress|slip|cami|camisole|top|upper|blouse|shirt|tshirt|tee|polo|tank|singlet|tunic|sweater|"
    "jumper|pullover|sweatshirt|hoodie|turtleneck|skirt|miniskirt|jumpsuit|romper|playsuit|onesie|overalls|catsuit|"
    "trousers|pants|pant|slacks|chinos|joggers|sweatpants|culottes|capris|shorts|leggings|tights|jacket|blazer|"
    "cardigan|vest|waistcoat|coat|overcoat|parka|robe|poncho|cape|cloak|suit|outfit|garment|clothing|apron|hat|sock"
)
CUTS = (
    "sleeveless|strapless|strappy|long|short|mini|midi|maxi|cropped|crop|fitted|tight|slim|skinny|loose|baggy|wide|"
    "oversized|straight|flared|pleated|pencil|bodycon|sheath|shift|skater|tube|wrap|open|asymmetric|high|low"
)
# Words that say nothing about the look. A prompt made only of these and of colours needs no encoder.
_SILENT = re.compile(
    rf"\b({GARMENTS}|{CUTS}|sleeved?|sleeves|straps?|spaghetti|thin|necks?|neckline|necked|collar|crew|scoop|square|"
    r"round|hem|knee|ankle|floor|calf|elbow|length|legs?|line|fit|cut|waist|waisted|half|full|very|cotton|fabric|cloth|"
    r"colou?r|colou?red|style|print|printed|pattern|patterned|pair|piece|one|an?|the|of|in|on|with|and|for|t|v|s|no|"
    r"without|photo|picture|render|3d|model|background|front|view|make|me|i|want|please|wom[ae]n|m[ae]n)(e?s)?\b"
)
_COLOUR = re.compile(
    rf"(?<![\w#])(?:({'|'.join(MODIFIERS)}) )?(#[0-9a-f]{{6}}|{'|'.join(sorted(NAMED, key=len, reverse=True))})"
    rf"(?: (?!black|white)(?:{'|'.join(BASIC)}))?\b"
)
_DENIAL = re.compile(
    r"\b(?:no|not|non|without)(?: any| an?)? (?!sleeve|strap|collar)(?:polka |animal )?\w+(?: (?:or|nor) \w+)*"
)
# Words that say what a garment is, or whom it is for, though they may look like plurals: "tennis skirt", "boxers".
_KIND = (
    rf"((?!(on|over|across|down|for|an?|the) )\w+ )*({GARMENTS}|jeans|dungarees|coveralls|flares|khakis|cords|breeches|"
    r"cutoffs|bottoms|boxers|briefs|trunks|scrubs|sweats|clothes|bra|jersey|kit|uniform)(e?s)?\b|(wo)?mens|kids|ladies|"
    r"girls|boys"
)
# Colours belong to what is on the cloth, and not to its ground, after "with" or before a plural: "white polka dots".
_WITH = re.compile(r"\bwith( an?| tiny| small| little| big| large| thin| wide| and| ,| @)* $")
_PLURAL = re.compile(
    rf"( and| ,| @)*( polka| pin| vertical| horizontal| diagonal)? (?!{_KIND})([a-z]+[^asu\W]s|trim|collar|piping)\b"
)


@dataclass(frozen=True)
class Wording:
    """A prompt, taken apart.

    Attributes:
        text: The prompt in lower case, without accents, punctuation, or what it denies ("no stripes").
        grounds: Colours named for the whole garment.
        figures: Colours named for what is on it, as in "with white dots".
        parts: The word after each of those colours.
        denies: Whether the prompt rules something out.
    """

    text: str = ""
    grounds: list[np.ndarray] = field(default_factory=list)
    figures: list[np.ndarray] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    denies: bool = False

    def named(self, looks: Sequence[Look]) -> Look | None:
        """The first of these looks that the prompt asks for by name."""
        text = _COLOUR.sub(lambda match: "@" if " " in match[2] or match[1] else match[0], self.text)
        return next((look for look in looks if look.names and re.search(rf"\b({look.names})\b", text)), None)

    def says_more(self, *known: Look | None) -> bool:
        """Whether any word is left over that is not a colour, a garment's kind or cut, or the name of a known look."""
        text = _COLOUR.sub("", self.text)
        for look in filter(None, known):
            text = re.sub(rf"\b({look.names})\b", "", text)
        return bool(re.search(r"[^\W\d]", _SILENT.sub("", text)))

    @property
    def names_cloth(self) -> bool:
        return bool(re.search(rf"\b({GARMENTS}|jeans|fabric|cloth|print|pattern)(e?s)?\b", self.text))


def read_prompt(prompt: str) -> Wording:
    """Find a prompt's colours, and what each belongs to."""
    letters = unicodedata.normalize("NFKD", prompt[:MAX_CHARACTERS].casefold()).replace("&", " and ")
    words = re.findall(r"#[0-9a-f]{6}\b|[^\W_]+|[,/]", "".join(c for c in letters if not unicodedata.combining(c)))
    text, denials = _DENIAL.subn("", " ".join(words).replace("/", ","))
    wording = Wording(text, denies=denials > 0)
    for match in _COLOUR.finditer(text):
        shades = [colour(match[2], match[1])]
        second = match[0].split()[-1]
        if match[2] in BASIC and second != match[2]:  # "red blue" is two colours, where "navy blue" is one.
            shades.append(colour(second))
        before, after = _COLOUR.sub("@", text[: match.start()]), _COLOUR.sub("@", text[match.end() :])
        if before.endswith((" on ", " on a ")):
            if not after.startswith(" background"):
                wording.grounds[:0] = shades
        elif _WITH.search(before) or _PLURAL.match(after):
            wording.figures.extend(shades)
            wording.parts.extend(after.split()[:1])
        else:
            wording.grounds.extend(shades)
    return wording
