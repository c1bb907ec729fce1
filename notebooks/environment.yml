name: graphmill-notebooks
channels: [conda-forge]
dependencies:
  - python=3.12
  - pyspark=4.1.2
  - python-duckdb
  - pandas
  - matplotlib-base
  - ipykernel
  - nbconvert-core
  - jupyterlab
