"""The words that captions are made of. Alternatives are separated by "|"."""

# Names for each kind, each group with the trait values that it implies.
NOUNS: dict[str, dict[str, dict[str, str]]] = {
    "dress": {
        "dress|dress|dress|dress|dress|dress|frock|day dress|one-piece dress": {},
        "slip dress|cami dress|slip": {"sleeves": "straps", "cut": "fitted|straight", "length": "knee|midi|maxi"},
        "sundress|beach dress": {"sleeves": "straps|sleeveless", "cut": "a-line|flared"},
        "gown|evening gown|wedding dress|prom dress": {"length": "maxi"},
        "ball gown|princess dress": {"length": "maxi", "cut": "flared"},
        "sheath dress|bodycon dress|pencil dress": {"cut": "fitted"},
        "shift dress|sack dress|nightgown": {"cut": "straight"},
        "skater dress|swing dress|fit-and-flare dress": {"cut": "flared", "length": "mini|knee"},
        "tube dress|bandeau dress": {"sleeves": "strapless", "cut": "fitted|straight"},
        "cocktail dress|minidress": {"length": "mini|knee"},
        "t-shirt dress": {"sleeves": "short", "cut": "straight"},
        "sweater dress|robe|kaftan": {"sleeves": "long|elbow", "cut": "straight|a-line"},
        "pinafore|tank dress": {"sleeves": "sleeveless"},
        "shirt dress|wrap dress|tea dress": {"sleeves": "short|elbow|long", "cut": "straight|a-line"},
        "babydoll dress|trapeze dress": {"cut": "a-line", "length": "mini|knee"},
        "qipao|cheongsam": {"neckline": "high", "cut": "fitted"},
        "dirndl|prairie dress": {"sleeves": "short|elbow|long", "cut": "a-line|flared", "length": "midi|maxi"},
        "abaya|cassock|wizard's robe": {"sleeves": "long", "cut": "straight|a-line", "length": "maxi"},
    },
    "top": {
        "top|top|top|top|upper|upper|blouse": {},
        "shirt|shirt|jersey": {"sleeves": "short|elbow|long"},
        "t-shirt|t-shirt|tee|tshirt|polo shirt": {"sleeves": "short"},
        "tank top|singlet|muscle shirt|shell top": {"sleeves": "sleeveless"},
        "camisole|cami|strappy top": {"sleeves": "straps"},
        "tube top|bandeau|bustier": {"sleeves": "strapless"},
        "sweater|sweater|jumper|pullover|sweatshirt|hoodie|knit sweater|fleece|rash guard": {"sleeves": "long"},
        "button-up shirt|dress shirt|collared shirt|oxford shirt|henley|rugby shirt": {"sleeves": "long"},
        "turtleneck|turtleneck|turtleneck sweater|roll-neck sweater|polo neck": {"sleeves": "long", "neckline": "high"},
        "sweater vest|undershirt|vest top": {"sleeves": "sleeveless"},
        "corset": {"sleeves": "strapless", "cut": "fitted"},
        "sports bra|bralette": {"sleeves": "straps|sleeveless", "length": "cropped", "cut": "fitted"},
        "crop top|sports top": {"length": "cropped"},
        "tunic|smock": {"length": "thigh"},
    },
    "skirt": {
        "skirt": {},
        "miniskirt|micro skirt": {"length": "mini"},
        "pencil skirt|tube skirt": {"cut": "fitted"},
        "circle skirt|skater skirt|twirl skirt|petticoat": {"cut": "flared"},
        "kilt|tennis skirt|school skirt": {"cut": "pleated", "length": "mini|knee"},
        "tutu|ballet skirt": {"cut": "flared", "length": "mini"},
        "peasant skirt|prairie skirt": {"cut": "a-line|flared", "length": "midi|maxi"},
        "sarong|wrap skirt": {"cut": "straight|a-line"},
    },
    "jumpsuit": {
        "jumpsuit|jumpsuit|jumpsuit|one-piece|onesie": {},
        "romper|playsuit": {"length": "short"},
        "boiler suit|coveralls|flight suit|space suit|snowsuit": {
            "length": "full",
            "sleeves": "long|short",
            "cut": "loose",
        },
        "catsuit|unitard|wetsuit": {"cut": "fitted"},
        "overalls|dungarees": {"sleeves": "straps|sleeveless", "cut": "loose"},
    },
    "trousers": {
        "trousers|trousers|pants|pants|pant|jeans|slacks": {},
        "chinos|cargo pants|sweatpants|joggers|khakis|track pants": {"cut": "fitted|straight"},
        "palazzo pants|baggy jeans|hakama": {"cut": "wide"},
        "bell-bottoms|flares": {"cut": "flared"},
        "culottes": {"cut": "wide", "length": "cropped"},
        "capris|capri pants": {"length": "cropped"},
    },
    "shorts": {
        "shorts|shorts|shorts|short pants|gym shorts": {},
        "hot pants|boxer shorts|cutoffs|trunks": {"length": "short"},
        "bermuda shorts|bermudas|board shorts": {"length": "knee"},
        "bike shorts|cycling shorts": {"cut": "fitted"},
    },
    "jacket": {
        "jacket|jacket|open jacket|blazer|cardigan|bomber jacket|windbreaker|outerwear": {"sleeves": "long|elbow"},
        "waistcoat|open vest|gilet|jacket": {"sleeves": "sleeveless"},
        "puffer jacket|anorak|tuxedo jacket|suit jacket|open hoodie|haori": {"sleeves": "long"},
        "bolero|shrug": {"length": "cropped", "sleeves": "long|elbow"},
    },
    "coat": {"coat|coat|open coat|overcoat|trench coat|raincoat|parka|lab coat|duster|bathrobe|peacoat|kimono": {}},
    "leggings": {"leggings|leggings|tights|yoga pants|running tights": {}},
    "poncho": {"poncho|poncho|cape|rain poncho|cloak": {}},
}
PLURAL_KINDS = ("trousers", "shorts", "leggings")

