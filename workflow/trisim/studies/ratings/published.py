"""The figures that paper 1 (Yamakawa and Tajima) reports on its Yahoo! Japan film reviews."""

NAME = "Paper"

# The paper's Table 1 gives each slice's tasks, workers, ratings and held-out ratings.
SLICES = {
    "A": (109, 100, 5393, 1000),
    "B": (24, 91, 1365, 270),
    "C": (148, 21, 2218, 450),
    "D": (35, 99, 216, 40),
    "E": (166, 20, 880, 170),
    "F": (52, 52, 1448, 289),
}
LEAST_DENSE = 0.49  # the share of cells filled in A, the sparsest of the dense slices A to C

# The paper's Table 2 gives the combination and MAE at each of these ranks on slice F.
RANKING = {
    1: ("131", 0.7048),
    2: ("133", 0.7051),
    3: ("143", 0.7052),
    4: ("113", 0.7052),
    5: ("132", 0.7052),
    106: ("444", 0.7110),
    121: ("412", 0.7120),
    122: ("423", 0.7122),
    123: ("425", 0.7123),
    124: ("421", 0.7123),
    125: ("422", 0.7123),
}
BEST_FIVE = [RANKING[rank][0] for rank in range(1, 6)]
WINNER = BEST_FIVE[0]
ARGUED_FOR_REVIEWS = "133"
ARGUED_FROM_LOGIC = "444"

# Table 3: MAE of the top five, in the order of their ranks, and of Pearson filtering.
TOP_FIVE = {
    "A": (0.715, 0.715, 0.715, 0.715, 0.715),
    "B": (0.728, 0.729, 0.730, 0.731, 0.730),
    "C": (0.624, 0.623, 0.622, 0.621, 0.620),
    "D": (0.792, 0.789, 0.783, 0.784, 0.784),
    "E": (0.858, 0.856, 0.852, 0.851, 0.850),
}
PEARSON = {"A": 0.725, "B": 0.748, "C": 0.638, "D": 0.820, "E": 0.901}
# The mean gain of the top five, as a share of Pearson's MAE.
GAIN = {name: 1 - sum(mae) / len(mae) / PEARSON[name] for name, mae in TOP_FIVE.items()}

# The paper's Table 4 gives the similarity of two ratings under its winner on slice F.
ANSWERS = {
    (1, 2): 0.0025249,
    (1, 3): 0.0015875,
    (1, 4): 0.0014451,
    (1, 5): 0.0014811,
    (2, 3): 0.0017589,
    (2, 4): 0.0014967,
    (2, 5): 0.0013089,
    (3, 4): 0.0017073,
    (3, 5): 0.0013109,
    (4, 5): 0.0015671,
}
