# Copy this file and kplan-folder.yml to .github/workflows/ in a repository laid out like
# examples/company. docs/pull-requests.md explains the secrets and variables that they need.
name: kplan

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read
  pull-requests: read

# One merge is planned and applied at a time, and is never cancelled half-way.
# A pull request's newer commit replaces its older run.
concurrency:
  group: kplan-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  staging:
    strategy:
      fail-fast: false
      matrix:
        folder:
          - environments/staging/payments
          - environments/staging/fulfilment
          - environments/staging/analytics
    uses: ./.github/workflows/kplan-folder.yml
    secrets: inherit
    with:
      folder: ${{ matrix.folder }}
      environment: staging
      reader: KAFKA_READER_STAGING

  prod:
    # A merge reaches prod only through staging. Plans and checks run whatever became of it.
    needs: staging
    if: ${{ !cancelled() && (github.event_name != 'push' || needs.staging.result == 'success') }}
    strategy:
      fail-fast: false
      matrix:
        folder:
          - environments/prod/payments
          - environments/prod/fulfilment
          - environments/prod/analytics
    uses: ./.github/workflows/kplan-folder.yml
    secrets: inherit
    with:
      folder: ${{ matrix.folder }}
      environment: prod
      reader: KAFKA_READER_PROD

  comment:
    needs: [staging, prod]
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: markdown-*
          path: plans
          merge-multiple: true
      - name: Write or update the comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          marker='<!-- kplan -->'
          run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          printf '%s\nPlans for %s. [This run](%s) has them in full.\n' "$marker" "$COMMIT" "$run" > comment.md
          shopt -s nullglob
          plans=(plans/*.md)
          for plan in "${plans[@]}"; do
            # A comment holds 65,536 characters. A plan over its share keeps only its headings.
            if [ "$(wc -c < "$plan")" -le $((65000 / ${#plans[@]})) ]; then cat "$plan"; else grep '^##' "$plan"; fi
          done >> comment.md
          comments="repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments"
          id=$(gh api --paginate "$comments" \
            --jq ".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$marker\"))) | .id")
          if [ -n "$id" ]; then
            gh api --silent -X PATCH "repos/$GITHUB_REPOSITORY/issues/comments/${id%%$'\n'*}" -F body=@comment.md
          else
            gh api --silent "$comments" -F body=@comment.md
          fi
