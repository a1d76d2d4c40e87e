"""The text model's constants for every corpus, chosen with `benchmarks/ordering.py tune`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # The next two settings affect the stored counts, so changing one needs a new FEATURES_VERSION.
    stem: int = 6  # how many of a word's first letters make its term
    title_count: int = 4  # how many times a term counts in a title, the first of several lines

    saturation: float = 2.0  # the count that gives half a term's weight, in a text of mean length
    idf_power: float = 0.75  # This is under 1 because a review's common terms are informative.
    repetition_power: float = 0.35  # the power of a term's mean count in the texts that have it
    pair_share: float = 0.25  # how much of the text part's squared length goes to word pairs
    pair_documents: int = 3  # a pair gets a column only if at least this many documents have it
    keyword_scale: float = 0.4  # the length of a document's keyword part; its text part has 1
    bias: float = 0.65  # the value of the constant feature, which acts as the intercept
    expansion: float = 0.6  # the prior's weight on resembling documents with many keywords
    prior: float = 0.35  # the mean starting score of the documents that start highest
    question: float = 0.2  # the top documents' mean bonus for resembling the question, at the start
    patience: float = 10  # Random picks begin after the keywords and question fail this often.
    # Each class's total cost is its value below times the number of labels, split equally.
    positive_cost: float = 0.6
    negative_cost: float = 0.01
    negative_growth: float = 0.15  # `negative_cost` grows by this times the share labelled.
    prior_cost: float = 2.0  # This is added to each class's total cost if any keyword matches.
    feedback: float = 0.4  # the length of the feedback vector, relative to the SVM's weights
    feedback_growth: float = 0.8  # `feedback` grows by this times the share of the corpus labelled.
    feedback_power: float = 0.25  # A low power stresses whether any positive has a term at all.
    number_scale: float = 0.2  # the weight of a numeric column whose gap is one standard deviation
    number_odds: float = 0.135  # the prior odds that the numeric columns are of any use
    number_contrast: float = 0.8  # how much of the answered negatives' mean is taken off the gap
    number_opening: float = 0.03  # the numeric columns' weight before the first positive


TUNED = Tuning()
