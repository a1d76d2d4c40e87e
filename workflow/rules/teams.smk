# The teams study.
