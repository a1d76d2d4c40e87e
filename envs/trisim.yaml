# The versions that the workflow is tested with. The checkout supplies trisim itself.
name: trisim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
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
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - snakemake==9.27.2
