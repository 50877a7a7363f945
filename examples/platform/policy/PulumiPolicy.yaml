description: Limits on the cost, software and data access of Sail's compute.
runtime:
  name: nodejs
  options:
    typescript: false
