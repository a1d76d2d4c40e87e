# Written by docs/make_schema.py. docs/configuration.md explains each key.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  CorpusDataset:
    additionalProperties: false
    properties:
      title:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      credit:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      stand_in:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      source: {$ref: '#/$defs/Source'}
      keywords:
        anyOf:
        - {$ref: '#/$defs/KeywordSource'}
        - {type: 'null'}
        default: null
      format:
        default: table
        enum: [table, orange, goemotions]
        type: string
      members:
        default: []
        items:
          type: [string, number]
        type: array
      label:
        default: label
        type: [string, number]
      positive:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      id:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      text:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      features:
        default: []
        items:
          type: [string, number]
        type: array
      encoding:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
    title: CorpusDataset
    type: object
  CrowdDataset:
    additionalProperties: false
    properties:
      title:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      credit:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      stand_in:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      worker:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      task:
        anyOf:
        - type: [string, number]
        - items:
            type: [string, number]
          type: array
        - {type: 'null'}
        default: null
      answer:
        anyOf:
        - type: [string, number]
        - items:
            type: [string, number]
          type: array
        - {type: 'null'}
        default: null
      layout:
        anyOf:
        - enum: [long, wide]
          type: string
        - {type: 'null'}
        default: null
      worker_from_file: {default: false, type: boolean}
      gold_column:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      missing:
        anyOf:
        - type: [string, number]
        - items:
            type: [string, number]
          type: array
        - {type: 'null'}
        default: null
      sets:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      levels:
        anyOf:
        - type: [string, number]
        - items:
            type: [string, number]
          type: array
        - {type: 'null'}
        default: null
      time:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      no_ratings: {default: false, type: boolean}
      encoding:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      separator:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      header_row:
        anyOf:
        - {minimum: 0, type: integer}
        - {type: 'null'}
        default: null
      sheet:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      source:
        anyOf:
        - {$ref: '#/$defs/Source'}
        - {type: 'null'}
        default: null
      gold:
        anyOf:
        - {$ref: '#/$defs/Source'}
        - {type: 'null'}
        default: null
      member:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      gold_member:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      sample:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      simulate:
        anyOf:
        - {$ref: '#/$defs/Simulation'}
        - {type: 'null'}
        default: null
      sizes:
        anyOf:
        - items: {exclusiveMinimum: 0, type: integer}
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
      repeats:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
    title: CrowdDataset
    type: object
  FullSize:
    additionalProperties: false
    properties:
      workers: {exclusiveMinimum: 0, type: integer}
      tasks: {exclusiveMinimum: 0, type: integer}
      count: {exclusiveMinimum: 0, type: integer}
      combinations:
        items:
          type: [string, number]
        type: array
    title: FullSize
    type: object
  KeywordSource:
    additionalProperties: false
    description: A file with one keyword a line or, with `categories`, Empath's lexicon.
    properties:
      source: {$ref: '#/$defs/Source'}
      member:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      categories:
        default: []
        items:
          type: [string, number]
        type: array
    title: KeywordSource
    type: [object, string]
  Noise:
    additionalProperties: false
    properties:
      workers: {exclusiveMinimum: 0, type: integer}
      kappa: {maximum: 1, minimum: 0, type: number}
      tasks: {exclusiveMinimum: 0, type: integer}
    title: Noise
    type: object
  OrderingSettings:
    additionalProperties: false
    properties:
      datasets:
        additionalProperties:
          anyOf:
          - {$ref: '#/$defs/CorpusDataset'}
          - {type: 'null'}
        type: object
      methods:
        items:
          type: [string, number]
        type: array
      protocol: {$ref: '#/$defs/Protocol'}
      switch_sweep:
        items: {minimum: 0, type: integer}
        type: array
      noise:
        anyOf:
        - {$ref: '#/$defs/Noise'}
        - {type: 'null'}
      noisy_methods:
        items:
          type: [string, number]
        type: array
      precision_at:
        items: {exclusiveMinimum: 0, type: integer}
        minItems: 1
        type: array
      keyword_tasks: {minimum: 0, type: integer}
    title: OrderingSettings
    type: object
  Protocol:
    additionalProperties: false
    properties:
      repeats: {exclusiveMinimum: 0, type: integer}
      refit_each_until: {exclusiveMinimum: 0, type: integer}
      switch_at: {minimum: 0, type: integer}
    title: Protocol
    type: object
  RatingDataset:
    additionalProperties: false
    properties:
      title:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      credit:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      stand_in:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      worker:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      task:
        anyOf:
        - type: [string, number]
        - items:
            type: [string, number]
          type: array
        - {type: 'null'}
        default: null
      answer:
        anyOf:
        - type: [string, number]
        - items:
            type: [string, number]
          type: array
        - {type: 'null'}
        default: null
      layout:
        anyOf:
        - enum: [long, wide]
          type: string
        - {type: 'null'}
        default: null
      worker_from_file: {default: false, type: boolean}
      gold_column:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      missing:
        anyOf:
        - type: [string, number]
        - items:
            type: [string, number]
          type: array
        - {type: 'null'}
        default: null
      sets:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      levels:
        anyOf:
        - type: [string, number]
        - items:
            type: [string, number]
          type: array
        - {type: 'null'}
        default: null
      time:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      no_ratings: {default: false, type: boolean}
      encoding:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      separator:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      header_row:
        anyOf:
        - {minimum: 0, type: integer}
        - {type: 'null'}
        default: null
      sheet:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      source: {$ref: '#/$defs/Source'}
      member:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
      round_up: {default: false, type: boolean}
      whole: {default: false, type: boolean}
    title: RatingDataset
    type: object
  RatingSettings:
    additionalProperties: false
    properties:
      datasets:
        additionalProperties:
          anyOf:
          - {$ref: '#/$defs/RatingDataset'}
          - {type: 'null'}
        type: object
      slices:
        additionalProperties:
          anyOf:
          - {$ref: '#/$defs/Slice'}
          - {type: 'null'}
        type: object
      ranking_slice:
        type: [string, number]
      sampling: {$ref: '#/$defs/Sampling'}
      combinations:
        items:
          type: [string, number]
        minItems: 1
        type: array
      also:
        items:
          type: [string, number]
        maxItems: 15
        type: array
      top: {maximum: 40, minimum: 1, type: integer}
      baselines:
        items:
          type: [string, number]
        type: array
      solver: {$ref: '#/$defs/Solver'}
      thinned: {$ref: '#/$defs/Thinned'}
      whole: {$ref: '#/$defs/Whole'}
    title: RatingSettings
    type: object
  Sampling:
    additionalProperties: false
    properties:
      rank_tasks_among:
        enum: [all, chosen_workers]
        type: string
      repeats: {exclusiveMinimum: 0, type: integer}
      test_share: {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
    title: Sampling
    type: object
  Simulation:
    additionalProperties: false
    properties:
      workers: {exclusiveMinimum: 0, type: integer}
      tasks: {exclusiveMinimum: 0, type: integer}
      labels: {minimum: 2, type: integer}
    title: Simulation
    type: object
  Slice:
    additionalProperties: false
    description: 'A subset of the ratings: ranges of tasks and of workers, ranked by number of ratings.'
    properties:
      tasks:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - {exclusiveMinimum: 0, type: integer}
          - {exclusiveMinimum: 0, type: integer}
          type: array
        - {const: all, type: string}
      workers:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - {exclusiveMinimum: 0, type: integer}
          - {exclusiveMinimum: 0, type: integer}
          type: array
        - {const: all, type: string}
    title: Slice
    type: [object, string]
  Solver:
    additionalProperties: false
    properties:
      decay:
        anyOf:
        - {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
        - maxItems: 3
          minItems: 3
          prefixItems:
          - {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
          - {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
          - {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
          type: array
      tol: {exclusiveMinimum: 0, type: number}
      max_iter: {exclusiveMinimum: 0, type: integer}
      p: {maximum: 1, minimum: 0, type: number}
      steepness: {maximum: 6, minimum: 1, type: number}
      iterations:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
    title: Solver
    type: object
  Source:
    additionalProperties: false
    description: Where a file comes from. A source that is given as plain text is a local path.
    properties:
      path:
        anyOf:
        - format: path
          type: [string, number]
        - {type: 'null'}
        default: null
      url:
        anyOf:
        - pattern: ^https?://
          type: [string, number]
        - {type: 'null'}
        default: null
      package:
        anyOf:
        - pattern: ^[\w.-]+==[\w.+!-]+$
          type: [string, number]
        - {type: 'null'}
        default: null
      sha256:
        anyOf:
        - pattern: ^[0-9a-f]{64}$
          type: [string, number]
        - {type: 'null'}
        default: null
    title: Source
    type: [object, string]
  Style:
    additionalProperties: false
    properties:
      dpi: {exclusiveMinimum: 0, type: integer}
      font_size: {exclusiveMinimum: 0, type: number}
    title: Style
    type: object
  TeamSettings:
    additionalProperties: false
    properties:
      datasets:
        additionalProperties:
          anyOf:
          - {$ref: '#/$defs/CrowdDataset'}
          - {type: 'null'}
        type: object
      sizes:
        items: {exclusiveMinimum: 0, type: integer}
        minItems: 1
        type: array
      repeats: {exclusiveMinimum: 0, type: integer}
      methods:
        items:
          type: [string, number]
        type: array
      combinations:
        items:
          type: [string, number]
        type: array
      top: {minimum: 0, type: integer}
    title: TeamSettings
    type: object
  Thinned:
    additionalProperties: false
    properties:
      fill:
        additionalProperties:
          anyOf:
          - {exclusiveMinimum: 0, maximum: 1, type: number}
          - {type: 'null'}
        type: object
      repeats: {exclusiveMinimum: 0, type: integer}
      combinations:
        items:
          type: [string, number]
        type: array
    title: Thinned
    type: object
  Whole:
    additionalProperties: false
    properties:
      shares:
        items: {exclusiveMinimum: 0, maximum: 1, type: number}
        type: array
      repeats: {exclusiveMinimum: 0, type: integer}
      combinations:
        items:
          type: [string, number]
        type: array
      max_iter: {exclusiveMinimum: 0, type: integer}
      full_size: {$ref: '#/$defs/FullSize'}
    title: Whole
    type: object
additionalProperties: false
properties:
  seed: {minimum: 0, type: integer}
  local_copies:
    anyOf:
    - format: path
      type: [string, number]
    - {type: 'null'}
  figures: {$ref: '#/$defs/Style'}
  ratings:
    anyOf:
    - {$ref: '#/$defs/RatingSettings'}
    - {type: 'null'}
  teams:
    anyOf:
    - {$ref: '#/$defs/TeamSettings'}
    - {type: 'null'}
  ordering:
    anyOf:
    - {$ref: '#/$defs/OrderingSettings'}
    - {type: 'null'}
title: Config
type: object
