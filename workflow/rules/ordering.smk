# The ordering study.
