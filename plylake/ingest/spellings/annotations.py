"""The marks that annotators put among moves, in Rust's and Python's syntax."""

DASHES = "\u2010\u2011\u2013\u2014\u2212"
SYMBOLS = "!?‼⁇⁈⁉±∓∞⩲⩱□⨀⊙⟳→↑⇆⇄∆Δ⌓⊕○†‡"
# Such as += or -/+, and N for a novelty. A bare -- is a null move.
VERDICT = rf"(?:[+=#~]|[-{DASHES}]/?\+)[-+=/#~{DASHES}]{{0,3}}|T?N"
