# Plans one folder, applies it after a merge, and checks it nightly. kplan.yml calls this.
name: kplan folder

on:
  workflow_call:
    inputs:
      folder:
        type: string
        required: true
      environment:
        description: The GitHub environment that holds KAFKA_WRITER, and whose reviewers approve an apply.
        type: string
        required: true
      reader:
        description: The name of the repository's secret with an account that can only plan.
        type: string
        required: true

env:
  FOLDER: ${{ inputs.folder }}
  KPLAN_URL: ${{ vars.KPLAN_URL }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    # A pull request's files choose the broker address and can read the environment,
    # so this job has only read access, and does not run for forks.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    outputs:
      pending: ${{ steps.plan.outputs.pending }}
      key: ${{ steps.name.outputs.key }}
    steps:
      - name: Name the folder's files
        id: name
        run: |
          echo "key=${FOLDER//\//--}" >> "$GITHUB_OUTPUT"
          printf '\n## %s\n\n' "$FOLDER" > "$RUNNER_TEMP/${FOLDER//\//--}.md"
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install kplan
        env:
          PROPERTIES: ${{ secrets[inputs.reader] }}
        run: &install |
          mkdir "$RUNNER_TEMP/bin"
          curl -fsSL "$KPLAN_URL" | tar -xz -C "$RUNNER_TEMP/bin" kplan
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          printf '%s\n' "$PROPERTIES" > "$RUNNER_TEMP/client.properties"
      - name: Check for drift
        if: github.event_name == 'schedule'
        run: kplan -chdir "$FOLDER" check -command-config "$RUNNER_TEMP/client.properties"
      - name: Plan
        id: plan
        if: github.event_name != 'schedule'
        env:
          MARKDOWN: ${{ runner.temp }}/${{ steps.name.outputs.key }}.md
        run: |
          code=0
          kplan -chdir "$FOLDER" plan -command-config "$RUNNER_TEMP/client.properties" \
            -out "$RUNNER_TEMP/saved.kplan" -markdown -detailed-exitcode >> "$MARKDOWN" || code=$?
          cat "$MARKDOWN" >> "$GITHUB_STEP_SUMMARY"
          if [ "$code" = 2 ]; then echo "pending=true" >> "$GITHUB_OUTPUT"; else exit "$code"; fi
      - name: Say that there is no plan
        if: failure() && steps.plan.outcome == 'skipped'
        env:
          MARKDOWN: ${{ runner.temp }}/${{ steps.name.outputs.key }}.md
        run: echo '### The job failed before it could plan.' >> "$MARKDOWN"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        with:
          name: markdown-${{ steps.name.outputs.key }}
          path: ${{ runner.temp }}/${{ steps.name.outputs.key }}.md
          overwrite: true
          retention-days: 2
      - uses: actions/upload-artifact@v7
        if: github.event_name == 'push' && steps.plan.outputs.pending == 'true'
        with:
          name: saved-${{ steps.name.outputs.key }}
          path: ${{ runner.temp }}/saved.kplan
          overwrite: true
          retention-days: 2
      - name: Check the format
        if: github.event_name == 'pull_request'
        run: kplan fmt -check -diff -recursive

  apply:
    needs: plan
    if: github.event_name == 'push' && needs.plan.outputs.pending == 'true'
    runs-on: ubuntu-latest
    # Give the environment required reviewers: they approve the plan in the job summary above.
    environment: ${{ inputs.environment }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install kplan
        env:
          PROPERTIES: ${{ secrets.KAFKA_WRITER }}
        run: *install
      - uses: actions/download-artifact@v8
        with:
          name: saved-${{ needs.plan.outputs.key }}
          path: ${{ runner.temp }}
      - name: Find the pull request
        id: pull
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          url=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq '.[0].html_url // "none"')
          echo "url=$url" >> "$GITHUB_OUTPUT"
      - name: Apply
        env:
          KPLAN_USER: ${{ github.actor }}
          PULL_REQUEST: ${{ steps.pull.outputs.url }}
        run: |
          kplan -chdir "$FOLDER" apply -command-config "$RUNNER_TEMP/client.properties" \
            -annotate "commit=$GITHUB_SHA" -annotate "pull_request=$PULL_REQUEST" "$RUNNER_TEMP/saved.kplan"
