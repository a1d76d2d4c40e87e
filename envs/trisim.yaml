# The versions that the workflow is tested with. The checkout supplies trisim itself.
name: trisim
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - ahocorasick-rs==1.0.3
      - chardet==7.8.0
      - click==8.5.1
      - flask==3.1.3
      - jinja2==3.1.6
      - joblib==1.6.0
      - matplotlib==3.11.2
      - matplotlib-fontja==1.1.0
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.1.2
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pypi-simple==1.8.0
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - rapidfuzz==4.0.1
      - requests==2.34.2
      - rispy==0.10.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - snakemake[reports]==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - waitress==3.0.2
      - werkzeug==3.1.9
      - xlsxwriter==3.3.8
