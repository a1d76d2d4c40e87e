"""Teams for majority voting, and the consensus of a crowd."""
