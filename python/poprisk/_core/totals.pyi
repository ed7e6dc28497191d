from poprisk._types import Array

# First bad row by operand, total weight, whether any outcome was fractional, and four sums.
type Totals = tuple[dict[str, int] | None, float, bool, float, float, float, float]
# Totals, AUC, average precision and the arrays that were kept.
type Ranked = tuple[Totals, float, float, dict[str, Array]]
