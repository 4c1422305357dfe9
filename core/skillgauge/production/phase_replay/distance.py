"""Levenshtein distance, by Myers' method: a column of the table is held as the bits of a number."""


def edit_distance(one: str, other: str) -> int:
    """The fewest insertions, deletions and replacements of a character."""
    places: dict[str, int] = {}
    for place, character in enumerate(one):
        places[character] = places.get(character, 0) | 1 << place
    column = (1 << len(one)) - 1
    # The cells that are one more, and one less, than the cell above.
    rises, falls = column, 0
    for character in other:
        matches = places.get(character, 0) | falls
        same_as_diagonal = (((matches & rises) + rises) ^ rises) | matches
        rises_across = (falls | ~(same_as_diagonal | rises)) << 1 | 1
        falls_across = (rises & same_as_diagonal) << 1
        rises = (falls_across | ~(same_as_diagonal | rises_across)) & column
        falls = rises_across & same_as_diagonal & column
    return len(other) + rises.bit_count() - falls.bit_count()
