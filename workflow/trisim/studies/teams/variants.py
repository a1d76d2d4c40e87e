"""The ways to run a method, besides plainly or under a combination of combiners."""

NO_GOLD = "no gold"
WEIGHTED = "weighted vote"
