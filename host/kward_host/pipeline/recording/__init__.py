"""Keep the calls that hooks could stop, with what came of them, so that they can be replayed."""
