"""Trees laid out for scoring many rows.

`binary` restates every node as two-way tests on whole numbers. `sweep` packs those for small trees,
in tables that both `sweeping` and generated C read. `walk` packs trees of any size for C.
"""
