name: Set up
description: Installs Node, Pulumi and the project's packages, and signs in to AWS.
inputs:
  role:
    description: The ARN of the IAM role to assume.
    required: true
  region:
    description: The region in which to assume it.
    required: true
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 24
        cache: npm
    - uses: pulumi/actions@v6
    # Before signing in, so that no install script sees the credentials.
    - run: npm ci
      shell: bash
    - uses: aws-actions/configure-aws-credentials@v5
      with:
        role-to-assume: ${{ inputs.role }}
        aws-region: ${{ inputs.region }}
