"""The figures that paper 2 (Nemoto, Tajima and Morishima) reports on its Japanese news articles."""

DEPTHS = 50, 100, 500, 1000, 5000

# Table 5: precision in per cent, by method and number of tasks.
PRECISION = {
    method: dict(zip(DEPTHS, values, strict=True))
    for method, values in {
        "random": (3.6, 3.4, 3.6, 3.7, 3.8),
        "sfselect": (59.5, 45.0, 26.0, 17.7, 4.8),
        "ml": (12.8, 22.3, 19.3, 14.9, 4.9),
        "ml_pca": (33.2, 25.4, 20.4, 16.0, 4.2),
    }.items()
}
