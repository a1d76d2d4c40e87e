"""The figures that paper 1 (Yamakawa and Tajima) reports on its canine labels."""

WORKERS, TASKS, REPEATS = 56, 800, 5

# Section 7.2.4 picks one combination by logic, one for labelling, and three by experiment 1.
COMBINATIONS = ("444", "331", "131", "133", "143")
ARGUED = "331"
DERIVED = "233"  # Section 4.3.2 derives this for labelling, but section 7.2.4 uses ARGUED.
IN_FIGURE = "111"

# Table 5: accuracy in per cent, by method and combination.
ACCURACY = {
    (method, combination): value
    for method, values in {
        "direct": (80.56, 78.04, 79.50, 79.50, 79.18),
        "dealt": (88.82, 89.58, 89.12, 89.44, 89.40),
    }.items()
    for combination, value in zip(COMBINATIONS, values, strict=True)
} | {("one_hot", ""): 89.28, ("random", ""): 87.83}
