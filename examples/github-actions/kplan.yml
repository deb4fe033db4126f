# Copy to .github/workflows/kplan.yml in the repository that holds the .hcl files.
# docs/pull-requests.md explains the secrets and variables that it needs.
name: kplan

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

env:
  KPLAN_DIR: kafka

jobs:
  plan:
    # A pull request's files choose the broker address and can read the environment,
    # so this job has only read access, and does not run for forks.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    outputs:
      pending: ${{ steps.plan.outputs.pending }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install kplan
        env:
          KPLAN_URL: ${{ vars.KPLAN_URL }}
          PROPERTIES: ${{ secrets.KAFKA_READER_PROPERTIES }}
        run: &install |
          mkdir "$RUNNER_TEMP/bin"
          curl -fsSL "$KPLAN_URL" | tar -xz -C "$RUNNER_TEMP/bin" kplan
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          printf '%s\n' "$PROPERTIES" > "$RUNNER_TEMP/client.properties"
      - name: Check for drift
        if: github.event_name == 'schedule'
        run: kplan -chdir "$KPLAN_DIR" check -command-config "$RUNNER_TEMP/client.properties"
      - name: Plan
        id: plan
        if: github.event_name != 'schedule'
        run: |
          kplan -chdir "$KPLAN_DIR" fmt -check -diff
          code=0
          kplan -chdir "$KPLAN_DIR" plan -command-config "$RUNNER_TEMP/client.properties" \
            -out "$RUNNER_TEMP/saved.kplan" -markdown -detailed-exitcode > plan.md || code=$?
          cat plan.md >> "$GITHUB_STEP_SUMMARY"
          if [ "$code" = 2 ]; then echo "pending=true" >> "$GITHUB_OUTPUT"; else exit "$code"; fi
      - name: Comment
        if: github.event_name == 'pull_request'
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file plan.md
      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push' && steps.plan.outputs.pending == 'true'
        with:
          name: plan
          path: ${{ runner.temp }}/saved.kplan
          retention-days: 2

  apply:
    needs: plan
    if: github.event_name == 'push' && needs.plan.outputs.pending == 'true'
    runs-on: ubuntu-latest
    # Give this environment required reviewers: they approve the plan in the job summary above.
    environment: kafka
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install kplan
        env:
          KPLAN_URL: ${{ vars.KPLAN_URL }}
          PROPERTIES: ${{ secrets.KAFKA_WRITER_PROPERTIES }}
        run: *install
      - uses: actions/download-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}
      - name: Apply
        env:
          KPLAN_USER: ${{ github.actor }}
        run: kplan -chdir "$KPLAN_DIR" apply -command-config "$RUNNER_TEMP/client.properties" "$RUNNER_TEMP/saved.kplan"