# Ways to say a trait's value. Those that start with "with" or "that" follow the noun. A "kind:value" key wins.
PHRASES = {
    "sleeves": {
        "strapless": "strapless|strapless|bare-shouldered|with no straps|with bare shoulders",
        "straps": "strappy|spaghetti-strap|with straps|with thin straps|with spaghetti straps|with shoulder straps",
        "sleeveless": "sleeveless|sleeveless|no sleeve|with no sleeves|with bare arms|with open armholes",
        "short": "short-sleeved|short sleeve|cap-sleeve|with short sleeves|with short sleeves|with little sleeves",
        "elbow": "half-sleeve|three-quarter sleeve|with elbow-length sleeves|with 3/4 sleeves|with half sleeves",
        "long": "long-sleeved|long sleeve|full-sleeve|with long sleeves|with long sleeves|with sleeves to the wrist",
    },
    "neckline": {
        "crew": "crew-neck|round-neck|with a crew neck|with a round neckline",
        "scoop": "scoop-neck|low-cut|with a scoop neck|with a deep round neckline",
        "v": "v-neck|v-necked|with a v-neck|with a plunging neckline",
        "square": "square-neck|with a square neckline",
        "high": "high-neck|mock-neck|turtleneck|with a high collar",
    },
    "length": {
        "mini": "mini|mini|short|very short|thigh-length|that ends above the knee",
        "knee": "knee-length|knee-length|knee-high|that ends at the knee|that comes to the knees",
        "midi": "midi|midi|calf-length|tea-length|mid-calf|that ends below the knee",
        "maxi": "maxi|long|long|floor-length|ankle-length|full-length|that reaches the floor",
        "cropped": "cropped|cropped|short|waist-length|that shows the midriff",
        "hip": "hip-length|regular-length|that ends at the hips",
        "thigh": "longline|long|thigh-length|that covers the hips",
        "short": "short|very short|mini|with short legs",
        "full": "long|full-length|ankle-length|with long legs",
        "coat:thigh": "short|thigh-length|that ends above the knee",
        "shorts:knee": "knee-length|long|that end at the knee",
        "trousers:cropped": "cropped|calf-length|three-quarter|that end at the calf",
        "leggings:cropped": "cropped|capri|calf-length|three-quarter",
    },
    "cut": {
        "fitted": "fitted|tight|slim|slim-fit|figure-hugging|skin-tight|narrow|with a close fit",
        "straight": "straight|straight|straight-cut|column|with a straight silhouette|that hangs straight down",
        "a-line": "a-line|a-line|A line|gently flared|with an a-line shape",
        "flared": "flared|flared|full|flowing|voluminous|swirling|with a wide hem|with a full flare",
        "pleated": "pleated|pleated|accordion-pleated|with pleats|with knife pleats|plissé|box-pleated",
        "loose": "loose|baggy|oversized|boxy|relaxed|wide|with a roomy fit",
        "wide": "wide-leg|wide|baggy|loose|with wide legs",
        "trousers:fitted": "skinny|slim|tight|slim-fit|tapered|with narrow legs",
        "trousers:straight": "straight-leg|straight|regular-fit|with straight legs",
        "trousers:flared": "flared|bootcut|bell-bottom|with flared legs",
    },
    "hem": {
        "level": "with an even hem",
        "high-low": "high-low|mullet|with a high-low hem|with a longer back",
        "uneven": "asymmetric|with an uneven hem|with a handkerchief hem|with an asymmetrical hemline",
    },
}
# How often a caption mentions each trait.
MENTIONS = {"sleeves": 0.65, "neckline": 0.2, "length": 0.55, "cut": 0.6, "hem": 1.0}

# None of the words below says anything of the shape.
COLOURS = (
    "red|blue|green|black|white|yellow|pink|purple|orange|brown|grey|navy|beige|cream|teal|burgundy|olive|gold|silver|"
    "turquoise|lavender|coral|khaki|mustard|dark green|light blue|bright red|pastel|neon|black and white|colorful"
)
FABRICS = (
    "floral|striped|plaid|tartan|polka dot|checkered|gingham|camouflage|camo|leopard print|zebra print|tie-dye|paisley|"
    "rainbow|denim|silk|satin|cotton|linen|wool|leather|velvet|lace|knitted|sequin|chiffon|corduroy|embroidered|printed"
)
MOODS = (
    "elegant|casual|cute|simple|vintage|modern|stylish|classic|cozy|sporty|formal|pretty|plain|fancy|bohemian|gothic|"
    "summer|winter|women's|men's|kids'|army|sailor|superhero|pirate|Wonder Woman|Pikachu|Iron Man|Christmas|1970s|"
    "medieval|Victorian|futuristic|steampunk|punk|western|traditional|luxury|worn|thick|lightweight|soft|school|maternity"
)
ENDINGS = (
    "for a party|for work|for the beach|for a wedding guest|for everyday wear|for a night out|for my game character|"
    "for autumn|with flowers on it|with white dots|with stripes|with stars|with a logo|with a dragon print|in red|"
    "in navy blue|in black leather|in pale pink silk|in military style|in Hulk style|in Van Gogh style|in anime style|"
    "for a rainy day|for a date|for a cosplay|for a princess|for a teenager|with pockets|with a belt|with lace trim|"
    "in retro style|made of cotton|on a white background|on a mannequin|, front view|, high quality|, please"
)
OPENINGS = (
    "a photo of|a 3D model of|a picture of|a render of|I want|I need|make me|give me|generate|design|can you make|"
    "show me|I'm looking for|something like"
)
