# The profile behind `snakemake --profile site`. Snakemake stays on the login node, and ReFrame submits:
# add no executor here. site/run.yaml says what to run.

# The login node's cores for builds. It also bounds how many experiments have jobs in the queue at once.
cores: 4

# One system's trouble does not stop the others.
keep-going: true

# The store's lease keeps two starts apart. Snakemake's lock would outlive a kill -9.
nolock: true
scheduler: greedy
quiet: [host]
