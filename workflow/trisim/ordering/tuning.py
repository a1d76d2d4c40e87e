"""The text model's setting for every corpus, chosen with `benchmarks/ordering.py tune`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # These shape the stored counts: a change needs a new FEATURES_VERSION.
    stem: int = 6  # how many of a word's first letters make its term
    title_count: int = 4  # how many times a term counts in the first of several lines

    saturation: float = 2.0  # the count that gives half a term's weight, in a text of mean length
    idf_power: float = 0.75  # under 1, since a review's common terms say much
    repetition_power: float = 0.35  # on a term's mean count in the texts that hold it
    pair_share: float = 0.25  # how much of the text part's squared length goes to word pairs
    pair_documents: int = 3  # a pair gets a column only if at least this many documents have it
    keyword_scale: float = 0.4  # the length of a document's keyword part; its text part has 1
    bias: float = 0.65  # the constant feature
    expansion: float = 0.6  # the prior's weight on resembling documents with many keywords
    prior: float = 0.35  # the mean starting score of the documents that start highest
    question: float = 0.2  # the same for likeness to the question, until the first positive
    patience: float = 10  # how many negatives the keywords and question get before chance has turns
    # A class shares its cost times the number of labels equally among its documents.
    positive_cost: float = 0.6
    negative_cost: float = 0.01
    negative_growth: float = 0.15  # added to that, times the share of the corpus answered
    prior_cost: float = 2.0  # each class shares this too, if there is a prior to overrule
    feedback: float = 0.4  # the length of the positives' direction, if the SVM's weights have 1
    feedback_growth: float = 0.8  # added to that, times the share of the corpus answered
    feedback_power: float = 0.25  # the lower, the more it matters whether any positive has a term
    number_scale: float = 0.2  # the weight of a numeric column whose gap is one standard deviation
    number_odds: float = 0.135  # the prior odds that the numeric columns are of any use
    number_contrast: float = 0.8  # how much of the answered negatives' mean is taken off the gap
    number_opening: float = 0.03  # their weight until the first positive


TUNED = Tuning()
