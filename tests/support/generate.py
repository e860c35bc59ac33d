"""Seeded values for property tests. Sizes sit on the edges of msgpack's formats."""

EDGES = [0, 1, 15, 16, 31, 32, 127, 128, 255, 256, 65535, 65536, 2**31, 2**32, 2**63 - 1]
CHARACTERS = "ab -=\"'\\\n\t\0é日🙂{}[],:"


def text(rng, longest=12):
    return "".join(rng.choices(CHARACTERS, k=rng.randrange(longest)))


def json_value(rng, depth=3):
    kind = rng.randrange(8 if depth else 6)
    if kind == 0:
        return rng.choice([None, True, False, 2**64 - 1, -(2**63)])
    if kind == 1:
        return rng.choice(EDGES) * rng.choice([1, -1]) - rng.randrange(2)
    if kind == 2:
        return rng.uniform(-1, 1) * 10.0 ** rng.randrange(-300, 300)
    if kind == 3:
        return "x" * rng.choice(EDGES[: 12 if rng.random() < 0.05 else 10])
    if kind < 6:
        return text(rng)
    items = [json_value(rng, depth - 1) for _ in range(rng.choice([0, 1, 2, 3, 15, 16] if depth == 1 else [0, 1, 3]))]
    return items if kind == 6 else {f"{text(rng)}{n}": item for n, item in enumerate(items)}
