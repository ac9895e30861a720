"""Numbers in sentences."""


def count_of(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
