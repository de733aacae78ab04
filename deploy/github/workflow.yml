# Copy this to .github/workflows/, and the folders setup and check to
# .github/actions/tfwho/. Set the three variables under vars, and add the step
# that gives Terraform its cloud credentials.
name: Terraform
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
  id-token: write
jobs:
  terraform:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          # That wrapper is a launcher, and a run under one is never proven dead.
          terraform_wrapper: false
      - uses: ./.github/actions/tfwho/setup
        with:
          server: ${{ vars.TFWHO_SERVER }}
          url: ${{ vars.TFWHO_URL }}
          sha256: ${{ vars.TFWHO_SHA256 }}
      - run: terraform init -input=false
      # A cancel signals only a step's first process. With exec, that is tfwho.
      - run: exec terraform plan -input=false -lock-timeout=10m -out=tfplan
      - uses: ./.github/actions/tfwho/check
      - if: github.event_name == 'push'
        run: exec terraform apply -input=false -lock-timeout=10m tfplan
      # In a job with a container, neither a cancel nor a timeout reaches the step.
      - if: cancelled() || failure()
        run: tfwho job stop
