# The outputs of release 0.1.0 and no more, to time the workflow beside it: see docs/performance.md.
# The later exhibits are still written, but with next to nothing in them.
ratings:
  datasets: {movielens: {whole: false}, insteval: {whole: false}}
  also: []
teams: {combinations: [111, 233, 331, 444]}
ordering: {switch_sweep: [], noise: null}
