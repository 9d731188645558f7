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
  id-token: write # to sign in to Azure without a secret

concurrency: sweep

jobs:
  sweep:
    runs-on: ubuntu-latest
    timeout-minutes: 70
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false

      - name: Install teardown
        # Replace "latest" with the version that you have reviewed.
        run: go install github.com/disarm/disarm/examples/teardown@latest

      - uses: azure/login@v2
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

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: sweep
          path: sweep.json
