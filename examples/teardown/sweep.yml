# A nightly sweep for GitHub Actions. Copy it to .github/workflows/. docs/sweeping.md explains it.
name: Sweep old resource groups

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      delete:
        description: Delete, and not only show the plan
        type: boolean
        default: false

permissions:
  contents: read # to check out the tool
  id-token: write # to sign in to Azure without a secret

concurrency: sweep

jobs:
  sweep:
    runs-on: ubuntu-latest
    timeout-minutes: 70
    steps:
      # This code gets the right to delete, so it comes from your own copy of disarm, at a commit that you have reviewed.
      - name: Check the variables
        env:
          DISARM_REPOSITORY: ${{ vars.DISARM_REPOSITORY }}
          DISARM_COMMIT: ${{ vars.DISARM_COMMIT }}
        run: |
          if [[ $DISARM_REPOSITORY != */* || ! $DISARM_COMMIT =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::Set the variables DISARM_REPOSITORY, as OWNER/NAME, and DISARM_COMMIT, as a full commit hash."
            exit 1
          fi

      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.DISARM_REPOSITORY }}
          ref: ${{ vars.DISARM_COMMIT }}
          token: ${{ secrets.DISARM_TOKEN || github.token }} # the job's own token cannot read another private repository
          persist-credentials: false

      - uses: actions/setup-go@v7
        with:
          go-version: stable
          cache: false

      - name: Install teardown
        run: go install ./examples/teardown

      - uses: azure/login@v3
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}

      - name: Sweep
        env:
          AZURE_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
          DELETE: ${{ github.event_name == 'schedule' || inputs.delete }}
        run: |
          flags=(--match 'ci-*' --older-than 24h --expiry-tag DeleteAfter
            --keep-tag persist --protect 'prod-*' --max-groups 50 --keep-going --due-within 3d --format json)
          if [ "$DELETE" = true ]; then
            flags+=(--delete --yes)
          fi
          # Stop, with a report, before the token expires: the Azure CLI cannot renew this sign-in.
          teardown "${flags[@]}" --deadline 55m --summary "$GITHUB_STEP_SUMMARY" > sweep.json

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: sweep
          path: sweep.json
